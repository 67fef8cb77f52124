#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "collectives/schedule.hpp"
#include "topologies/topology.hpp"

namespace astra::collectives {

/// A group's members, arranged as the grid that its collectives run on.
struct Layout {
  Grid grid;
  std::vector<std::uint32_t> axes;     ///< The network axis of each side; `kNone` for a mixture.
  std::vector<NpuId> npus;             ///< The NPU of each member of the grid.
  std::vector<std::uint32_t> members;  ///< The member of the grid that each group rank is.
};

/// A layout of one side, in the order given. There are at least two NPUs, all different.
[[nodiscard]] Layout listed_layout(const topologies::Topology& topology,
                                   std::span<const NpuId> npus);

/// A layout of one side, in the order that suits a ring.
[[nodiscard]] Layout ring_layout(const topologies::Topology& topology, std::span<const NpuId> npus);

/// A ring layout with the NPUs of each node together, as NCCL's rings have them.
[[nodiscard]] Layout node_ring_layout(const topologies::Topology& topology,
                                      std::span<const NpuId> npus);

/// A layout with a side for each axis that the group spans, if it fills a grid of those axes; else
/// a ring layout.
[[nodiscard]] Layout hierarchical_layout(const topologies::Topology& topology,
                                         std::span<const NpuId> npus);

/// A key that is equal for layouts that have the same links. On a uniform network, those are the
/// layouts that differ only in their place on the axes that they do not span.
[[nodiscard]] std::vector<std::uint32_t> shape_of(const topologies::Topology& topology,
                                                  const Layout& layout);

}  // namespace astra::collectives
