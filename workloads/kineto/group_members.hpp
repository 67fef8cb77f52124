#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "workloads/kineto/events.hpp"

// Which ranks are in a process group, from the little that a profile says of it.

namespace astra::workloads::kineto {

/// The shape of a group whose ranks rise in equal steps, from one of the first `stride` ranks of a
/// block of `size` x `stride`.
struct Tiling {
  std::uint32_t size = 0;
  std::uint32_t stride = 1;
  [[nodiscard]] std::uint64_t extent() const { return std::uint64_t{size} * stride; }
};

/// The group's shape, or nothing unless groups like it, side by side, make up a job of `ranks`.
[[nodiscard]] std::optional<Tiling> tiling_of(std::span<const Rank> members, std::uint32_t ranks);

/// The members that the profile gives or implies; none if it does not.
[[nodiscard]] std::vector<Rank> members_of(const GroupFacts& group, std::uint32_t job_ranks);

}  // namespace astra::workloads::kineto
