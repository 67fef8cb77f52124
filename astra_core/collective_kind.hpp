#pragma once

#include <array>
#include <cstdint>

#include "astra_core/names.hpp"

namespace astra {

/// A collective's size is always its whole buffer on one rank, as nccl-tests counts it: the result
/// of an all-gather or gather, the input of the others. Readers convert from their format's
/// meaning.
enum class CollectiveKind : std::uint8_t {
  all_reduce,
  all_gather,
  reduce_scatter,
  all_to_all,
  broadcast,
  reduce,
  gather,
  scatter,
  barrier,
};

constexpr auto kCollectiveKinds = std::to_array<Named<CollectiveKind>>({
    {"all-reduce", CollectiveKind::all_reduce},
    {"all-gather", CollectiveKind::all_gather},
    {"reduce-scatter", CollectiveKind::reduce_scatter},
    {"all-to-all", CollectiveKind::all_to_all},
    {"broadcast", CollectiveKind::broadcast},
    {"reduce", CollectiveKind::reduce},
    {"gather", CollectiveKind::gather},
    {"scatter", CollectiveKind::scatter},
    {"barrier", CollectiveKind::barrier},
});

[[nodiscard]] constexpr bool has_root(CollectiveKind kind) {
  return kind == CollectiveKind::broadcast || kind == CollectiveKind::reduce ||
         kind == CollectiveKind::gather || kind == CollectiveKind::scatter;
}

/// nccl-tests' factor from algorithm bandwidth to bus bandwidth.
[[nodiscard]] constexpr double bus_factor(CollectiveKind kind, double members) {
  if (kind == CollectiveKind::broadcast || kind == CollectiveKind::reduce) return 1;
  return (kind == CollectiveKind::all_reduce ? 2 : 1) * (members - 1) / members;
}

}  // namespace astra
