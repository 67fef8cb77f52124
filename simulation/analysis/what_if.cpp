#include "simulation/analysis/what_if.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "collectives/nccl/model.hpp"
#include "simulation/analysis/stall.hpp"
#include "simulation/local_steps.hpp"
#include "simulation/run.hpp"
#include "topologies/change_links.hpp"

namespace astra::simulation {
namespace {

void remove_latency(Settings& settings) {
  for (topologies::DimensionSpec& dimension : settings.cluster.network.dimensions) {
    topologies::change_links(dimension, [](auto& link) { link.latency = {}; });
  }
  settings.cluster.collectives.endpoint_delay = {};
  settings.cluster.collectives.subgroup_endpoint_delay.reset();
  settings.cluster.npu.library.launch = {};
  collectives::nccl::remove_delays(settings.cluster.collectives);
}

void heal_links(Settings& settings) {
  settings.cluster.network.faults.clear();
  settings.cluster.network.timed_faults.clear();
}

/// How the collectives of a run were played, in an order that does not depend on their sizes.
auto ways_of(std::span<const CollectiveUse> uses) {
  std::set<std::tuple<CollectiveKind, std::uint32_t, std::string, std::uint32_t, std::int64_t>>
      ways;
  for (const CollectiveUse& use : uses) {
    ways.emplace(use.kind, use.members, use.algorithm, use.chunks, use.count);
  }
  return ways;
}

/// Runs the jobs under other settings. Empty if the ranks then start their collectives in different
/// orders.
std::optional<Result> run_with(const Settings& settings, const topologies::Topology& topology,
                               std::span<const PlacedJob> jobs) {
  std::vector<PlacedJob> changed{jobs.begin(), jobs.end()};
  for (std::size_t job = 0; job < changed.size(); ++job) changed[job].job = &settings.jobs[job];
  try {
    return run_jobs(settings, topology, changed);
  } catch (const OrderError&) {
    return std::nullopt;
  }
}

/// An algorithm that suits a collective alone on the changed network may slow the step, so the
/// choices of the base run are kept unless the new ones are faster.
std::optional<Time> time_with(Settings settings, std::span<const PlacedJob> placed,
                              const PlannedModel* model, const Cluster& base,
                              std::span<const CollectiveUse> base_uses) {
  const auto topology = topologies::build_topology(settings.cluster.network, settings.seed);
  std::vector<PlacedJob> jobs{placed.begin(), placed.end()};
  MeanStep step;
  if (model != nullptr && model->resolved.plan.sites > 1) {
    // The step holds the time of the sites' exchange, which the change may alter.
    step = generate_mean_step(settings, settings.jobs[0], *topology, jobs[0].npus, model->model,
                              model->resolved.plan);
    jobs[0].workload = &step.workload;
  }
  std::optional<Time> time;
  if (const auto anew = run_with(settings, *topology, jobs)) {
    time = anew->jobs[0].time();
    const bool sends_nothing = settings.jobs[0].communication_scale == 0;
    if (sends_nothing || ways_of(anew->collectives) == ways_of(base_uses)) return time;
  }
  settings.collectives_chosen_for = std::make_shared<const Cluster>(base);
  if (const auto kept = run_with(settings, *topology, jobs)) {
    time = std::min(time.value_or(Time::max()), kept->jobs[0].time());
  }
  return time;
}

/// Each change by its name, with the settings that it gives.
std::vector<std::pair<std::string, Settings>> changes_to_try(const Settings& settings,
                                                             bool waits_for_host) {
  std::vector<std::pair<std::string, Settings>> changes;
  const auto add = [&](std::string name) -> Settings& {
    return changes.emplace_back(std::move(name), settings).second;
  };
  const std::vector<topologies::DimensionSpec>& dimensions = settings.cluster.network.dimensions;
  // A replay keeps the recorded times of its communication, so no change of a link moves it.
  const bool uses_links = settings.jobs[0].timing != Timing::replay;
  if (!uses_links) add("communication twice as fast").jobs[0].communication_scale /= 2;
  for (std::size_t index = 0; uses_links && index < dimensions.size(); ++index) {
    if (dimensions[index].size == 1) continue;
    Settings& wider = add(fmt::format("twice the bandwidth on {}", dimensions[index].name));
    topologies::change_links(wider.cluster.network.dimensions[index], [](auto& link) {
      link.bandwidth = {(Bytes{link.bandwidth.bytes_per_second} * 2).count};
    });
  }
  if (settings.speed_spread > 0 || !settings.slow_npus.empty() || !settings.npu_faults.empty()) {
    Settings& even = add("no stragglers");
    even.speed_spread = 0;
    even.slow_npus.clear();
    even.npu_faults.clear();
  }
  if (const topologies::NetworkSpec& given = settings.cluster.network;
      uses_links && (!given.faults.empty() || !given.timed_faults.empty())) {
    heal_links(add("no slow or failed links"));
  }
  if (uses_links) remove_latency(add("no latency"));
  add("compute twice as fast").jobs[0].device_scale /= 2;
  if (waits_for_host) add("no wait for the host").jobs[0].host_scale = 0;
  Settings& free = add("a free network");
  remove_latency(free);
  heal_links(free);
  for (Job& job : free.jobs) job.communication_scale = 0;
  return changes;
}

}  // namespace

std::vector<WhatIf> what_ifs(const Settings& settings, std::span<const PlacedJob> jobs,
                             const PlannedModel* model, const Result& base,
                             const OnProgress& progress, Warnings& warnings) {
  const auto changes = changes_to_try(settings, base.jobs[0].breakdown().host > Time{});
  std::vector<std::optional<Time>> times(changes.size());
  parallel_for(changes.size(), settings.threads, progress, "what-ifs", [&](std::size_t index) {
    times[index] =
        time_with(changes[index].second, jobs, model, settings.cluster, base.collectives);
  });
  std::vector<WhatIf> results;
  for (std::size_t index = 0; index < changes.size(); ++index) {
    const std::string& name = changes[index].first;
    if (times[index]) {
      results.push_back({name, *times[index]});
    } else {
      warnings.add(WarningCode::incomplete,
                   fmt::format("the what-if \"{}\" is omitted: ranks then start their collectives "
                               "in different orders",
                               name));
    }
  }
  std::ranges::stable_sort(results, {}, &WhatIf::time);
  return results;
}

}  // namespace astra::simulation
