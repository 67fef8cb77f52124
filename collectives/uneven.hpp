#pragma once

#include <cstdint>
#include <span>

#include "collectives/schedule.hpp"
#include "workloads/splits.hpp"

namespace astra::collectives {

/// An all-to-all in which each member sends each other its own amount, directly and all at once, as
/// NCCL runs one. `size` is what the member that sends most is to send, and scales the others.
/// `members` gives the member of the schedule for each place in `splits`.
[[nodiscard]] Schedule uneven_all_to_all(const workloads::Splits& splits, Bytes size,
                                         std::span<const std::uint32_t> members);

}  // namespace astra::collectives
