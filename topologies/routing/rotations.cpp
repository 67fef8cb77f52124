#include "topologies/routing/rotations.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <tuple>
#include <utility>

#include <boost/pending/disjoint_sets.hpp>
#include <boost/property_map/vector_property_map.hpp>

#include "astra_core/hash.hpp"

namespace astra {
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

  /// The image of each arc; empty if the map is no symmetry. A switch goes to the one that is above
  /// the images of its endpoints, and switches above the same endpoints keep their order.
  [[nodiscard]] Map map_arcs(Map vertices) const {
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

using OrbitMap = boost::vector_property_map<std::size_t>;
using OrbitSets = boost::disjoint_sets<OrbitMap, OrbitMap>;

OrbitSets single_orbits(std::size_t count) {
  OrbitSets sets{OrbitMap{}, OrbitMap{}};
  for (std::size_t index = 0; index < count; ++index) sets.make_set(index);
  return sets;
}

std::vector<std::uint32_t> representatives(OrbitSets& sets, std::size_t count) {
  std::vector<std::uint32_t> numbers(count);
  for (std::size_t index = 0; index < count; ++index) {
    numbers[index] = static_cast<std::uint32_t>(sets.find_set(index));
  }
  return numbers;
}

}  // namespace

GraphOrbits orbits_under_rotations(const ArcGraph& graph, std::span<const std::uint32_t> members) {
  const std::uint32_t count = size32(members);
  const SymmetryTest test{graph};
  OrbitSets like_members = single_orbits(count);
  OrbitSets like_arcs = single_orbits(graph.arcs().size());
  const auto try_rotation = [&](std::uint32_t stride, std::uint32_t block) {
    const auto next = [&](std::size_t place) {
      return place - (place % block) + ((place + stride) % block);
    };
    SymmetryTest::Map vertices = test.identity();
    for (std::size_t place = 0; place < count; ++place) {
      vertices[members[place]] = members[next(place)];
    }
    const SymmetryTest::Map images = test.map_arcs(std::move(vertices));
    if (images.empty()) return false;
    for (std::size_t place = 0; place < count; ++place) like_members.union_set(place, next(place));
    for (std::size_t arc = 0; arc < images.size(); ++arc) {
      like_arcs.union_set(arc, std::size_t{images[arc]});
    }
    return true;
  };
  // Each block that turns is the stride of the next.
  for (std::uint32_t stride = 1; stride < count;) {
    std::uint32_t block = count % stride == 0 ? count : stride;
    while (block > stride && (count % block != 0 || !try_rotation(stride, block))) block -= stride;
    stride = block > stride ? block : stride + 1;
  }
  return {representatives(like_members, count), representatives(like_arcs, graph.arcs().size())};
}

}  // namespace astra
