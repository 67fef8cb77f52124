#include "search/cluster/free_bandwidth.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "astra_core/text.hpp"
#include "search/bandwidth/joint.hpp"
#include "search/bandwidth/refine.hpp"
#include "search/bandwidth/simulated/scaling.hpp"
#include "search/bandwidth/simulated/testbed.hpp"
#include "search/bandwidth/solver/convex_form.hpp"
#include "search/parallelism/search.hpp"

namespace astra::search::design {

using simulation::Settings;
using topologies::NetworkSpec;

namespace {

/// Beyond any link, and within what a `Bandwidth` holds.
constexpr double kMostGBps = 1e5;
/// A design that can pay for no more than this is over its limit.
constexpr double kLeastGBps = 1e-3;
/// The solver meets a limit only to rounding.
constexpr double kShortOfLimit = 1 - 1e-8;

/// To five digits, so that a cluster file can be read and still gives the same time.
double rounded_down(double rate) {
  if (!(rate > 0)) return 0;
  const double unit = std::pow(10.0, std::floor(std::log10(rate)) - 4);
  return std::floor((rate / unit) + 1e-6) * unit;
}

/// The given network, with the free dimensions of `split`.
NetworkSpec network_at(const FreeDimensions& free, const Split& split) {
  Split whole = bandwidth::split_of(free.given);
  for (const std::size_t at : free.dimensions) whole[at] = rounded_down(split[at]);
  return bandwidth::with_split(free.given, whole);
}

/// Each free dimension has `share` of what the limits leave.
Split affordable_split(const FreeDimensions& free, const Goal& goal, double share) {
  Split split = bandwidth::split_of(free.given);
  for (std::size_t at = 0; at < free.dimensions.size(); ++at) {
    double most = kMostGBps;
    for (const auto& [limit, figure] :
         {std::pair{goal.budget, &Bill::dollars}, {goal.power, &Bill::watts}}) {
      const double slope = free.slopes[at].*figure;
      if (slope > 0) most = std::min(most, ((limit * kShortOfLimit) - free.floor.*figure) / slope);
    }
    split[free.dimensions[at]] = share * most;
  }
  return split;
}

/// Where the search for an open design's bandwidths starts.
Split first_split(const FreeDimensions& free, const Goal& goal) {
  Split split = affordable_split(free, goal, 1.0 / static_cast<double>(free.dimensions.size()));
  if (!is_efficiency(goal.measure.objective)) return split;
  const Split given = bandwidth::split_of(free.given);
  for (const std::size_t at : free.dimensions) split[at] = std::min(split[at], given[at]);
  return split;
}

/// Whether a network is that of an open design, but for the rounding of its links' rates.
bool has_all_bandwidth(const NetworkSpec& network, const Candidate& open) {
  return std::ranges::equal(bandwidth::split_of(network), open.bandwidths,
                            [](double rate, double most) { return rate >= 0.999 * most; });
}

void require_a_brake(const Bill& slope, const std::string& name, const Goal& goal) {
  const Objective objective = goal.measure.objective;
  const bool counts_cost = goal.budget < kUnlimited || objective == Objective::perf_per_cost;
  const bool counts_power = goal.power < kUnlimited || objective == Objective::perf_per_watt;
  if ((counts_cost && slope.dollars > 0) || (counts_power && slope.watts > 0)) return;
  throw simulation::UsageError{
      fmt::format("nothing limits the bandwidth of {}, and more never hurts", excerpt(name)),
      counts_cost || counts_power
          ? fmt::format("price its parts by bandwidth, as with --set "
                        "\"cluster.network.{}.prices.switch=700USD per 400Gb/s\"",
                        name)
          : "add --budget or --power"};
}

bandwidth::Linear line_of(const FreeDimensions& free, double Bill::* figure) {
  bandwidth::Linear line{std::vector<double>(free.given.dimensions.size()), free.floor.*figure};
  for (std::size_t at = 0; at < free.dimensions.size(); ++at) {
    line.factors[free.dimensions[at]] = free.slopes[at].*figure;
  }
  return line;
}

/// What a design is to save where it can: its cost, unless power counts in its place.
bandwidth::Linear price_of(const FreeDimensions& free, Objective objective) {
  const bool is_priced =
      std::ranges::any_of(free.slopes, [](const Bill& slope) { return slope.dollars > 0; });
  const bool by_cost =
      objective == Objective::perf_per_cost || (is_priced && objective != Objective::perf_per_watt);
  return line_of(free, by_cost ? &Bill::dollars : &Bill::watts);
}

std::vector<bandwidth::Constraint> constraints_of(const FreeDimensions& free, const Goal& goal) {
  std::vector<bandwidth::Constraint> constraints;
  const Split given = bandwidth::split_of(free.given);
  for (std::size_t at = 0; at < given.size(); ++at) {
    if (std::ranges::count(free.dimensions, at) > 0) continue;
    constraints.push_back({fmt::format("{} is not free", free.given.dimensions[at].name),
                           {bandwidth::unit_vector(given.size(), at), given[at], true}});
  }
  for (const auto& [text, limit, figure] : {std::tuple{"the budget", goal.budget, &Bill::dollars},
                                            {"the limit on power", goal.power, &Bill::watts}}) {
    const bandwidth::Linear line = line_of(free, figure);
    if (limit == kUnlimited || std::ranges::max(line.factors) == 0) continue;
    constraints.push_back({text, {line.factors, (limit * kShortOfLimit) - line.fixed}});
  }
  return constraints;
}

/// The workloads that count, as the bandwidth solver takes them.
struct Counted {
  Counted(const Candidate& candidate, const Inquiry& inquiry) {
    for (std::size_t at = 0; at < candidate.loads.size(); ++at) {
      const Load& load = candidate.loads[at];
      if (inquiry.measure.weights[at] == 0) continue;
      loads.push_back(at);
      weights.push_back(inquiry.measure.weights[at] * load.rate(inquiry.measure.objective));
      sources.push_back(load.settings);
      sources.back().threads = inquiry.threads;
    }
  }

  std::vector<std::size_t> loads;
  std::vector<double> weights;
  std::vector<Settings> sources;
};

bandwidth::Study with_objective(bandwidth::Study study, const FreeDimensions& free,
                                Objective objective) {
  study.problem.cost = price_of(free, objective);
  if (is_efficiency(objective)) study.problem.objective = bandwidth::Objective::time_by_cost;
  return study;
}

}  // namespace

void free_dimensions(Candidate& candidate, const Goal& goal) {
  const simulation::Cluster& cluster = candidate.cluster();
  const std::vector<topologies::DimensionSpec>& dimensions = cluster.network.dimensions;
  std::vector<std::string_view> names(dimensions.size());
  std::ranges::transform(dimensions, names.begin(), &topologies::DimensionSpec::name);
  FreeDimensions free{.given = cluster.network, .floor = candidate.bill};
  for (const std::string& name : goal.free) {
    const std::size_t index = choose_name({name, "dimension", {"--free"}}, names);
    if (dimensions[index].size == 1 || std::ranges::count(free.dimensions, index) > 0) continue;
    // A part is priced by the piece or by its rate, so two bills give the whole line.
    Split twice = candidate.bandwidths;
    twice[index] *= 2;
    simulation::Cluster doubled = cluster;
    doubled.network = bandwidth::with_split(cluster.network, twice);
    const Bill growth = bill_of(doubled).add(candidate.bill, -1);
    require_a_brake(growth, dimensions[index].name, goal);
    free.dimensions.push_back(index);
    free.slopes.emplace_back().add(growth, 1 / candidate.bandwidths[index]);
    free.floor.add(growth, -1);
  }
  if (free.dimensions.empty()) return;
  // What is left of rounding is no cost.
  if (free.floor.dollars < 1e-7 * candidate.bill.dollars) free.floor.dollars = 0;
  if (goal.measure.objective == Objective::perf_per_cost && free.floor.dollars == 0) {
    throw simulation::UsageError{
        "perf-per-cost has no optimum, as a cluster without bandwidth costs nothing",
        "give the NPUs a price, as with --set cluster.prices.npu=30000USD"};
  }
  candidate.free = std::make_shared<const FreeDimensions>(std::move(free));
  open_bandwidths(candidate, goal);
}

void open_bandwidths(Candidate& candidate, const Goal& goal) {
  const FreeDimensions& free = *candidate.free;
  Split most = affordable_split(free, goal, 1);
  for (const std::size_t at : free.dimensions) most[at] = std::max(most[at], kLeastGBps);
  candidate.rebuild(network_at(free, most));
  const bool has_a_choice = free.dimensions.size() > 1 || is_efficiency(goal.measure.objective);
  const bool is_starved =
      std::ranges::any_of(free.dimensions, [&](std::size_t at) { return most[at] <= kLeastGBps; });
  if (!has_a_choice || is_starved) return;
  candidate.stage = Candidate::Stage::open;
  candidate.bill = free.floor;
}

double choose_bandwidths(Candidate& candidate, const Goal& goal, const Inquiry& inquiry) {
  const FreeDimensions& free = *candidate.free;
  Counted counted{candidate, inquiry};
  const NetworkSpec start = network_at(free, first_split(free, goal));
  for (Settings& source : counted.sources) source.cluster.network = start;

  double work = 0;
  double simulation = 0;  // The work of one.
  const auto find_plan = [&](std::size_t source, const Settings& settings) {
    const auto& known = candidate.loads[counted.loads[source]].finding.plan;
    if (known && simulation > 0 && has_all_bandwidth(settings.cluster.network, candidate)) {
      return *known;  // From the search for the design's bound.
    }
    const parallelism::Found found =
        parallelism::find_plans(settings,
                                {.wanted = 1,
                                 .memory_reserve = inquiry.memory_reserve,
                                 .work_limit = inquiry.work_limit,
                                 .tolerance = inquiry.tolerance},
                                inquiry.heartbeat);
    work += found.search.work;
    simulation = found.best.front().second.work;
    return found.best.front().first;
  };
  const bandwidth::Formulation first{
      std::make_shared<const bandwidth::Study>(
          with_objective(bandwidth::study_of_models(counted.sources, counted.weights, find_plan),
                         free, inquiry.measure.objective)),
      constraints_of(free, goal)};
  // These objectives start from the cluster as given. If that is thin, its plan avoids the network,
  // and so never asks for more of it.
  std::vector<Split> seeds{bandwidth::split_of(start)};
  if (is_efficiency(inquiry.measure.objective)) seeds.push_back(candidate.bandwidths);
  const bandwidth::JointOptimum found =
      bandwidth::optimize_jointly(first, seeds, inquiry.heartbeat);
  work += simulation * static_cast<double>(found.simulations);

  candidate.rebuild(network_at(free, found.best.split));
  for (std::size_t at = 0; at < counted.loads.size(); ++at) {
    const Settings& planned = found.best.study->demands[at].testbed->settings();
    work +=
        try_plan(candidate.loads[counted.loads[at]], planned.jobs.front().training->plan, inquiry);
  }
  return work;
}

double trim_bandwidths(Candidate& candidate, const Goal& goal, const Inquiry& inquiry) {
  const FreeDimensions& free = *candidate.free;
  const Counted counted{candidate, inquiry};
  double work = 0;
  const auto variant_at = [&](const Split& split) {
    Candidate variant = candidate;
    variant.rebuild(network_at(free, split));
    for (const std::size_t at : counted.loads) {
      work += try_plan(variant.loads[at], *candidate.loads[at].finding.plan, inquiry);
    }
    return variant;
  };
  const bandwidth::Problem problem{.names = std::vector<std::string>(candidate.bandwidths.size()),
                                   .cost = price_of(free, inquiry.measure.objective),
                                   .constraints = constraints_of(free, goal),
                                   .home = candidate.bandwidths};
  constexpr std::size_t kMostTrials = 30;
  const bandwidth::Refinement found = bandwidth::flatten(
      problem, {candidate.bandwidths, candidate.score(inquiry.measure)},
      [&](const Split& split) { return variant_at(split).score(inquiry.measure); },
      {.most_trials = kMostTrials}, inquiry.heartbeat);
  if (found.best.split != candidate.bandwidths) candidate = variant_at(found.best.split);
  return work;
}

Candidate scaled_variant(const Candidate& candidate, const Goal& goal, double factor) {
  const FreeDimensions& free = *candidate.free;
  Split split =
      candidate.stage == Candidate::Stage::fixed ? candidate.bandwidths : first_split(free, goal);
  for (const std::size_t at : free.dimensions) {
    split[at] = std::min(split[at] * factor, kMostGBps);
  }
  Candidate variant = candidate;
  variant.is_variant = true;
  variant.rebuild(network_at(free, split));
  return variant;
}

}  // namespace astra::search::design
