#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <rapidcheck.h>

#include "tests/support/refusal.hpp"
#include "tests/topologies/networks.hpp"

// Random networks of every shape, and their faults.

namespace astra::testing {

using namespace topologies;

inline std::uint32_t draw(std::uint32_t least, std::uint32_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

inline LinkGraph random_graph(std::uint32_t npus) {
  LinkGraph graph{npus, {"s0", "s1"}};
  const std::uint32_t vertices = npus + 2;
  const auto rate = [] { return draw(0, 2) == 0 ? 50_GBps : 100_GBps; };
  for (std::uint32_t vertex = 1; vertex < vertices; ++vertex) {
    add_cable(graph, vertex, draw(0, vertex - 1), rate());
  }
  for (std::uint32_t extra = draw(0, npus); extra > 0; --extra) {
    const std::uint32_t src = draw(0, vertices - 1);
    graph.edges.push_back({src, (src + draw(1, vertices - 1)) % vertices, rate(), 1us});
  }
  return graph;
}

inline DimensionSpec random_fabric(Shape shape, std::uint32_t most) {
  DimensionSpec spec = fabric(shape, draw(2, most), draw(4, 8));
  spec.oversubscription = 1 + (0.5 * draw(0, 2));
  return spec;
}

/// One of the shapes that always take a shortest path, and still do when stacked.
inline DimensionSpec random_line_shape(const std::string& name, std::uint32_t most) {
  const std::uint32_t kind = draw(0, 6);
  if (kind < 3) return dimension(name, kShapes[kind].value, draw(1, most));
  if (kind == 3) return dimension(name, Shape::hypercube, 1U << draw(0, most / 3));
  if (kind == 4) return graph_dimension(random_graph(draw(1, most)), name);
  const std::vector sides{draw(1, most / 2), draw(1, 4)};
  return dimension(name, kind == 5 ? Shape::mesh : Shape::torus, sides[0] * sides[1], sides);
}

inline std::vector<DimensionSpec> random_minimal_network() {
  const std::uint32_t kind = draw(0, 3);
  if (kind == 0) return {random_line_shape("a", 12)};
  if (kind == 1) return {random_line_shape("a", 5), random_line_shape("b", 4)};
  if (kind == 2) return {random_fabric(Shape::fat_tree, 40)};
  return {random_line_shape("a", 4), random_fabric(Shape::rail_only, 10)};
}

inline std::vector<DimensionSpec> random_network() {
  const std::uint32_t kind = draw(0, 3);
  if (kind == 0) return random_minimal_network();
  const std::vector sides{draw(1, 2), draw(1, 3), draw(1, 5)};
  if (kind == 1) return {dimension("d", Shape::dragonfly, sides[0] * sides[1] * sides[2], sides)};
  DimensionSpec net = random_fabric(kind == 2 ? Shape::fat_tree : Shape::rail_optimized, 9);
  net.pxn = draw(0, 1) == 1;
  return {random_line_shape("a", 4), net, dimension("top", Shape::ring, draw(1, 2))};
}

/// Every working single link of a network, which ECMP never pools.
class CableList {
 public:
  struct Cable {
    std::string from;
    std::string to;
    Link link;
  };

  explicit CableList(const std::vector<DimensionSpec>& dimensions,
                     const std::vector<LinkFault>& faults = {}) {
    const auto healthy = network(dimensions, {}, Routing::ecmp);
    for (std::uint64_t id = 0; id < healthy->link_count(); ++id) {
      const auto [from, to] = healthy->link_ends(LinkId{id});
      Cable cable{from, to, healthy->link(LinkId{id})};
      const auto nominal = static_cast<double>(cable.link.bandwidth.bytes_per_second);
      for (const LinkFault& fault : faults) {
        if (std::minmax(from, to) != std::minmax(fault.first, fault.second)) continue;
        cable.link.bandwidth = {std::llround(nominal * fault.speed)};
        if (fault.speed == 0) break;  // Nothing mends it.
      }
      if (cable.link.bandwidth.bytes_per_second == 0) continue;
      leaving_[from].push_back(cables.size());
      cables.push_back(cable);
    }
  }

  struct Reach {
    std::int64_t links = 0;
    double paths = 1;  ///< Of that many links.
  };

  /// Breadth first from an NPU, over the links from `least_axis` up.
  std::map<std::string, Reach> search(std::uint32_t npu, std::uint32_t least_axis = 0) {
    std::vector queue{std::to_string(npu)};
    std::map<std::string, Reach> found{{queue.front(), {}}};
    for (std::size_t head = 0; head < queue.size(); ++head) {
      const Reach here = found[queue[head]];
      for (const std::size_t index : leaving_[queue[head]]) {
        if (cables[index].link.axis < least_axis) continue;
        const auto [next, added] = found.emplace(cables[index].to, Reach{here.links + 1, 0});
        if (added) queue.push_back(cables[index].to);
        if (next->second.links == here.links + 1) next->second.paths += here.paths;
      }
    }
    return found;
  }

  [[nodiscard]] bool joins(const std::string& from, const std::string& to) {
    return std::ranges::any_of(leaving_[from], [&](auto index) { return cables[index].to == to; });
  }

  [[nodiscard]] std::vector<LinkFault> random_faults() const {
    std::vector<LinkFault> faults;
    for (std::uint32_t count = cables.empty() ? 0 : draw(0, 4); count > 0; --count) {
      const Cable& cable = cables[draw(0, size32(cables) - 1)];
      faults.push_back({cable.from, cable.to, draw(0, 2) == 0 ? 0.25 : 0});
    }
    return faults;
  }

  std::vector<Cable> cables;

 private:
  std::map<std::string, std::vector<std::size_t>> leaving_;
};

/// Discards the case if the faults split the network.
inline std::shared_ptr<const Topology> unsplit(const std::vector<DimensionSpec>& dimensions,
                                               const std::vector<LinkFault>& faults,
                                               Routing routing = Routing::spray) {
  std::shared_ptr<const Topology> topology;
  const std::string said = refusal([&] { return topology = network(dimensions, faults, routing); });
  RC_PRE(said.find("split") == std::string::npos);
  RC_ASSERT(said == "accepted");
  return topology;
}

inline Routing random_routing() { return draw(0, 1) == 0 ? Routing::spray : Routing::ecmp; }

}  // namespace astra::testing
