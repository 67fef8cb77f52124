#include "collectives/layout.hpp"

#include <algorithm>
#include <numeric>

namespace astra::collectives {

using topologies::Axis;
using topologies::Topology;

namespace {

std::uint32_t place_on(const Axis& axis, NpuId npu) {
  return index_of(npu) / axis.stride % axis.size;
}

std::vector<std::uint32_t> spanned_axes(const Topology& topology, std::span<const NpuId> npus) {
  std::vector<std::uint32_t> spanned;
  for (std::uint32_t index = 0; index < topology.axes().size(); ++index) {
    const Axis& axis = topology.axes()[index];
    const std::uint32_t first = place_on(axis, npus[0]);
    if (std::ranges::any_of(npus, [&](NpuId npu) { return place_on(axis, npu) != first; })) {
      spanned.push_back(index);
    }
  }
  return spanned;
}

/// For each of `wanted`, its position in `among`.
std::vector<std::uint32_t> positions(std::span<const NpuId> wanted, std::span<const NpuId> among) {
  std::vector<std::uint32_t> found(among.size());
  std::iota(found.begin(), found.end(), 0U);
  if (std::ranges::equal(wanted, among)) return found;
  std::vector<std::uint32_t> sorted = found;
  const auto npu_at = [&](std::uint32_t position) { return among[position]; };
  std::ranges::sort(sorted, {}, npu_at);
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    found[index] = *std::ranges::lower_bound(sorted, wanted[index], {}, npu_at);
  }
  return found;
}

}  // namespace

Layout listed_layout(const Topology& topology, std::span<const NpuId> npus) {
  const std::vector<std::uint32_t> spanned = spanned_axes(topology, npus);
  return {.grid = {{size32(npus)}},
          .axes = {spanned.size() == 1 ? spanned[0] : kNone},
          .npus = {npus.begin(), npus.end()},
          .members = positions(npus, npus)};
}

Layout ring_layout(const Topology& topology, std::span<const NpuId> npus) {
  Layout layout = listed_layout(topology, npus);
  topology.order_ring(layout.npus);
  layout.members = positions(npus, layout.npus);
  return layout;
}

Layout node_ring_layout(const Topology& topology, std::span<const NpuId> npus) {
  Layout layout = ring_layout(topology, npus);
  // Only the ring through a graph leaves a node and comes back to it.
  if (const Axis& outer = topology.axes().back(); outer.dimension > 0 || outer.within_node)
    return layout;
  std::ranges::sort(layout.npus);
  layout.members = positions(npus, layout.npus);
  return layout;
}

Layout hierarchical_layout(const Topology& topology, std::span<const NpuId> npus) {
  Layout layout{.axes = spanned_axes(topology, npus), .npus = {std::ranges::min(npus)}};
  const std::uint32_t corner = index_of(layout.npus[0]);
  for (const std::uint32_t index : layout.axes) {
    // The line through the corner, on which every place that the group takes on this axis lies.
    const Axis& axis = topology.axes()[index];
    const std::uint32_t origin = corner - (place_on(axis, NpuId{corner}) * axis.stride);
    std::vector<NpuId> line;
    line.reserve(npus.size());
    for (const NpuId npu : npus)
      line.push_back(NpuId{origin + (place_on(axis, npu) * axis.stride)});
    if (!std::ranges::is_sorted(line)) std::ranges::sort(line);
    line.erase(std::unique(line.begin(), line.end()), line.end());
    if (line.size() * layout.npus.size() > npus.size()) return ring_layout(topology, npus);
    topology.order_ring(line);

    std::vector<NpuId> grown;
    grown.reserve(line.size() * layout.npus.size());
    for (const NpuId step : line) {
      for (const NpuId npu : layout.npus) {
        grown.push_back(NpuId{index_of(npu) + index_of(step) - corner});
      }
    }
    layout.npus = std::move(grown);
    layout.grid.sides.push_back(size32(line));
  }
  layout.members = positions(npus, layout.npus);
  return layout;
}

std::vector<std::uint32_t> shape_of(const Topology& topology, const Layout& layout) {
  std::vector<std::uint32_t> shape(layout.npus.size());
  std::vector<std::uint32_t> axes(topology.axes().size());
  std::iota(axes.begin(), axes.end(), 0U);
  if (topology.is_uniform()) axes = spanned_axes(topology, layout.npus);
  for (const std::uint32_t index : axes) {
    const Axis& axis = topology.axes()[index];
    for (std::size_t member = 0; member < shape.size(); ++member) {
      shape[member] += place_on(axis, layout.npus[member]) * axis.stride;
    }
  }
  shape.insert(shape.end(), layout.grid.sides.begin(), layout.grid.sides.end());
  shape.push_back(size32(layout.grid.sides));
  return shape;
}

}  // namespace astra::collectives
