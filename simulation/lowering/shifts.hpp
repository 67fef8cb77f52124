#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "topologies/topology.hpp"
#include "workloads/workload.hpp"

// The symmetries of a placed job that can be found before anything is routed.

namespace astra::simulation {

/// A digit of the NPUs' numbers whose shift maps the network onto itself, and the job too. Each
/// rank goes to one with the same program, and its peers and groups go to that rank's. A group
/// either has one value of the digit, or is mapped onto itself. Peers have the same value.
struct Shift {
  topologies::Digit digit;
  Rank step = 0;  ///< From a rank to the one whose NPU has the next value of the digit.
};

/// Offers `accept` the digits along which the topology repeats: from the lowest stride up, and for
/// each stride the largest radix first. A digit that overlaps an accepted one is not offered.
void offer_digits(const topologies::Topology& topology,
                  const std::function<bool(topologies::Digit)>& accept);

/// Finds shifts whose digits do not overlap, for a workload whose ranks lie on `npus`. Rank 0 has
/// the value zero in each. The time is about that of one look at each rank's groups and peers.
[[nodiscard]] std::vector<Shift> find_shifts(const topologies::Topology& topology,
                                             const workloads::Workload& workload,
                                             std::span<const NpuId> npus);

/// Those of the shifts that map a group onto itself. `npus` are by rank.
[[nodiscard]] std::vector<Shift> shifts_within(std::span<const Shift> shifts,
                                               const workloads::Group& group,
                                               std::span<const NpuId> npus);

/// The size of a rank's orbit: how many ranks the shifts carry it to, itself included.
[[nodiscard]] std::uint32_t orbit_size(std::span<const Shift> shifts);

}  // namespace astra::simulation
