#pragma once

#include <span>
#include <vector>

#include "astra_core/engine/execution_graph.hpp"
#include "simulation/cost/link_load.hpp"
#include "simulation/result.hpp"
#include "workloads/workload.hpp"

namespace astra::collectives::synthesis {
struct ChunkSchedule;
}

namespace astra::simulation {

struct PlacedJob {
  const Job* job = nullptr;
  const workloads::Workload* workload = nullptr;
  std::vector<NpuId> npus;  ///< By rank.
  const collectives::synthesis::ChunkSchedule* chunk_schedule =
      nullptr;  ///< If given, all its collectives run this.
};

/// What is to be played, and what is known of it without playing.
struct Lowered {
  ExecutionGraph graph;  ///< Its ranks are those of the jobs, one job after another.
  std::vector<topologies::LinkId>
      links;                  ///< By resource. Host links and storage follow, and are not listed.
  std::vector<double> bytes;  ///< By footprint: what its transfers carry, for each unit of weight.
  std::vector<Payload> payload;  ///< By footprint: the same without overheads.
  double sent_bytes = 0;         ///< The payload that all ranks send.
  double transfers = 0;
  std::vector<double> schedule_transfers;  ///< In one run of each plan.
  std::vector<std::vector<double>>
      route_bytes;  ///< By plan and route: the same, for one run of it.
  std::vector<CollectiveUse> collectives;
  std::vector<std::uint32_t> use_of;  ///< By collective: its entry above; none for a group of one.
};

/// The queueing backend knows only messages.
[[nodiscard]] Grain played_grain(const Settings& settings);

[[nodiscard]] Lowered lower(const Settings& settings, const topologies::Topology& topology,
                            std::span<const PlacedJob> jobs, Warnings& warnings);

}  // namespace astra::simulation
