#pragma once

#include <optional>
#include <span>
#include <vector>

#include "astra_core/engine/execution_graph.hpp"
#include "simulation/cost/link_load.hpp"
#include "simulation/lowering/shifts.hpp"
#include "simulation/lowering/slice.hpp"
#include "simulation/result.hpp"
#include "workloads/workload.hpp"

namespace astra::collectives::synthesis {
struct ChunkSchedule;
}

namespace astra::simulation {

/// A job with its workload, and an NPU for each of its ranks.
struct PlacedJob {
  const Job* job = nullptr;
  const workloads::Workload* workload = nullptr;
  std::vector<NpuId> npus;  ///< By rank.
  /// If given, all the job's collectives run this schedule.
  const collectives::synthesis::ChunkSchedule* chunk_schedule = nullptr;
};

/// Jobs as the engine will play them, and the traffic that is known without playing.
struct Lowered {
  ExecutionGraph graph;  ///< Its ranks are those of the jobs, one job after another.
  /// The link of each resource. Host links and storage follow the links, and are not listed.
  std::vector<topologies::LinkId> links;
  std::vector<double> bytes;  ///< By footprint: what its transfers carry, for each unit of weight.
  std::vector<Payload> payload;  ///< By footprint: the same without overheads.
  double sent_bytes = 0;         ///< The payload that all ranks send.
  double transfers = 0;
  std::vector<double> schedule_transfers;  ///< By schedule: the transfers of one run of it.
  /// By schedule and route: what one run's transfers carry, for each unit of weight.
  std::vector<std::vector<double>> route_bytes;
  std::vector<CollectiveUse> collectives;
  std::vector<std::uint32_t> use_of;  ///< By collective: its entry above; none for a group of one.
  /// Set if the graph holds only a slice of its job. The totals above are still of the whole job:
  /// a footprint's bytes then include those of its copies in the other slices.
  std::optional<Slice> slice;
};

/// The granularity at which a run is played. The queueing backend knows only messages.
[[nodiscard]] Grain played_grain(const Settings& settings);

/// Chooses how the jobs' collectives run, routes them and the sends, and makes one graph of it all.
///
/// With `shifts`, which are those of the only job, the graph holds one slice of that job. A shift
/// under which some collective turns out not to repeat is dropped, so the graph may yet be whole.
[[nodiscard]] Lowered lower(const Settings& settings, const topologies::Topology& topology,
                            std::span<const PlacedJob> jobs, Warnings& warnings,
                            std::vector<Shift> shifts = {});

/// Gives the ranks of the lowered jobs these speeds, which are by NPU.
void set_speeds(Lowered& lowered, std::span<const PlacedJob> jobs, std::span<const double> speeds);

}  // namespace astra::simulation
