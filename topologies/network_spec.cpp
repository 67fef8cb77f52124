#include "topologies/network_spec.hpp"

#include <algorithm>
#include <bit>

#include <fmt/core.h>

#include "astra_core/limits.hpp"
#include "topologies/shapes/shapes.hpp"

namespace astra::topologies {
namespace {

std::string counted(std::int64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", format_count(count), count == 1 ? one : many);
}

std::string describe_shape(const DimensionSpec& dimension) {
  const std::string_view shape = name_of(dimension.shape, kShapes);
  const auto& sides = dimension.sides;
  if (dimension.shape == Shape::dragonfly) {
    return fmt::format("dragonfly of {} ({} per router, {} routers per group, {} groups)",
                       format_count(dimension.size), sides[0], sides[1], format_count(sides[2]));
  }
  std::string size = sides.empty() ? format_count(dimension.size) : "";
  for (const std::uint32_t side : sides) size += fmt::format("{}{}", size.empty() ? "" : "x", side);
  std::string text = fmt::format("{} of {}", shape, size);
  if (has_tiers(dimension.shape)) {
    text += fmt::format(", {}-port switches", dimension.radix);
    if (dimension.tiers > 0) text += " in " + counted(dimension.tiers, "tier", "tiers");
    if (dimension.pod_size > 0) text += ", pods of " + format_count(dimension.pod_size);
  }
  if (dimension.shape == Shape::rail_optimized) text += dimension.pxn ? ", PXN" : ", no PXN";
  if (can_reduce(dimension.shape) && dimension.in_network_reduction) {
    text += " with in-network reduction";
  }
  return text;
}

std::string describe_graph_links(const LinkGraph& graph) {
  std::string counts = counted(size32(graph.switches), "switch", "switches") + ", " +
                       counted(size32(graph.edges), "one-way link", "one-way links");
  if (graph.edges.empty()) return counts;
  const auto range = [&](auto member, const auto& format) {
    const auto [least, most] = std::ranges::minmax(graph.edges, {}, member);
    return least.*member == most.*member ? format(least.*member)
                                         : format(least.*member) + " to " + format(most.*member);
  };
  return fmt::format("{} of {} and {}", counts,
                     range(&LinkGraph::Edge::bandwidth, format_bandwidth),
                     range(&LinkGraph::Edge::latency, format_time));
}

std::string describe_links(const DimensionSpec& dimension) {
  if (dimension.shape == Shape::graph) return describe_graph_links(*dimension.graph);
  constexpr std::array kOwners{"NPU", "link", "group"};
  std::string text;
  if (dimension.oversubscription != 1) {
    text = fmt::format("{}:1 oversubscribed, ", dimension.oversubscription);
  }
  for (std::size_t above = 0; above < dimension.upper_oversubscription.size(); ++above) {
    const double ratio = dimension.upper_oversubscription[above];
    if (ratio == 1) continue;
    text += above == 0 ? fmt::format("{}:1 between pods, ", ratio)
                       : fmt::format("{}:1 above tier {}, ", ratio, above + 2);
  }
  return text +
         fmt::format("{} per {} each way, {} per link", format_bandwidth(dimension.bandwidth),
                     kOwners[index_of(dimension.bandwidth_of)], format_time(dimension.latency));
}

}  // namespace

bool is_oversubscribed(const DimensionSpec& dimension) {
  return dimension.oversubscription != 1 ||
         std::ranges::any_of(dimension.upper_oversubscription,
                             [](double ratio) { return ratio != 1; });
}

std::string describe(const DimensionSpec& dimension) {
  const DimensionSpec settled = settle(dimension);
  return describe_shape(settled) + ", " + describe_links(settled);
}

std::vector<std::uint32_t> resized_sides(const DimensionSpec& dimension, std::uint32_t size) {
  if (dimension.sides.empty()) return {};
  std::vector<std::uint32_t> sides =
      even_sides(size, std::min<std::size_t>(dimension.sides.size(), std::bit_width(size)));
  std::erase(sides, 1U);
  return sides;
}

void resize_network(NetworkSpec& spec, std::uint32_t npus) {
  if (spec.dimensions.empty()) return;
  // A network that is too large is refused when it is built.
  std::uint32_t size = std::clamp(npus, 1U, kMaxNpus + 1);
  const auto join = [&](std::uint32_t members) { size = ((size - 1) / std::max(members, 1U)) + 1; };
  for (const DimensionSpec& inner : std::span{spec.dimensions}.first(spec.dimensions.size() - 1)) {
    join(inner.size);
  }
  DimensionSpec& outer = spec.dimensions.back();
  if (size == outer.size) return;
  if (outer.shape == Shape::graph) {
    if (size < outer.size) return;
    throw InputError{outer.where,
                     fmt::format("the graph of {} cannot grow to hold {} NPUs",
                                 format_count(outer.size), format_count(npus)),
                     "ask for fewer NPUs, or put a dimension above the graph in a cluster file"};
  }
  if (outer.shape == Shape::hypercube) size = std::bit_ceil(size);
  if (outer.shape == Shape::dragonfly && outer.sides.size() == 3) {
    join(outer.sides[0]);
    join(outer.sides[1]);
    outer.sides[2] = size;
    size *= outer.sides[0] * outer.sides[1];
  } else {
    outer.sides = resized_sides(outer, size);
  }
  outer.size = size;
}

}  // namespace astra::topologies
