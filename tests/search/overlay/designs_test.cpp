#include <cmath>
#include <set>

#include <gmock/gmock.h>

#include "tests/search/overlay/cases.hpp"

namespace astra::search::overlay::testing {
namespace {

TEST(OverlayStar, StandsOnTheSiloWithTheShortestRoundOfTwoPhases) {
  const SiloNetwork network = silos_in_a_row(5);
  const DelayModel model{network, kRoundNumbers};
  EXPECT_EQ(design_star(model).hub, 2);
  EXPECT_NEAR(cycle_time(model, Star{2}, 1).mean, 0.02 + (2 * 0.204), 1e-12);
  EXPECT_NEAR(cycle_time(model, Star{0}, 1).mean, 0.02 + (2 * 0.404), 1e-12);
  // Four models of 100 ms each now share the hub's access link.
  EXPECT_NEAR(cycle_time(model.with_faster_access(0.1), Star{2}, 1).mean, 0.02 + (2 * 0.404),
              1e-12);
}

TEST(OverlayTrees, FollowTheLinksUntilAHubsAccessLinkIsSlowerThanADetour) {
  std::vector<CoreLink> spokes;
  for (Silo silo = 1; silo < 6; ++silo) spokes.push_back({{0, silo}, 0});
  const SiloNetwork network{numbered_sites(6), spokes};
  const DelayModel fast{network, kRoundNumbers};
  EXPECT_EQ(design_mst(fast), arcs_of(Star{0}, 6));
  EXPECT_EQ(design_mbst(fast), arcs_of(Star{0}, 6));
  const DelayModel slow = fast.with_faster_access(0.01);
  EXPECT_NEAR(critical_cycle(slow, design_mst(slow)).mean, 5.024, 1e-12);
  EXPECT_NEAR(critical_cycle(slow, design_mbst(slow)).mean, 2.024, 1e-12);
}

TEST(OverlayRing, VisitsEverySiloWithinOneAndAHalfOfTheShortestTour) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    Random random{seed};
    std::vector<Coordinates> places(2 + random.below(6));
    for (Coordinates& place : places) place = {60 * random.uniform(), 90 * random.uniform()};
    const Matrix km = symmetric_matrix(size32(places), [&](Silo first, Silo second) {
      return great_circle_km(places[first], places[second]);
    });
    const auto length = [&](const std::vector<Silo>& tour) {
      double sum = km[tour.back()][tour.front()];
      for (std::size_t at = 1; at < tour.size(); ++at) sum += km[tour[at - 1]][tour[at]];
      return sum;
    };
    std::vector<Silo> order(places.size());
    std::iota(order.begin(), order.end(), 0);
    const std::vector<Silo> tour = christofides_tour(km);
    ASSERT_TRUE(std::ranges::is_permutation(tour, order)) << seed;
    double shortest = length(order);
    while (std::next_permutation(order.begin() + 1, order.end())) {
      shortest = std::min(shortest, length(order));
    }
    EXPECT_LE(length(tour), 1.5 * shortest) << seed;
  }
}

TEST(OverlayMatcha, SplitsThePairsIntoMatchingsWithinTheBudget) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    Random random{seed};
    const SiloNetwork network = random_network(2 + random.below(9), false, random);
    const std::vector<Arc> all = all_pairs(network.size());
    const std::span<const Arc> base = seed % 3 == 0 ? all : network.linked_pairs();
    const Matcha matcha = design_matcha(network.size(), base);
    double expected_matchings = 0;
    for (const auto& [pairs, probability] : matcha.matchings) {
      std::set<Silo> ends;
      for (const Arc pair : pairs) {
        EXPECT_TRUE(std::ranges::binary_search(base, pair));
        ends.insert({pair.src, pair.dst});
      }
      EXPECT_EQ(ends.size(), 2 * pairs.size()) << seed;
      EXPECT_LE(probability, 1);
      expected_matchings += probability;
    }
    EXPECT_LE(expected_matchings, (network.size() / 2.0) + 1e-9) << seed;
    EXPECT_FALSE(find_unreachable(network.size(), arcs_of(matcha, network.size()))) << seed;
    EXPECT_LT(matcha.mixing_rate, 1) << seed;
  }
}

TEST(OverlayMatcha, HasTheClosedFormOnAllPairs) {
  // Off the mean, a round leaves (1 - wN/2)^2 + w^2 N/2, which is least at w = 2 / (N + 2).
  const Matcha matcha = design_matcha(10, all_pairs(10));
  EXPECT_NEAR(matcha.pair_weight, 1.0 / 6, 1e-4);
  EXPECT_NEAR(matcha.mixing_rate, std::sqrt(1.0 / 6), 1e-6);
}

TEST(OverlayMatcha, SpendsMoreOnABridge) {
  // Two triangles, and the pair that joins them.
  const std::vector<Arc> pairs{{0, 1}, {0, 2}, {1, 2}, {2, 3}, {3, 4}, {3, 5}, {4, 5}};
  const Matching likeliest =
      std::ranges::max(design_matcha(6, pairs).matchings, {}, &Matching::probability);
  EXPECT_THAT(likeliest.pairs, ::testing::Contains(Arc{2, 3}));
  EXPECT_GT(likeliest.probability, 0.6);
}

TEST(OverlayMatcha, AveragesTheSlowestArcOverRoundsThatAreNotEmpty) {
  const SiloNetwork network = silos_in_a_row(4);
  // Two of the three draws that are not empty have the pair that is three links apart.
  const Matcha matcha{{{{{1, 2}}, 0.5}, {{{0, 3}}, 0.5}}};
  EXPECT_NEAR(cycle_time(DelayModel{network, kRoundNumbers}, matcha, 1).mean,
              (0.124 + (2 * 0.324)) / 3, 0.01);
}

}  // namespace
}  // namespace astra::search::overlay::testing
