#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

namespace astra {

/// A process of a job, numbered from 0. A placement puts it on an NPU.
using Rank = std::uint32_t;

/// An accelerator of the cluster, numbered from 0.
enum class NpuId : std::uint32_t {};

/// An index that names nothing.
constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();

/// The number behind an id or an enumerator, to index a vector with.
template <typename Id>
  requires std::is_enum_v<Id>
[[nodiscard]] constexpr auto index_of(Id id) {
  return static_cast<std::underlying_type_t<Id>>(id);
}

/// A container's size, which is also the index of its next element. Stated limits keep it in range.
[[nodiscard]] constexpr std::uint32_t size32(const auto& container) {
  return static_cast<std::uint32_t>(container.size());
}

}  // namespace astra
