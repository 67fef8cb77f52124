#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "tests/support/refusal.hpp"
#include "tests/topologies/random_networks.hpp"
#include "topologies/shapes/divisor.hpp"

// Computed routes against plain searches over the list of links, on random networks.

namespace astra::testing {

using namespace topologies;

namespace {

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
    drop_limits(*topology, route);
    std::string at = std::to_string(src);
    for (const Hop& hop : route.hops) {
      const auto [from, to] = topology->link_ends(hop.link);
      RC_ASSERT(from == at && working.joins(from, to) && hop.share == 1);
      at = to;
    }
    RC_ASSERT(at == std::to_string(dst));
    RC_ASSERT(route.latency / 1us >= std::ssize(route.hops));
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
