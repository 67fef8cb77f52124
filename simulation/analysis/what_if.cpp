#include "simulation/analysis/what_if.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "collectives/nccl/model.hpp"
#include "simulation/analysis/stall.hpp"
#include "simulation/run.hpp"

namespace astra {
namespace {

/// Applies `change` to the dimension's own rate and latency, and to those of each edge of its
/// graph.
void change_links(DimensionSpec& dimension, const auto& change) {
  change(dimension);
  if (!dimension.graph) return;
  LinkGraph graph = *dimension.graph;
  for (LinkGraph::Edge& edge : graph.edges) change(edge);
  dimension.graph = std::make_shared<const LinkGraph>(std::move(graph));
}

void remove_latency(Settings& settings) {
  for (DimensionSpec& dimension : settings.cluster.network.dimensions) {
    change_links(dimension, [](auto& link) { link.latency = {}; });
  }
  settings.cluster.collectives.endpoint_delay = {};
  settings.cluster.collectives.subgroup_endpoint_delay.reset();
  nccl::remove_delays(settings.cluster.collectives);
}

Time time_with(const Settings& settings, std::span<const PlacedJob> jobs) {
  std::vector<PlacedJob> changed{jobs.begin(), jobs.end()};
  for (std::size_t job = 0; job < changed.size(); ++job) changed[job].job = &settings.jobs[job];
  const auto topology = build_topology(settings.cluster.network, settings.seed);
  return run_jobs(settings, *topology, changed).jobs[0].time();
}

}  // namespace

std::vector<WhatIf> what_ifs(const Settings& settings, std::span<const PlacedJob> jobs,
                             Warnings& warnings) {
  std::vector<WhatIf> results;
  const auto attempt = [&](const std::string& name, const auto& change) {
    Settings changed = settings;
    change(changed);
    try {
      results.push_back({name, time_with(changed, jobs)});
    } catch (const OrderError&) {
      warnings.add(fmt::format(
          "the what-if \"{}\" is left out: ranks then start their collectives in different orders",
          name));
    }
  };
  const std::vector<DimensionSpec>& dimensions = settings.cluster.network.dimensions;
  for (std::size_t index = 0; index < dimensions.size(); ++index) {
    if (dimensions[index].size == 1) continue;
    attempt(fmt::format("twice the bandwidth on {}", dimensions[index].name),
            [&](Settings& changed) {
              change_links(changed.cluster.network.dimensions[index], [](auto& link) {
                link.bandwidth = {(Bytes{link.bandwidth.bytes_per_second} * 2).count};
              });
            });
  }
  attempt("no latency", remove_latency);
  attempt("compute twice as fast", [](Settings& changed) { changed.jobs[0].compute_scale /= 2; });
  attempt("a free network", [](Settings& changed) {
    remove_latency(changed);
    for (Job& job : changed.jobs) job.communication_scale = 0;
  });
  std::ranges::stable_sort(results, {}, &WhatIf::time);
  return results;
}

}  // namespace astra
