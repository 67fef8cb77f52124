#pragma once

#include "collectives/nccl/communicator.hpp"
#include "collectives/schedule.hpp"

// NCCL's way of using every NIC, without its overheads: `auto` borrows it.

namespace astra::collectives::nccl {

/// Adds a lane to a schedule that has `lanes` side by side, each in a queue of its own.
void add_lane(Schedule& schedule, PatternUse pattern, Places order, std::uint32_t lanes);

/// The schedule in which every channel takes its share one way round its own ring.
[[nodiscard]] Schedule channel_rings(CollectiveKind kind, Bytes size, std::uint32_t root,
                                     const Communicator& group, std::uint32_t segments);

}  // namespace astra::collectives::nccl
