#pragma once

#include <span>

#include "collectives/synthesis/search/bounds.hpp"
#include "topologies/network_spec.hpp"

namespace astra::synthesis {

/// A time that no algorithm can beat on the network's real links, however it cuts the buffer: the
/// bytes that must leave some of the members, over the most that can flow from them to the others.
/// It tries single members, those that the faster links join, and the first half. A root is the
/// first of `npus`. The time is zero for a network with a shared uplink.
[[nodiscard]] Bound cut_bound(const NetworkSpec& network, CollectiveKind kind, Bytes size,
                              std::span<const NpuId> npus);

}  // namespace astra::synthesis
