#include "topologies/axes.hpp"

#include <algorithm>
#include <string>
#include <string_view>

#include <fmt/core.h>

namespace astra::topologies {

void add_axes(const DimensionSpec& dimension, std::uint32_t index, std::uint32_t stride,
              std::vector<Axis>& axes) {
  if (dimension.shape == Shape::dragonfly || dimension.sides.size() < 2) {
    axes.push_back(
        {.name = dimension.name, .size = dimension.size, .stride = stride, .dimension = index});
    return;
  }
  constexpr std::string_view kLetters = "xyz";
  for (std::size_t side = 0; side < dimension.sides.size(); ++side) {
    const std::string name = dimension.sides.size() <= kLetters.size()
                                 ? fmt::format("{}.{}", dimension.name, kLetters[side])
                                 : fmt::format("{}.{}", dimension.name, side);
    axes.push_back({.name = name,
                    .size = dimension.sides[side],
                    .stride = stride,
                    .dimension = index,
                    .logical = dimension.shape == Shape::graph});
    stride *= dimension.sides[side];
  }
}

void mark_reducing(const DimensionSpec& dimension, const Wiring& wiring, std::span<Axis> axes) {
  for (Axis& axis : axes) {
    axis.reduces = dimension.shape != Shape::graph;
    axis.tiered = dimension.shape != Shape::switched;
  }
  if (dimension.shape != Shape::graph) return;
  std::vector<bool> is_barred(axes.size());
  for (std::uint64_t link = 0; link < wiring.link_count(); ++link) {
    const Wire wire = wiring.wire(link).value();
    const auto forwards = [&](std::uint32_t end) {
      return end >= dimension.size && !wiring.may_reduce(end - dimension.size);
    };
    const std::uint32_t axis = wire.link.axis;
    is_barred[axis] = is_barred[axis] || std::max(wire.src, wire.dst) < dimension.size ||
                      forwards(wire.src) || forwards(wire.dst);
    axes[axis].reduces = !is_barred[axis];
  }
}

void mark_within_node(std::span<Axis> axes, std::size_t dimensions) {
  for (Axis& axis : axes) {
    const bool is_outer_side = axis.logical && dimensions == 1 && &axis != axes.data();
    axis.within_node = axis.dimension == 0 && !is_outer_side;
  }
}

}  // namespace astra::topologies
