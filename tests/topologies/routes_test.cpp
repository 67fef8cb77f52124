#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "tests/support/refusal.hpp"
#include "tests/topologies/networks.hpp"
#include "topologies/shapes/divisor.hpp"

// Computed routes against plain searches over the list of links, on random networks.

namespace astra::testing {
namespace {

std::uint32_t draw(std::uint32_t least, std::uint32_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

LinkGraph random_graph(std::uint32_t npus) {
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

DimensionSpec random_fabric(Shape shape, std::uint32_t most) {
  DimensionSpec spec = fabric(shape, draw(2, most), draw(4, 8));
  spec.oversubscription = 1 + (0.5 * draw(0, 2));
  return spec;
}

/// One of the shapes that always take a shortest path, and still do when stacked.
DimensionSpec random_line_shape(const std::string& name, std::uint32_t most) {
  const std::uint32_t kind = draw(0, 6);
  if (kind < 3) return dimension(name, kShapes[kind].value, draw(1, most));
  if (kind == 3) return dimension(name, Shape::hypercube, 1U << draw(0, most / 3));
  if (kind == 4) return graph_dimension(random_graph(draw(1, most)), name);
  const std::vector sides{draw(1, most / 2), draw(1, 4)};
  return dimension(name, kind == 5 ? Shape::mesh : Shape::torus, sides[0] * sides[1], sides);
}

std::vector<DimensionSpec> random_minimal_network() {
  const std::uint32_t kind = draw(0, 3);
  if (kind == 0) return {random_line_shape("a", 12)};
  if (kind == 1) return {random_line_shape("a", 5), random_line_shape("b", 4)};
  if (kind == 2) return {random_fabric(Shape::fat_tree, 40)};
  return {random_line_shape("a", 4), random_fabric(Shape::rail_only, 10)};
}

std::vector<DimensionSpec> random_network() {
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
std::shared_ptr<const Topology> unsplit(const std::vector<DimensionSpec>& dimensions,
                                        const std::vector<LinkFault>& faults,
                                        Routing routing = Routing::spray) {
  std::shared_ptr<const Topology> topology;
  const std::string said = refusal([&] { return topology = network(dimensions, faults, routing); });
  RC_PRE(said.find("split") == std::string::npos);
  RC_ASSERT(said == "accepted");
  return topology;
}

Routing random_routing() { return draw(0, 1) == 0 ? Routing::spray : Routing::ecmp; }

RC_GTEST_PROP(Routes, AreAsShortAsABreadthFirstSearchFindsWithOrWithoutFaults, ()) {
  const auto dimensions = random_minimal_network();
  const auto faults = CableList{dimensions}.random_faults();
  const auto topology = unsplit(dimensions, faults, random_routing());
  const std::uint32_t src = draw(0, topology->npu_count() - 1);
  const auto found = CableList{dimensions, faults}.search(src);
  for (std::uint32_t dst = 0; dst < topology->npu_count(); ++dst) {
    const std::int64_t links = found.at(std::to_string(dst)).links;
    RC_ASSERT(route_of(*topology, src, dst).latency / 1us == links);
  }
}

RC_GTEST_PROP(Routes, ThroughAFabricAreTheShortestWithinIt, ()) {
  DimensionSpec net = random_fabric(draw(0, 1) == 0 ? Shape::fat_tree : Shape::rail_optimized, 20);
  net.pxn = false;
  const std::uint32_t node = draw(1, 5);
  const std::vector dimensions{dimension("nv", Shape::ring, node), net};
  const auto topology = network(dimensions);
  const std::uint32_t src = draw(0, topology->npu_count() - 1);
  const auto found = CableList{dimensions}.search(src, 1);
  for (std::uint32_t dst = 0; dst < topology->npu_count(); ++dst) {
    if (dst / node == src / node) continue;
    RC_ASSERT(route_of(*topology, src, dst).latency / 1us == found.at(std::to_string(dst)).links);
  }
}

RC_GTEST_PROP(Routes, OnADragonflyAreTheShortestOverOneGlobalCable, ()) {
  const std::vector sides{draw(1, 2), draw(1, 4), draw(2, 7)};
  const std::uint32_t group = sides[0] * sides[1];
  const std::vector dimensions{dimension("d", Shape::dragonfly, group * sides[2], sides)};
  const std::uint32_t src = draw(0, (group * sides[2]) - 1);
  const std::uint32_t dst = draw(0, (group * sides[2]) - 1);
  std::vector<LinkFault> other_groups;
  for (const auto& cable : CableList{dimensions}.cables) {
    if (!cable.to.starts_with("d.router")) continue;
    const auto its_group = std::stoul(cable.to.substr(8)) / sides[1];
    if (its_group != src / group && its_group != dst / group)
      other_groups.push_back({cable.from, cable.to});
  }
  const auto found = CableList{dimensions, other_groups}.search(src);
  RC_ASSERT(route_of(*network(dimensions), src, dst).latency / 1us ==
            found.at(std::to_string(dst)).links);
}

RC_GTEST_PROP(Routes, ConserveFlowAndNameEachLinkOnce, ()) {
  const auto dimensions = random_network();
  const auto topology =
      unsplit(dimensions, CableList{dimensions}.random_faults(), random_routing());
  const std::uint32_t src = draw(0, topology->npu_count() - 1);
  for (std::uint32_t dst = 0; dst < topology->npu_count(); ++dst) {
    std::map<std::string, double> held{{std::to_string(src), 1}};
    std::set<LinkId> seen;
    for (const Hop& hop : route_of(*topology, src, dst).hops) {
      RC_ASSERT(seen.insert(hop.link).second && index_of(hop.link) < topology->link_count());
      RC_ASSERT(hop.share > 0 && topology->link(hop.link).bandwidth.bytes_per_second > 0);
      const auto [from, to] = topology->link_ends(hop.link);
      held[to] += hop.share;
      held[from] -= hop.share;
      RC_ASSERT(held[from] > -1e-9);
    }
    held[std::to_string(dst)] -= 1;
    for (const auto& [vertex, share] : held) RC_ASSERT(std::abs(share) < 1e-9);
  }
}

RC_GTEST_PROP(Paths, WalkWorkingCablesFromSenderToReceiver, ()) {
  const auto dimensions = random_network();
  const auto faults = CableList{dimensions}.random_faults();
  const auto topology = unsplit(dimensions, faults, random_routing());
  CableList working{dimensions, faults};
  const std::uint32_t src = draw(0, topology->npu_count() - 1);
  const std::uint32_t turn = draw(0, 100);
  Route route;
  for (std::uint32_t dst = 0; dst < topology->npu_count(); ++dst) {
    topology->path(NpuId{src}, NpuId{dst}, turn, route);
    std::string at = std::to_string(src);
    for (const Hop& hop : route.hops) {
      const auto [from, to] = topology->link_ends(hop.link);
      RC_ASSERT(from == at && working.joins(from, to) && hop.share == 1);
      at = to;
    }
    RC_ASSERT(at == std::to_string(dst));
    RC_ASSERT(route.latency / 1us == std::ssize(route.hops));
  }
}

/// The distinct times for which loaded links are busy, to six digits.
std::set<std::int64_t> busy_times(const std::vector<std::pair<double, Bandwidth>>& loads) {
  std::set<std::int64_t> times;
  for (const auto& [load, rate] : loads) {
    // The odd offset keeps round fractions away from the edges of the bins.
    const double time = load * 1e17 / static_cast<double>(rate.bytes_per_second);
    if (load > 0) times.insert(std::llround(time + 0.1234));
  }
  return times;
}

std::set<std::int64_t> busy_times(const Topology& topology,
                                  const std::map<LinkId, double>& shares) {
  std::vector<std::pair<double, Bandwidth>> loads;
  loads.reserve(shares.size());
  for (const auto& [link, share] : shares) loads.emplace_back(share, topology.link(link).bandwidth);
  return busy_times(loads);
}

RC_GTEST_PROP(Paths, TakenInTurnLoadTheLinksAsSprayingDoes, ()) {
  const auto topology = network(random_network());
  const NpuId src{draw(0, topology->npu_count() - 1)};
  const NpuId dst{draw(0, topology->npu_count() - 1)};
  std::map<LinkId, double> sprayed;
  Route route;
  topology->route(src, dst, route);
  for (const Hop& hop : route.hops) sprayed[hop.link] += hop.share;
  std::map<LinkId, double> in_turn;
  const std::uint32_t count = topology->path_count(src, dst);
  for (std::uint32_t turn = 0; turn < count; ++turn) {
    topology->path(src, dst, turn, route);
    for (const Hop& hop : route.hops) in_turn[hop.link] += 1.0 / count;
  }
  RC_ASSERT(busy_times(*topology, sprayed) == busy_times(*topology, in_turn));
}

RC_GTEST_PROP(Pools, AreAsBusyAsTheirCablesUnderFaults, ()) {
  const std::vector dimensions{random_fabric(Shape::fat_tree, 40)};
  const auto faults = CableList{dimensions}.random_faults();
  const auto topology = unsplit(dimensions, faults);
  const auto healthy = network(dimensions);
  CableList list{dimensions, faults};
  std::map<LinkId, double> pooled;
  std::vector<std::pair<double, Bandwidth>> single;
  single.reserve(list.cables.size());
  for (const auto& cable : list.cables) single.emplace_back(0, cable.link.bandwidth);

  for (int flow = 0; flow < 4; ++flow) {
    const std::uint32_t src = draw(0, topology->npu_count() - 1);
    const std::uint32_t dst = draw(0, topology->npu_count() - 1);
    const Route route = route_of(*topology, src, dst);
    if (route.latency != route_of(*healthy, src, dst).latency) continue;
    for (const Hop& hop : route.hops) pooled[hop.link] += hop.share;
    // A cable's share is that of the shortest paths which cross it.
    const auto before = list.search(src);
    const auto after = list.search(dst);
    const auto whole = before.at(std::to_string(dst));
    for (std::size_t index = 0; index < single.size(); ++index) {
      const auto& cable = list.cables[index];
      if (!before.contains(cable.from)) continue;
      if (before.at(cable.from).links + 1 + after.at(cable.to).links != whole.links) continue;
      single[index].first += before.at(cable.from).paths * after.at(cable.to).paths / whole.paths;
    }
  }
  RC_ASSERT(busy_times(*topology, pooled) == busy_times(single));
}

RC_GTEST_PROP(Faults, LeaveAloneThePathsThatAvoidThem, ()) {
  const auto dimensions = random_network();
  const auto faults = CableList{dimensions}.random_faults();
  const auto faulty = unsplit(dimensions, faults, Routing::ecmp);
  const auto healthy = network(dimensions, {}, Routing::ecmp);
  const std::uint32_t src = draw(0, healthy->npu_count() - 1);
  for (std::uint32_t dst = 0; dst < healthy->npu_count(); ++dst) {
    const auto failed = [&](const Hop& hop) {
      return faulty->link(hop.link).bandwidth == Bandwidth{};
    };
    if (std::ranges::any_of(route_of(*healthy, src, dst).hops, failed)) continue;
    RC_ASSERT(spell(*faulty, src, dst) == spell(*healthy, src, dst));
  }
}

RC_GTEST_PROP(Faults, AreRefusedJustWhenTheySplitTheNetwork, ()) {
  const auto dimensions = random_network();
  const auto faults = CableList{dimensions}.random_faults();
  const std::uint32_t npus = network(dimensions)->npu_count();
  CableList working{dimensions, faults};
  const auto from_first = working.search(0);
  // Only a graph has one-way links.
  const std::uint32_t to_check = dimensions.front().graph || dimensions.back().graph ? npus : 0;
  bool joined = true;
  for (std::uint32_t npu = 0; npu < npus; ++npu) {
    joined = joined && from_first.contains(std::to_string(npu)) &&
             (npu >= to_check || working.search(npu).contains("0"));
  }
  RC_ASSERT((refusal([&] { return network(dimensions, faults); }) == "accepted") == joined);
}

RC_GTEST_PROP(Topologies, KnowTheirDiameterAndInjection, ()) {
  const auto dimensions = random_network();
  const auto topology = network(dimensions);
  Time longest{};
  for (std::uint32_t src = 0; src < topology->npu_count(); ++src) {
    for (std::uint32_t dst = 0; dst < topology->npu_count(); ++dst) {
      longest = std::max(longest, route_of(*topology, src, dst).latency);
    }
  }
  RC_ASSERT(longest / 1us == std::int64_t{topology->diameter()});

  const auto faults = CableList{dimensions}.random_faults();
  const std::uint32_t npu = draw(0, topology->npu_count() - 1);
  std::int64_t sum = 0;
  for (const auto& cable : CableList{dimensions, faults}.cables) {
    if (cable.from == std::to_string(npu)) sum += cable.link.bandwidth.bytes_per_second;
  }
  RC_ASSERT(unsplit(dimensions, faults)->injection(NpuId{npu}).bytes_per_second == sum);
}

RC_GTEST_PROP(Divisors, AgreeWithDivision, ()) {
  const std::uint32_t by = draw(1, 1U << draw(0, 30));
  const std::uint32_t multiple = draw(1, (1U << 31U) / by) * by;
  for (const std::uint32_t number : {multiple - 1, multiple - by}) {
    RC_ASSERT(Divisor{by}.quotient(number) == number / by);
    RC_ASSERT(Divisor{by}.remainder(number) == number % by);
  }
}

}  // namespace
}  // namespace astra::testing
