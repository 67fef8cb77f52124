#include "search/cluster/field.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "astra_core/facts/unit.hpp"
#include "astra_core/io/yaml_writer.hpp"
#include "search/bandwidth/simulated/scaling.hpp"
#include "search/cluster/free_bandwidth.hpp"
#include "search/parallelism/search.hpp"
#include "simulation/load_job.hpp"
#include "simulation/settings/resolve.hpp"
#include "topologies/hardware.hpp"
#include "workloads/transformer/model_file.hpp"
#include "workloads/transformer/planning/rules.hpp"

namespace astra::search::design {

using simulation::Settings;
using simulation::UsageError;
using topologies::DimensionSpec;
using workloads::Plan;

namespace {

constexpr std::string_view kHowToPriceACluster =
    "give the cluster prices, as with --set cluster.prices.npu=30000USD and "
    "--set \"cluster.prices.nic=1500USD per 400Gb/s\"";

void require_figures(const Candidate& candidate, const Goal& goal) {
  const Objective objective = goal.measure.objective;
  const simulation::Cluster& cluster = candidate.cluster();
  if (candidate.bill.dollars == 0 &&
      (goal.budget < kUnlimited || objective == Objective::perf_per_cost)) {
    throw UsageError{
        fmt::format("{} needs prices, and {} has none",
                    goal.budget < kUnlimited ? "a budget" : "perf-per-cost", cluster.name),
        kHowToPriceACluster};
  }
  if (candidate.bill.watts == 0 &&
      (goal.power < kUnlimited || objective == Objective::perf_per_watt)) {
    throw UsageError{
        fmt::format("{} needs the power of an NPU, and {} does not give it",
                    goal.power < kUnlimited ? "a limit on power" : "perf-per-watt", cluster.name),
        "add --set cluster.npu.power=700W, or the like"};
  }
}

void enter(Candidate& candidate, const SettingsAt& settings_at, const Goal& goal) {
  for (Settings& settings : settings_at(candidate.point)) {
    const simulation::Job& job = settings.jobs.front();
    // The search for plans says why any other workload will not do.
    if (!workloads::is_model(job.workload.path))
      static_cast<void>(parallelism::find_plans(settings, {}));
    candidate.loads.push_back({std::move(settings)});
  }
  candidate.bill = bill_of(candidate.cluster());
  candidate.bandwidths = bandwidth::split_of(candidate.cluster().network);
  require_figures(candidate, goal);
  free_dimensions(candidate, goal);
}

/// A default batch shrinks with the cluster, and so would favour small ones. They get that of the
/// largest.
void settle_batches(Candidates& field, Warnings& warnings) {
  const Candidate& largest = *std::ranges::max_element(field, {}, [](const Candidate& candidate) {
    return candidate.refusal.empty() ? candidate.npus() : 0;
  });
  const std::uint32_t npus = largest.npus();
  for (std::size_t workload = 0; workload < largest.loads.size(); ++workload) {
    double usual_tokens = 0;
    bool tokens_differ = false;
    for (Candidate& candidate : field) {
      if (!candidate.refusal.empty()) continue;
      Load& load = candidate.loads[workload];
      simulation::Job& job = load.settings.jobs.front();
      Warnings repeated;
      const workloads::Model model = simulation::load_model(job, load.settings.shared, repeated);
      Plan& request = job.training->plan;
      Plan narrowest = request;
      narrowest.dp = std::max(request.dp, 1U);
      const Plan whole = workloads::complete_plan(model, narrowest, npus);
      if (request.global_batch == 0 && usual_tokens == 0 && candidate.npus() != npus) {
        warnings.add(
            WarningCode::assumed,
            fmt::format("every design trains {} on a batch of {} sequences, as the largest "
                        "would; --global-batch gives another",
                        model.name, format_count(whole.global_batch)));
      }
      request.global_batch = whole.global_batch;
      load.tokens = 1.0 * whole.global_batch * whole.seq_len;
      if (usual_tokens == 0) usual_tokens = load.tokens;
      load.scale = usual_tokens / load.tokens;
      tokens_differ = tokens_differ || load.scale != 1;
    }
    if (!tokens_differ) continue;
    warnings.add(
        WarningCode::assumed,
        "the designs differ in the tokens of a step, so they are compared by the time that "
        "a token takes");
  }
}

/// Designs with one text differ only in their bandwidths and prices.
std::string family_text(Settings settings) {
  settings.cluster.name.clear();
  settings.cluster.prices = {};
  for (DimensionSpec& dimension : settings.cluster.network.dimensions) {
    dimension.bandwidth = 1_GBps;
    dimension.prices = {};
  }
  return format_yaml(simulation::to_scenario(settings));
}

/// Designs with one text differ only in how their nodes are joined.
std::string compute_text(Settings settings) {
  std::vector<DimensionSpec>& dimensions = settings.cluster.network.dimensions;
  for (DimensionSpec& dimension : dimensions) {
    const bool is_node = &dimension == &dimensions.front();
    dimension = {.shape = is_node ? dimension.shape : topologies::Shape::switched,
                 .size = dimension.size,
                 .graph = is_node ? dimension.graph : nullptr};
  }
  return family_text(std::move(settings));
}

/// The indices of the designs that share each text, in the order of their first.
std::vector<std::vector<std::size_t>> group_by(const Candidates& field, unsigned threads,
                                               std::string (*text_of)(Settings)) {
  constexpr std::size_t kTextsAtOnce = 1024;
  std::vector<std::vector<std::size_t>> groups;
  std::map<std::string, std::size_t> numbers;
  for (std::size_t first = 0; first < field.size(); first += kTextsAtOnce) {
    std::vector<std::string> texts(std::min(kTextsAtOnce, field.size() - first));
    parallel_for(texts.size(), threads, [&](std::size_t at) {
      const Candidate& candidate = field[first + at];
      if (!candidate.refusal.empty()) return;
      for (const Load& load : candidate.loads) texts[at] += text_of(load.settings);
    });
    for (std::size_t at = 0; at < texts.size(); ++at) {
      if (texts[at].empty()) continue;
      const auto [entry, is_new] = numbers.try_emplace(std::move(texts[at]), groups.size());
      if (is_new) groups.emplace_back();
      groups[entry->second].push_back(first + at);
    }
  }
  return groups;
}

/// The first design of the group that can be built gives the bounds of all.
void bound_compute(Candidates& field, std::span<const std::size_t> group) {
  std::vector<Time> bounds;
  for (const std::size_t index : group) {
    Candidate& candidate = field[index];
    try {
      while (bounds.size() < candidate.loads.size()) {
        const Settings& settings = candidate.loads[bounds.size()].settings;
        bounds.push_back(
            parallelism::find_plans(settings, {.wanted = 1, .cutoff = Time{}}).search.lower_bound);
      }
    } catch (const InputError& error) {
      candidate.refuse(error);
      continue;
    }
    for (std::size_t at = 0; at < bounds.size(); ++at) {
      candidate.loads[at].finding = {bounds[at], bounds[at]};
    }
  }
}

std::string describe_values(const Candidate& candidate) {
  return fmt::format("design {} ({})", candidate.point + 1, fmt::join(candidate.values, ", "));
}

/// A design whose NPUs have no price would beat any whose NPUs have one.
void require_like_bills(const Candidates& field, const Goal& goal) {
  if (goal.budget == kUnlimited && goal.measure.objective != Objective::perf_per_cost) return;
  const auto first_that = [&](bool prices_npus) {
    return std::ranges::find_if(field, [&](const Candidate& candidate) {
      return candidate.refusal.empty() && candidate.cluster().prices.npu.has_value() == prices_npus;
    });
  };
  const auto priced = first_that(true);
  const auto unpriced = first_that(false);
  if (priced == field.end() || unpriced == field.end()) return;
  throw UsageError{fmt::format("{} has a price for its NPUs and {} has none, so their costs do not "
                               "compare",
                               describe_values(*priced), describe_values(*unpriced)),
                   "give each cluster its prices.npu"};
}

}  // namespace

Candidates enter_designs(const sweep::Study& space, const SettingsAt& settings_at, const Goal& goal,
                         unsigned threads, const OnProgress& progress, Warnings& warnings) {
  if (space.points() > kMostDesigns) {
    throw UsageError{fmt::format("the space has {} designs, and the limit is {}",
                                 format_count(static_cast<std::int64_t>(space.points())),
                                 format_count(kMostDesigns)),
                     "vary fewer values; --free takes the place of a fine grid of bandwidths"};
  }
  Candidates field(space.points());
  std::exception_ptr first_error;
  parallel_for(field.size(), threads, progress, "bills", [&](std::size_t point) {
    Candidate& candidate = field[point] = {point, space.values_at(point)};
    try {
      enter(candidate, settings_at, goal);
    } catch (const UsageError&) {
      throw;
    } catch (const InputError& error) {
      candidate.refuse(error);
      if (point == 0) first_error = std::current_exception();
    }
  });
  // A fault that all have is no design's own, but one of a file or a flag.
  if (std::ranges::none_of(field, &std::string::empty, &Candidate::refusal)) {
    std::rethrow_exception(first_error);
  }
  require_like_bills(field, goal);
  require_a_design(field, goal);
  settle_batches(field, warnings);

  const auto families = group_by(field, threads, family_text);
  for (std::uint32_t family = 0; family < families.size(); ++family) {
    for (const std::size_t index : families[family]) field[index].family = family;
  }
  const auto alike = group_by(field, threads, compute_text);
  parallel_for(alike.size(), threads, progress, "bounds",
               [&](std::size_t group) { bound_compute(field, alike[group]); });
  require_a_design(field, goal);
  return field;
}

void require_a_design(const Candidates& field, const Goal& goal) {
  const Candidate* cheapest = nullptr;  // Of those within the limit on power.
  const Candidate* coolest = nullptr;
  const Candidate* largest_refused = nullptr;
  for (const Candidate& candidate : field) {
    if (candidate.is_eligible(goal)) return;
    const Bill& bill = candidate.bill;
    if (!candidate.refusal.empty()) {
      const bool is_larger = largest_refused == nullptr || bill.watts > largest_refused->bill.watts;
      if (bill.is_within(goal) && is_larger) largest_refused = &candidate;
      continue;
    }
    if (coolest == nullptr || bill.watts < coolest->bill.watts) coolest = &candidate;
    if (bill.watts <= goal.power &&
        (cheapest == nullptr || bill.dollars < cheapest->bill.dollars)) {
      cheapest = &candidate;
    }
  }
  if (largest_refused != nullptr || coolest == nullptr) {
    const Candidate& refused = largest_refused != nullptr ? *largest_refused : field.front();
    constexpr std::string_view kBeforeHint = "; hint: ";
    const std::string_view reason = refused.refusal;
    const std::size_t hint = std::min(reason.rfind(kBeforeHint), reason.size());
    throw InputError{{},
                     fmt::format("no design{} can run the job; of {}: {}",
                                 goal.has_limit() ? " within the budget and the power" : "",
                                 describe_values(refused), reason.substr(0, hint)),
                     reason.substr(std::min(hint + kBeforeHint.size(), reason.size()))};
  }
  if (cheapest == nullptr) {
    throw InputError{
        {"--power"},
        fmt::format("no design is within the limit on power of {}; the least is {}, of {}",
                    unit::watts.format(goal.power), unit::watts.format(coolest->bill.watts),
                    describe_values(*coolest)),
        "raise it, or let --vary npus take fewer"};
  }
  throw InputError{{"--budget"},
                   fmt::format("the budget of {} buys no design; the cheapest is {}, at {}",
                               format_dollars(goal.budget), describe_values(*cheapest),
                               format_dollars(cheapest->bill.dollars)),
                   "raise it, or let --vary npus take fewer"};
}

}  // namespace astra::search::design
