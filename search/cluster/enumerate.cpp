#include "search/cluster/enumerate.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "astra_core/io/yaml_writer.hpp"
#include "search/bandwidth/simulated/scaling.hpp"
#include "search/cluster/free_bandwidth.hpp"
#include "search/cluster/infeasible.hpp"
#include "search/parallelism/search.hpp"
#include "simulation/load_job.hpp"
#include "simulation/settings/resolve.hpp"
#include "workloads/transformer/model_file.hpp"
#include "workloads/transformer/planning/rules.hpp"

namespace astra::search::design {

using simulation::Settings;
using simulation::UsageError;
using topologies::DimensionSpec;
using workloads::Plan;

namespace {

void set_up_design(Candidate& candidate, const SettingsAt& settings_at, const Goal& goal) {
  for (Settings& settings : settings_at(candidate.point)) {
    const simulation::Job& job = settings.jobs.front();
    // For a workload that is no model, the search for plans throws the error that explains it.
    if (!workloads::is_model(job.workload.path))
      static_cast<void>(parallelism::find_plans(settings, {}));
    candidate.evaluations.push_back({.settings = std::move(settings)});
  }
  for (Evaluation& evaluation : candidate.evaluations)
    candidate.spare_npus = settle_spares(evaluation.settings, goal);
  candidate.bill = bill_of(candidate.cluster(), candidate.spare_npus);
  candidate.bandwidths = bandwidth::split_of(candidate.cluster().network);
  require_figures(candidate, goal);
  free_dimensions(candidate, goal);
}

/// Gives every design the default batch of the largest. A default batch shrinks with the cluster,
/// and so would favour small clusters.
void settle_batches(Candidates& candidates, Warnings& warnings) {
  const Candidate& largest = *std::ranges::max_element(
      candidates, {},
      [](const Candidate& candidate) { return candidate.refusal.empty() ? candidate.npus() : 0; });
  const std::uint32_t npus = largest.npus();
  for (std::size_t workload = 0; workload < largest.evaluations.size(); ++workload) {
    double usual_tokens = 0;
    bool tokens_differ = false;
    for (Candidate& candidate : candidates) {
      if (!candidate.refusal.empty()) continue;
      Evaluation& evaluation = candidate.evaluations[workload];
      simulation::Job& job = evaluation.settings.jobs.front();
      Warnings repeated;
      const workloads::Model model =
          simulation::load_model(job, evaluation.settings.shared, repeated);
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
      evaluation.tokens = 1.0 * whole.global_batch * whole.seq_len;
      if (usual_tokens == 0) usual_tokens = evaluation.tokens;
      evaluation.scale = usual_tokens / evaluation.tokens;
      tokens_differ = tokens_differ || evaluation.scale != 1;
    }
    if (!tokens_differ) continue;
    warnings.add(
        WarningCode::assumed,
        "the designs differ in the tokens of a step, so they are compared by the time that "
        "a token takes");
  }
}

/// A key that is equal for designs that differ only in their bandwidths and prices.
std::string family_key(Settings settings) {
  settings.cluster.name.clear();
  settings.cluster.prices = {};
  for (DimensionSpec& dimension : settings.cluster.network.dimensions) {
    dimension.bandwidth = 1_GBps;
    dimension.prices = {};
  }
  return format_yaml(simulation::to_scenario(settings));
}

/// A key that is equal for designs that differ only in how their nodes are joined.
std::string compute_key(Settings settings) {
  std::vector<DimensionSpec>& dimensions = settings.cluster.network.dimensions;
  for (DimensionSpec& dimension : dimensions) {
    const bool is_node = &dimension == &dimensions.front();
    dimension = {.shape = is_node ? dimension.shape : topologies::Shape::switched,
                 .size = dimension.size,
                 .graph = is_node ? dimension.graph : nullptr};
  }
  return family_key(std::move(settings));
}

/// The indices of the designs, grouped by key. Groups are in the order of their first design.
std::vector<std::vector<std::size_t>> group_by(const Candidates& candidates, unsigned threads,
                                               std::string (*key_for)(Settings)) {
  constexpr std::size_t kKeysAtOnce = 1024;
  std::vector<std::vector<std::size_t>> groups;
  std::map<std::string, std::size_t> numbers;
  for (std::size_t first = 0; first < candidates.size(); first += kKeysAtOnce) {
    std::vector<std::string> texts(std::min(kKeysAtOnce, candidates.size() - first));
    parallel_for(texts.size(), threads, [&](std::size_t at) {
      const Candidate& candidate = candidates[first + at];
      if (!candidate.refusal.empty()) return;
      for (const Evaluation& evaluation : candidate.evaluations)
        texts[at] += key_for(evaluation.settings);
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

/// Gives each design of a group its compute bounds, which are those of the first that can be
/// planned.
void bound_compute(Candidates& candidates, std::span<const std::size_t> group) {
  std::vector<Time> bounds;
  for (const std::size_t index : group) {
    Candidate& candidate = candidates[index];
    try {
      while (bounds.size() < candidate.evaluations.size()) {
        const Settings& settings = candidate.evaluations[bounds.size()].settings;
        bounds.push_back(
            parallelism::find_plans(settings, {.wanted = 1, .cutoff = Time{}}).search.lower_bound);
      }
    } catch (const InputError& error) {
      candidate.refuse(error);
      continue;
    }
    for (std::size_t at = 0; at < bounds.size(); ++at) {
      candidate.evaluations[at].finding = {.compute_bound = bounds[at], .bound = bounds[at]};
    }
  }
}

}  // namespace

Candidates enumerate_designs(const sweep::Study& space, const SettingsAt& settings_at,
                             const Goal& goal, unsigned threads, const OnProgress& progress,
                             Warnings& warnings) {
  if (space.points() > kMostDesigns) {
    throw UsageError{fmt::format("the space has {} designs, and the limit is {}",
                                 format_count(static_cast<std::int64_t>(space.points())),
                                 format_count(kMostDesigns)),
                     "vary fewer values; --free takes the place of a fine grid of bandwidths"};
  }
  Candidates candidates(space.points());
  std::exception_ptr first_error;
  parallel_for(candidates.size(), threads, progress, "bills", [&](std::size_t point) {
    Candidate& candidate = candidates[point] = {.point = point, .values = space.values_at(point)};
    try {
      set_up_design(candidate, settings_at, goal);
    } catch (const UsageError&) {
      throw;
    } catch (const InputError& error) {
      candidate.refuse(error);
      candidate.can_be_built = false;
      if (point == 0) first_error = std::current_exception();
    }
  });
  // If every design is refused, the cause is a file or a flag and not the designs.
  if (std::ranges::none_of(candidates, &std::string::empty, &Candidate::refusal)) {
    std::rethrow_exception(first_error);
  }
  require_like_bills(candidates, goal);
  require_a_design(candidates, goal);
  settle_batches(candidates, warnings);

  const auto families = group_by(candidates, threads, family_key);
  for (std::uint32_t family = 0; family < families.size(); ++family) {
    for (const std::size_t index : families[family]) candidates[index].family = family;
  }
  const auto alike = group_by(candidates, threads, compute_key);
  parallel_for(alike.size(), threads, progress, "bounds",
               [&](std::size_t group) { bound_compute(candidates, alike[group]); });
  require_a_design(candidates, goal);
  return candidates;
}

}  // namespace astra::search::design
