#include "topologies/routing/rotations.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <tuple>
#include <utility>

#include "astra_core/hash.hpp"

namespace astra::topologies {
namespace {

/// Extends a map of the endpoints to the switches and the arcs.
class SymmetryTest {
 public:
  using Map = std::vector<std::uint32_t>;

  explicit SymmetryTest(const ArcGraph& graph)
      : graph_{graph}, heights_(graph.vertex_count(), kNone), upward_(graph.endpoints()) {
    std::iota(upward_.begin(), upward_.end(), 0U);
    std::fill_n(heights_.begin(), graph.endpoints(), 0);
    for (std::size_t index = 0; index < upward_.size(); ++index) {
      for (const auto [next, arc] : graph.successors(upward_[index])) {
        if (heights_[next] != kNone) continue;
        heights_[next] = heights_[upward_[index]] + 1;
        upward_.push_back(next);
      }
    }
    switches_ = signed_switches(identity());
    arcs_ = sorted_arcs(identity());
  }

  [[nodiscard]] Map identity() const {
    Map vertices(graph_.vertex_count());
    std::iota(vertices.begin(), vertices.end(), 0U);
    return vertices;
  }

  /// Fills in the switches, and gives the image of each arc; empty if the map is no symmetry. A
  /// switch goes to the one that is above the images of its endpoints, and switches above the same
  /// endpoints keep their order.
  [[nodiscard]] Map map_arcs(Map& vertices) const {
    const auto switches = signed_switches(vertices);
    for (std::size_t index = 0; index < switches.size(); ++index) {
      if (switches[index].first != switches_[index].first) return {};
      vertices[switches[index].second] = switches_[index].second;
    }
    const auto arcs = sorted_arcs(vertices);
    Map images(arcs.size());
    for (std::size_t index = 0; index < arcs.size(); ++index) {
      if (arcs[index].first != arcs_[index].first) return {};
      images[arcs[index].second] = arcs_[index].second;
    }
    return images;
  }

 private:
  using ArcKey = std::tuple<std::uint32_t, std::uint32_t, double, Time, bool>;

  /// Each switch with a hash of what lies below it, in order.
  [[nodiscard]] std::vector<std::pair<std::uint64_t, std::uint32_t>> signed_switches(
      const Map& vertices) const {
    std::vector<std::uint64_t> hashes(vertices.begin(), vertices.end());
    std::vector<std::pair<std::uint64_t, std::uint32_t>> switches;
    for (const std::uint32_t vertex : std::span{upward_}.subspan(graph_.endpoints())) {
      hashes[vertex] = 0;
      for (const auto [below, arc] : graph_.predecessors(vertex)) {
        if (heights_[below] >= heights_[vertex]) continue;
        hashes[vertex] +=
            mix(mix(0, hashes[below]), std::bit_cast<std::uint64_t>(graph_.arcs()[arc].capacity));
      }
      switches.emplace_back(hashes[vertex], vertex);
    }
    std::ranges::sort(switches);
    return switches;
  }

  [[nodiscard]] std::vector<std::pair<ArcKey, std::uint32_t>> sorted_arcs(
      const Map& vertices) const {
    std::vector<std::pair<ArcKey, std::uint32_t>> arcs;
    arcs.reserve(graph_.arcs().size());
    for (const ArcGraph::Arc& arc : graph_.arcs()) {
      arcs.emplace_back(
          ArcKey{vertices[arc.src], vertices[arc.dst], arc.capacity, arc.latency, arc.is_scale_up},
          size32(arcs));
    }
    std::ranges::sort(arcs);
    return arcs;
  }

  const ArcGraph& graph_;
  std::vector<std::uint32_t> heights_;  ///< By vertex: the links from the nearest endpoint.
  std::vector<std::uint32_t> upward_;   ///< The vertices by height.
  std::vector<std::pair<std::uint64_t, std::uint32_t>> switches_;
  std::vector<std::pair<ArcKey, std::uint32_t>> arcs_;
};

}  // namespace

std::vector<GraphSymmetry> find_rotations(const ArcGraph& graph) {
  const std::uint32_t count = graph.endpoints();
  const SymmetryTest test{graph};
  std::vector<GraphSymmetry> found;
  const auto try_rotation = [&](std::uint32_t stride, std::uint32_t block) {
    GraphSymmetry rotation{test.identity()};
    for (std::uint32_t vertex = 0; vertex < count; ++vertex) {
      rotation.vertices[vertex] = vertex - (vertex % block) + ((vertex + stride) % block);
    }
    rotation.arcs = test.map_arcs(rotation.vertices);
    if (rotation.arcs.empty()) return false;
    found.push_back(std::move(rotation));
    return true;
  };
  // Each block that turns is the stride of the next. A graph with no symmetry would try them all.
  constexpr std::uint32_t kMostTries = 128;
  std::uint32_t tries = 0;
  for (std::uint32_t stride = 1; stride < count; ++stride) {
    for (std::uint32_t block = 2 * stride; block <= count && count % stride == 0; block += stride) {
      if (count % block != 0) continue;
      if (++tries > kMostTries) return found;
      if (try_rotation(stride, block)) stride = block;
    }
  }
  return found;
}

void trace_orbit(std::uint32_t first, std::span<const std::span<const std::uint32_t>> maps,
                 std::vector<bool>& seen, std::vector<std::uint32_t>& orbit) {
  orbit.assign(1, first);
  seen[first] = true;
  for (std::size_t index = 0; index < orbit.size(); ++index) {
    for (const std::span<const std::uint32_t> map : maps) {
      const std::uint32_t image = map[orbit[index]];
      if (!seen[image]) orbit.push_back(image);
      seen[image] = true;
    }
  }
}

}  // namespace astra::topologies
