#pragma once

#include <span>
#include <vector>

#include "astra_core/parallel.hpp"
#include "simulation/result.hpp"

namespace astra::collectives::synthesis {
struct ChunkSchedule;
}

namespace astra::simulation {

struct CollectiveTiming {
  Bytes size;
  Time time{};
  double sent_bytes = 0;           ///< The payload, over all members.
  double algorithm_bandwidth = 0;  ///< Size over time, in bytes a second.
  double bus_bandwidth = 0;        ///< That, times nccl-tests' factor for the kind.
  Time bound{};  ///< No algorithm can be faster, given the members' bandwidth; zero if unknown.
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

/// `npus`, or if there are none, those that the settings' first job is placed on. Refuses a group
/// that is too small, or that names an NPU twice or one that is not there.
[[nodiscard]] std::vector<NpuId> collective_members(const Settings& settings,
                                                    const topologies::Topology& topology,
                                                    std::span<const NpuId> npus);

/// The time that the bytes which must leave the members take on all the links that they have. A
/// root is the first of them.
[[nodiscard]] Time injection_bound(const topologies::Topology& topology, CollectiveKind kind,
                                   Bytes size, std::span<const NpuId> npus);

/// Times one collective alone among those members, at each size. A `script` takes the place of the
/// settings' algorithm.
[[nodiscard]] CollectiveTimings time_collective(
    const Settings& settings, CollectiveKind kind, std::span<const Bytes> sizes,
    std::span<const NpuId> npus,
    const collectives::synthesis::ChunkSchedule* chunk_schedule = nullptr,
    const OnProgress& progress = no_progress);

/// The run of one such collective, with `details.links` if asked. Its timeline has each message.
[[nodiscard]] Result explain_collective(const Settings& settings, CollectiveKind kind, Bytes size,
                                        std::span<const NpuId> npus, Details details);

}  // namespace astra::simulation
