#pragma once

#include <span>
#include <vector>

#include "astra_core/parallel.hpp"
#include "simulation/result.hpp"

namespace astra::collectives::synthesis {
struct ChunkSchedule;
}

namespace astra::simulation {

/// The isolated time of a collective of one size, as a row of nccl-tests gives it.
struct CollectiveTiming {
  Bytes size;
  Time time{};
  double sent_bytes = 0;           ///< The payload, over all members.
  double algorithm_bandwidth = 0;  ///< Size over time, in bytes a second.
  /// The algorithm bandwidth, times nccl-tests' factor for the kind.
  double bus_bandwidth = 0;
  Time bound{};  ///< The `injection_bound`, or zero if there is none.
  CollectiveUse use;
  std::vector<AxisUse> axes;
  std::shared_ptr<const backends::NetworkCounters> counters;  ///< Null unless the backend counts.
};

struct CollectiveTimings {
  std::vector<CollectiveTiming> rows;
  std::uint32_t members = 0;
  Grain grain{};
  Warnings warnings;
};

/// The NPUs of a collective: `npus`, or if that is empty, those of the settings' first job. Refuses
/// fewer than two, one that is named twice, and one that does not exist.
[[nodiscard]] std::vector<NpuId> collective_members(const Settings& settings,
                                                    const topologies::Topology& topology,
                                                    std::span<const NpuId> npus);

/// A lower bound on any algorithm: the bytes that must leave the NPUs, over the full bandwidth of
/// all their links. The root is the first NPU.
[[nodiscard]] Time injection_bound(const topologies::Topology& topology, CollectiveKind kind,
                                   Bytes size, std::span<const NpuId> npus);

/// Times one collective alone on `collective_members`, at each size. A `chunk_schedule` takes the
/// place of the settings' algorithm.
[[nodiscard]] CollectiveTimings time_collective(
    const Settings& settings, CollectiveKind kind, std::span<const Bytes> sizes,
    std::span<const NpuId> npus,
    const collectives::synthesis::ChunkSchedule* chunk_schedule = nullptr,
    const OnProgress& progress = no_progress);

/// Simulates one such collective, and explains it as `details` asks. The timeline shows each
/// message.
[[nodiscard]] Result explain_collective(const Settings& settings, CollectiveKind kind, Bytes size,
                                        std::span<const NpuId> npus, Details details);

}  // namespace astra::simulation
