#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "workloads/workload.hpp"

// What can be said of a workload without simulating it.

namespace astra::workloads {

constexpr auto kOpKinds = std::to_array<Named<OpKind>>({
    {"compute", OpKind::compute},
    {"host", OpKind::host},
    {"collective", OpKind::collective},
    {"send", OpKind::send},
    {"receive", OpKind::receive},
    {"load", OpKind::load},
    {"store", OpKind::store},
    {"wait", OpKind::wait},
    {"transfer", OpKind::transfer},
    {"copy", OpKind::copy},
});

/// The collectives of one kind on one group. Each counts once, not once for each member.
struct CollectiveTally {
  std::uint32_t group = 0;  ///< In `Workload::groups`.
  CollectiveKind kind = CollectiveKind::all_reduce;
  std::int64_t count = 0;
  Bytes size;  ///< The sum of the collectives' sizes.
};

/// Counts of a workload's ranks, operations and bytes.
struct Census {
  std::uint32_t ranks = 0;
  std::uint32_t programs = 0;  ///< Distinct programs.
  /// The operations of all ranks, indexed by `OpKind`.
  std::array<std::int64_t, kOpKinds.size()> ops{};
  Bytes sent;                                ///< The bytes of all sends.
  std::vector<CollectiveTally> collectives;  ///< By group, then by kind.
};

[[nodiscard]] Census take_census(const Workload& workload);

/// Plays the workload without time, and without any limit on what runs at once. If a send or a
/// receive has no partner, if the members of a collective disagree or one skips it, or if ranks
/// wait for each other, it throws an InputError that says which rank waits in which operation, and
/// for whom.
void check_matching(const Workload& workload);

}  // namespace astra::workloads
