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

/// The most that a free dimension gets. It is beyond any link, and fits in a `Bandwidth`.
constexpr double kMostGBps = 1e5;
/// A design that can pay for no more than this is over its limit.
constexpr double kLeastGBps = 1e-3;
/// Multiplies each limit, since the solver meets one only to within rounding.
constexpr double kShortOfLimit = 1 - 1e-8;

/// Rounds a rate down to five digits, so that a cluster file is readable and gives the same time.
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

/// The split in which each free dimension spends `share` of what the limits leave.
Split affordable_split(const FreeDimensions& free, const Goal& goal, double share) {
  Split split = bandwidth::split_of(free.given);
  for (std::size_t at = 0; at < free.dimensions.size(); ++at) {
    double most = kMostGBps;
    for (const auto& [limit, figure] :
         {std::pair{goal.budget, &Bill::dollars}, {goal.power, &Bill::watts}}) {
      const double marginal = free.marginals[at].*figure;
      if (marginal > 0)
        most = std::min(most, ((limit * kShortOfLimit) - free.base.*figure) / marginal);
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

void require_limit_or_price(const Bill& marginal, const std::string& name, const Goal& goal) {
  const Objective objective = goal.measure.objective;
  const bool counts_cost = goal.budget < kUnlimited || objective == Objective::perf_per_cost;
  const bool counts_power = goal.power < kUnlimited || objective == Objective::perf_per_watt;
  if ((counts_cost && marginal.dollars > 0) || (counts_power && marginal.watts > 0)) return;
  throw simulation::UsageError{
      fmt::format("nothing limits the bandwidth of {}, and more never hurts", excerpt(name)),
      counts_cost || counts_power
          ? fmt::format("price its parts by bandwidth, as with --set "
                        "\"cluster.network.{}.prices.switch=700USD per 400Gb/s\"",
                        name)
          : "add --budget or --power"};
}

bandwidth::Linear line_of(const FreeDimensions& free, double Bill::* figure) {
  bandwidth::Linear line{.factors = std::vector<double>(free.given.dimensions.size()),
                         .fixed = free.base.*figure};
  for (std::size_t at = 0; at < free.dimensions.size(); ++at) {
    line.factors[free.dimensions[at]] = free.marginals[at].*figure;
  }
  return line;
}

/// What breaks ties between equally fast splits: the cost, or the power if that counts in its
/// place.
bandwidth::Linear price_of(const FreeDimensions& free, Objective objective) {
  const bool is_priced = std::ranges::any_of(
      free.marginals, [](const Bill& marginal) { return marginal.dollars > 0; });
  const bool by_cost =
      objective == Objective::perf_per_cost || (is_priced && objective != Objective::perf_per_watt);
  return line_of(free, by_cost ? &Bill::dollars : &Bill::watts);
}

std::vector<bandwidth::Constraint> constraints_of(const FreeDimensions& free, const Goal& goal) {
  std::vector<bandwidth::Constraint> constraints;
  const Split given = bandwidth::split_of(free.given);
  for (std::size_t at = 0; at < given.size(); ++at) {
    if (std::ranges::count(free.dimensions, at) > 0) continue;
    constraints.push_back({.text = fmt::format("{} is not free", free.given.dimensions[at].name),
                           .row = {.factors = bandwidth::unit_vector(given.size(), at),
                                   .limit = given[at],
                                   .equal = true}});
  }
  for (const auto& [text, limit, figure] : {std::tuple{"the budget", goal.budget, &Bill::dollars},
                                            {"the limit on power", goal.power, &Bill::watts}}) {
    const bandwidth::Linear line = line_of(free, figure);
    if (limit == kUnlimited || std::ranges::max(line.factors) == 0) continue;
    constraints.push_back(
        {.text = text,
         .row = {.factors = line.factors, .limit = (limit * kShortOfLimit) - line.fixed}});
  }
  return constraints;
}

/// The workloads with a weight above zero, in the form that the bandwidth search takes.
struct WeightedWorkloads {
  WeightedWorkloads(const Candidate& candidate, const ExamineOptions& options) {
    for (std::size_t at = 0; at < candidate.evaluations.size(); ++at) {
      const Evaluation& evaluation = candidate.evaluations[at];
      if (options.measure.weights[at] == 0) continue;
      indices.push_back(at);
      weights.push_back(options.measure.weights[at] * evaluation.rate(options.measure.objective));
      sources.push_back(evaluation.settings);
      sources.back().threads = options.threads;
    }
  }

  std::vector<std::size_t> indices;  ///< In `Candidate::evaluations`.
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
  FreeDimensions free{.given = cluster.network, .base = candidate.bill};
  for (const std::string& name : goal.free) {
    const std::size_t index = choose_name({name, "dimension", {"--free"}}, names);
    if (dimensions[index].size == 1 || std::ranges::count(free.dimensions, index) > 0) continue;
    // A part is priced by the piece or by its rate, so two bills give the whole line.
    Split twice = candidate.bandwidths;
    twice[index] *= 2;
    simulation::Cluster doubled = cluster;
    doubled.network = bandwidth::with_split(cluster.network, twice);
    const Bill growth = bill_of(doubled, candidate.spare_npus).add(candidate.bill, -1);
    require_limit_or_price(growth, dimensions[index].name, goal);
    free.dimensions.push_back(index);
    free.marginals.emplace_back().add(growth, 1 / candidate.bandwidths[index]);
    free.base.add(growth, -1);
  }
  if (free.dimensions.empty()) return;
  // A remainder that comes from rounding is no cost.
  if (free.base.dollars < 1e-7 * candidate.bill.dollars) free.base.dollars = 0;
  if (goal.measure.objective == Objective::perf_per_cost && free.base.dollars == 0) {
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
  candidate.state = Candidate::State::open;
  candidate.bill = free.base;
}

double choose_bandwidths(Candidate& candidate, const Goal& goal, const ExamineOptions& options) {
  const FreeDimensions& free = *candidate.free;
  WeightedWorkloads counted{candidate, options};
  const NetworkSpec start = network_at(free, first_split(free, goal));
  for (Settings& source : counted.sources) source.cluster.network = start;

  double work = 0;
  double simulation = 0;  // The work of one simulation.
  const auto find_plan = [&](std::size_t source, const Settings& settings) {
    const auto& known = candidate.evaluations[counted.indices[source]].finding.plan;
    if (known && simulation > 0 && has_all_bandwidth(settings.cluster.network, candidate)) {
      return *known;  // It was found in the search for the design's bound.
    }
    const parallelism::Found found =
        parallelism::find_plans(settings,
                                {.wanted = 1,
                                 .memory_reserve = options.memory_reserve,
                                 .work_limit = options.work_limit,
                                 .tolerance = options.tolerance},
                                options.heartbeat);
    work += found.search.work;
    simulation = found.best.front().second.work;
    return found.best.front().first;
  };
  const bandwidth::Formulation first{
      std::make_shared<const bandwidth::Study>(
          with_objective(bandwidth::study_of_models(counted.sources, counted.weights, find_plan),
                         free, options.measure.objective)),
      constraints_of(free, goal)};
  // An objective of efficiency starts from the cluster as given. If its network is slow, the best
  // plan avoids the network and so never asks for more, so the most bandwidth is a second seed.
  std::vector<Split> seeds{bandwidth::split_of(start)};
  if (is_efficiency(options.measure.objective)) seeds.push_back(candidate.bandwidths);
  const bandwidth::JointOptimum found =
      bandwidth::optimize_jointly(first, seeds, options.heartbeat);
  work += simulation * static_cast<double>(found.simulations);

  candidate.rebuild(network_at(free, found.best.split));
  for (std::size_t at = 0; at < counted.indices.size(); ++at) {
    const Settings& planned = found.best.study->demands[at].testbed->settings();
    work += try_plan(candidate.evaluations[counted.indices[at]],
                     planned.jobs.front().training->plan, options);
  }
  return work;
}

double trim_bandwidths(Candidate& candidate, const Goal& goal, const ExamineOptions& options) {
  const FreeDimensions& free = *candidate.free;
  const WeightedWorkloads counted{candidate, options};
  double work = 0;
  const auto variant_at = [&](const Split& split) {
    Candidate variant = candidate;
    variant.rebuild(network_at(free, split));
    for (const std::size_t at : counted.indices) {
      work += try_plan(variant.evaluations[at], *candidate.evaluations[at].finding.plan, options);
    }
    return variant;
  };
  const bandwidth::Problem problem{.names = std::vector<std::string>(candidate.bandwidths.size()),
                                   .cost = price_of(free, options.measure.objective),
                                   .constraints = constraints_of(free, goal),
                                   .reference = candidate.bandwidths};
  constexpr std::size_t kMostTrials = 30;
  const bandwidth::Refinement found = bandwidth::flatten(
      problem, {.split = candidate.bandwidths, .nanoseconds = candidate.score(options.measure)},
      [&](const Split& split) { return variant_at(split).score(options.measure); },
      {.most_trials = kMostTrials}, options.heartbeat);
  if (found.best.split != candidate.bandwidths) candidate = variant_at(found.best.split);
  return work;
}

Candidate scaled_variant(const Candidate& candidate, const Goal& goal, double factor) {
  const FreeDimensions& free = *candidate.free;
  Split split =
      candidate.state == Candidate::State::fixed ? candidate.bandwidths : first_split(free, goal);
  for (const std::size_t at : free.dimensions) {
    split[at] = std::min(split[at] * factor, kMostGBps);
  }
  Candidate variant = candidate;
  variant.is_variant = true;
  variant.rebuild(network_at(free, split));
  return variant;
}

}  // namespace astra::search::design
