#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "simulation/simulate.hpp"
#include "workloads/program_builder.hpp"

// Small clusters and workloads whose times can be worked out on paper. 1 GB/s is 1 byte/ns.

namespace astra::testing {

using namespace topologies;
using namespace workloads;
using namespace collectives;
using namespace simulation;

inline DimensionSpec dimension(Shape shape, std::uint32_t size, Bandwidth link = 1_GBps,
                               Time latency = 0ns) {
  return {.shape = shape,
          .size = size,
          .bandwidth = link,
          .bandwidth_of = BandwidthOf::link,
          .latency = latency};
}

/// One job at the messages grain, with one chunk of one algorithm, and one stream a rank.
inline Settings cluster_of(std::vector<DimensionSpec> dimensions,
                           Algorithm algorithm = {Pattern::one_way_ring}) {
  Settings settings;
  for (std::size_t index = 0; index < dimensions.size(); ++index) {
    dimensions[index].name = "dim" + std::to_string(index);
  }
  settings.cluster.network.dimensions = std::move(dimensions);
  for (KindPolicy& kind : settings.cluster.collectives.kinds) kind.algorithms = {algorithm};
  settings.cluster.collectives.chunks = algorithm.pattern == Pattern::automatic ? 0 : 1;
  settings.cluster.streams = 1;
  settings.grain = Grain::messages;
  settings.jobs.resize(1);
  return settings;
}

/// The settings with one policy for every kind of collective.
inline Settings with_policy(Settings settings, const KindPolicy& policy) {
  settings.cluster.collectives.kinds.fill(policy);
  return settings;
}

/// Group 0 is all ranks; `groups` follow. `build(builder, rank)` adds each rank's nodes.
Workload workload_of(std::uint32_t ranks, const std::vector<std::vector<Rank>>& groups,
                     const auto& build) {
  Workload workload{"test"};
  add_group_of_all(workload, ranks);
  for (const auto& group : groups) {
    workload.groups.push_back({std::to_string(workload.groups.size()), group});
  }
  for (Rank rank = 0; rank < ranks; ++rank) {
    ProgramBuilder builder;
    build(builder, rank);
    builder.add_rank_to(workload);
  }
  return workload;
}

inline Workload lone_collective(CollectiveKind kind, Bytes size, std::uint32_t ranks) {
  return workload_of(ranks, {},
                     [&](ProgramBuilder& rank, Rank) { rank.collective("it", kind, size, 0); });
}

inline Result run(const Settings& settings, const Workload& workload, const Details& details = {}) {
  return simulate(settings, std::span{&workload, 1}, details);
}

inline double time_ns(const Settings& settings, const Workload& workload) {
  return to_nanoseconds(run(settings, workload).jobs[0].time());
}

inline std::uint32_t npus_of(const Settings& settings) {
  std::uint32_t npus = 1;
  for (const DimensionSpec& spec : settings.cluster.network.dimensions) npus *= spec.size;
  return npus;
}

inline double time_ns(const Settings& settings, CollectiveKind kind, Bytes size) {
  return time_ns(settings, lone_collective(kind, size, npus_of(settings)));
}

}  // namespace astra::testing
