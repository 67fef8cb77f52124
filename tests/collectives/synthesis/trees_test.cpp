#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "collectives/synthesis/chunk_schedule.hpp"
#include "collectives/synthesis/cut_bound.hpp"
#include "collectives/synthesis/files/trees_csv.hpp"
#include "collectives/synthesis/trees/arborescence.hpp"
#include "collectives/synthesis/trees/gossip_bound.hpp"
#include "tests/collectives/synthesis/fabrics.hpp"

namespace astra::collectives::synthesis {

using namespace topologies;

namespace {

using namespace astra::testing;
using enum CollectiveKind;
using ::testing::HasSubstr;

/// Groups on a network, with their trees.
struct Packed {
  Packed(const DimensionSpec& spec, CollectiveKind kind, std::vector<std::vector<NpuId>> some = {},
         bool pins = true)
      : topology{network({spec})}, groups{std::move(some)} {
    if (groups.empty()) {
      groups.emplace_back();
      for (std::uint32_t npu = 0; npu < spec.size; ++npu) groups[0].push_back(NpuId{npu});
    }
    posed = pose(LinkChart{*topology}, kind, 0, groups, {pins, true});
    cut = tightest_cut(posed.problem, Effort::normal);
    packing = pack_forest(posed.problem, cut, Effort::normal);
  }

  [[nodiscard]] Forest forest() const {
    return forest_of(packing, 0, posed.links, *topology, groups[0]);
  }
  /// Times are given in buffers on a link of 100 GB/s.
  void expect_at(double buffers) const {
    EXPECT_LE(packing.bound * 100e9, buffers * (1 + 1e-9));
    EXPECT_GE(packing.time * 100e9, buffers * (1 - 1e-9));
    EXPECT_LE(packing.time, 1.002 * packing.bound);
    EXPECT_EQ(fault_of(forest()), std::nullopt);
  }

  std::shared_ptr<const Topology> topology;
  std::vector<std::vector<NpuId>> groups;
  PosedProblem posed;
  double cut = 0;
  TreePacking packing;
};

DimensionSpec one_way_circle(std::uint32_t npus) {
  LinkGraph graph{npus};
  for (std::uint32_t npu = 0; npu < npus; ++npu) {
    graph.edges.push_back({npu, (npu + 1) % npus, 100_GBps, 1us});
  }
  return graph_dimension(graph);
}

/// Three NPUs on a fast switch, and on two slow ones in a row, which no shortest path takes.
DimensionSpec two_unlike_switches() {
  LinkGraph graph{3, {"fast", "slow", "far"}, {{4, 5, 300_GBps, 1us}}};
  for (std::uint32_t npu = 0; npu < 3; ++npu) {
    add_cable(graph, npu, 3, 300_GBps);
    graph.edges.push_back({npu, 4, 100_GBps, 1us});
    graph.edges.push_back({5, npu, 100_GBps, 1us});
  }
  return graph_dimension(graph);
}

double tightest_of_every_set(const RateGraph& graph, CollectiveKind kind, std::uint32_t members) {
  double most = 0;
  for (std::uint32_t set = 0; set < 1U << graph.vertices(); ++set) {
    const auto has = [&](std::uint32_t vertex) { return ((set >> vertex) & 1U) != 0; };
    double inside = 0;
    for (std::uint32_t member = 0; member < members; ++member) inside += has(member) ? 1 : 0;
    if (inside == 0 || inside == members || (kind == broadcast && !has(0))) continue;
    double leaving = 0;
    for (const auto& [src, dst, rate] : graph.arcs) leaving += has(src) && !has(dst) ? rate : 0;
    double buffers = 1;
    if (kind == all_gather) buffers = inside / members;
    if (kind == reduce_scatter) buffers = 1 - (inside / members);
    most = std::max(most, buffers / leaving);
  }
  return most;
}

TEST(CutBound, IsTheTightestOfEverySetOfVertices) {
  const std::vector<std::uint32_t> members{0, 1, 2, 3, 4};
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    Random random{seed};
    RateGraph graph{.reduces = std::vector<bool>(8)};
    for (std::uint32_t arc = 0; arc < 24; ++arc) {
      const std::uint32_t src = arc % 8;
      const std::uint32_t ahead = arc < 8 ? 1 : 1 + random.below(7);
      graph.arcs.push_back({src, (src + ahead) % 8, std::pow(30.0, random.uniform())});
    }
    for (const CollectiveKind kind : {all_gather, reduce_scatter, all_reduce, broadcast}) {
      EXPECT_NEAR(cut_bound(graph, kind, members, 0, Effort::normal).time,
                  tightest_of_every_set(graph, kind, 5), 1e-9)
          << seed;
    }
  }
}

TEST(CutBound, CountsTheCableBetweenTwoMembersAndTheWayRound) {
  // Members 0 and 1 have a cable of 4, and a way of 1 through 2 and 3.
  RateGraph graph{.reduces = std::vector<bool>(4)};
  for (const auto& [one, other, rate] :
       std::vector<RateGraph::Arc>{{1, 0, 4}, {0, 2, 9}, {2, 3, 1}, {3, 1, 9}}) {
    graph.arcs.insert(graph.arcs.end(), {{one, other, rate}, {other, one, rate}});
  }
  const std::vector<std::uint32_t> members{0, 1};
  EXPECT_DOUBLE_EQ(cut_bound(graph, broadcast, members, 0, Effort::normal).time, 1.0 / 5);
}

double cheapest_of_every_tree(const PairTable& costs, std::uint32_t root) {
  double least = kNoWay;
  for (std::uint32_t code = 0; code < 256; ++code) {
    const auto parent = [&](std::uint32_t node) { return (code >> (2 * node)) & 3U; };
    double cost = 0;
    for (std::uint32_t node = 0; node < 4; ++node) {
      std::uint32_t at = node;
      for (int hops = 0; hops < 4 && at != root; ++hops) at = parent(at);
      if (node != root) cost += at == root ? costs.at(parent(node), node) : kNoWay;
    }
    least = std::min(least, cost);
  }
  return least;
}

TEST(Arborescences, AreTheCheapestOfEveryTree) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    Random random{seed};
    PairTable costs{4, 0};
    for (double& cost : costs.cells) cost = random.below(6);
    const Arborescences trees{costs, 0};
    for (std::uint32_t root = 0; root < 4; ++root) {
      double cost = 0;
      for (const auto& [from, to] : trees.tree(root, {4, 1})) cost += costs.at(from, to);
      EXPECT_EQ(cost, cheapest_of_every_tree(costs, root)) << seed;
      EXPECT_EQ(trees.least_cost(root), cost) << seed;
    }
  }
}

TEST(Trees, ReachTheCutBetweenTwoBoxes) {
  // ForestColl's example. Four shares leave a box on four links, so each carries one of the eight.
  LinkGraph graph{8, {"box0", "box1", "between"}};
  for (std::uint32_t npu = 0; npu < 8; ++npu) {
    add_cable(graph, npu, 8 + (npu / 4), 1000_GBps);
    add_cable(graph, npu, 10);
  }
  for (const CollectiveKind kind : {all_gather, reduce_scatter}) {
    Packed{graph_dimension(graph), kind}.expect_at(1.0 / 8);
  }
  Packed{graph_dimension(graph), all_reduce}.expect_at(1.0 / 4);
}

TEST(Trees, TakePathsThatNoRouteTakes) {
  // Two shares of three come in over 4 links' worth, or over the 3 that the routes use.
  const Packed pinned{two_unlike_switches(), all_gather};
  pinned.expect_at(2.0 / 3 / 4);
  EXPECT_TRUE(pinned.forest().has_pinned_paths());
  const Packed routed{two_unlike_switches(), all_gather, {}, false};
  EXPECT_NEAR(routed.packing.time * 100e9, 2.0 / 3 / 3, 1e-3);
  EXPECT_FALSE(routed.forest().has_pinned_paths());
}

TEST(Trees, SumInASwitchThatCan) {
  DimensionSpec star = dimension("star", Shape::switched, 4);
  Packed{star, all_reduce}.expect_at(2 * 3.0 / 4);
  star.in_network_reduction = true;
  const Packed reducing{star, all_reduce};
  reducing.expect_at(1);
  EXPECT_TRUE(reducing.forest().uses_switches());
}

TEST(GossipBound, CountsEveryArmOfAStar) {
  // Arms of 1, 2 and 4 are each crossed both ways. With no sums in the middle, the nearest member
  // takes that part, and its arm is crossed twice as often.
  const std::vector<double> arms{1, 2, 4, 0};
  PairTable costs{4, 0};
  for (std::uint32_t from = 0; from < 4; ++from) {
    for (std::uint32_t to = 0; to < 4; ++to) costs.at(from, to) = arms[from] + arms[to];
  }
  EXPECT_NEAR(least_for_all_reduce(costs, 3), 14, 1e-9);
  EXPECT_NEAR(least_for_all_reduce(costs.among(first_vertices(3), false), 3), 16, 1e-9);
}

TEST(Trees, TheFlowOfAnAllToAllNeedsMoreThanAnyCut) {
  // The 20 shares go 2.5 links each on average, so each of 5 links has 10. A cut parts only 2 x 3.
  const Packed ring{one_way_circle(5), all_to_all};
  EXPECT_LE(ring.cut * 100e9, 6.0 / 5 * (1 + 1e-9));
  ring.expect_at(10.0 / 5);
}

TEST(Trees, KeepToTheRateThatAFoldedRingsLinksShare) {
  DimensionSpec ring = dimension("ring", Shape::ring, 4);
  Packed{ring, all_gather}.expect_at(3.0 / 4 / 2);
  ring.folds_directions = true;
  Packed{ring, all_gather}.expect_at(3.0 / 4);
}

TEST(Trees, AGroupWithACableOfItsOwnLeavesTheTrunkToTheOther) {
  // Alone, the first would send half of its share over the trunk, which would then have 3/4.
  LinkGraph graph{4, {"left", "right"}};
  for (std::uint32_t npu = 0; npu < 4; ++npu) add_cable(graph, npu, 4 + (npu % 2), 900_GBps);
  add_cable(graph, 4, 5);
  add_cable(graph, 0, 1);
  const std::vector<NpuId> first{NpuId{0}, NpuId{1}};
  Packed{graph_dimension(graph), all_gather, {first}}.expect_at(1.0 / 4);
  Packed{graph_dimension(graph), all_gather, {first, {NpuId{2}, NpuId{3}}}}.expect_at(1.0 / 2);
}

TEST(Trees, AreRightAndNearTheirBoundOnUnevenFabrics) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Random random{seed};
    DimensionSpec fabric = uneven_fabric(random, 2 + (seed % 2), 3);
    const CollectiveKind kind = kKinds[seed % kKinds.size()].value;
    fabric.in_network_reduction = seed == 3 || seed == 9;
    const Packed packed{fabric, kind};
    EXPECT_GE(packed.packing.time, packed.packing.bound * (1 - 1e-9)) << seed;
    EXPECT_LE(packed.packing.time, packed.packing.bound * 1.002) << seed;
    EXPECT_EQ(fault_of(packed.forest()), std::nullopt) << seed;
  }
}

TEST(TreesCsv, ReadsBackThePathsAndSwitchesThatItWrote) {
  DimensionSpec spec = two_unlike_switches();
  LinkGraph graph = *spec.graph;
  add_cable(graph, 0, 3, 50_GBps);  // Beside another.
  spec = graph_dimension(graph);
  spec.in_network_reduction = true;
  const Packed packed{spec, all_reduce};
  const std::string text = trees_csv(packed.forest(), *packed.topology);
  ASSERT_TRUE(is_trees_csv(text));
  EXPECT_THAT(text, HasSubstr("0 > slow"));
  const SavedForest saved = read_trees(text, "a.trees");
  const Forest read = saved.on(LinkChart{*packed.topology}, packed.groups[0]);
  const auto rows = [&](const std::string& table) { return std::ranges::count(table, '\n'); };
  EXPECT_EQ(rows(trees_csv(read, *packed.topology)), rows(text));
  EXPECT_EQ(fault_of(read), std::nullopt);

  spec.in_network_reduction = false;
  const auto plain = network({spec});
  EXPECT_THAT(refusal([&] { return saved.on(LinkChart{*plain}, packed.groups[0]); }),
              HasSubstr("for another topology"));
}

TEST(TreesCsv, RefusesRowsThatAreNoSpanningTrees) {
  const auto problem = [](const std::string& rows) {
    return refusal([&] {
      return read_trees("collective,ranks,tree,root,share,step,src,dst,path\n" + rows, "a.trees");
    });
  };
  const std::string first = "broadcast,3,0,0,1,send,0,1,\n";
  EXPECT_THAT(problem(first), HasSubstr("do not join each rank"));
  EXPECT_THAT(problem(first + "broadcast,3,0,0,1,send,1,2,\nbroadcast,3,0,0,1,send,2,1,\n"),
              HasSubstr("do not join each rank"));
  EXPECT_THAT(problem(first + "broadcast,3,0,0,1,send,1,7,\n"), HasSubstr("is no rank"));
  EXPECT_THAT(problem(first + "broadcast,3,0,0,0.5,send,1,2,\n"), HasSubstr("differs"));
  EXPECT_THAT(problem("broadcast,2,0,0,0.5,send,0,1,\n"), HasSubstr("carry 50% of the data"));
  EXPECT_THAT(problem("all-gather,2,0,0,0.5,send,0,1,\n"), HasSubstr("of rank 1 carry 0%"));
}

}  // namespace
}  // namespace astra::collectives::synthesis
