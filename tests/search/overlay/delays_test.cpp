#include <gmock/gmock.h>

#include "tests/search/overlay/cases.hpp"

namespace astra::search::overlay::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;

TEST(OverlayRoutes, TakeTheFewestKilometresAndNotTheFewestLinks) {
  const SiloNetwork network{numbered_sites(3),
                            std::vector<CoreLink>{{{0, 2}, 500}, {{0, 1}, 100}, {{1, 2}, 300}}};
  EXPECT_EQ(network.route(0, 2).length, 400);
  EXPECT_EQ(network.route(0, 2).links, 2);
  EXPECT_THAT(network.path(0, 2), ElementsAre(0, 1, 2));
  EXPECT_THAT(network.path(2, 0), ElementsAre(2, 1, 0));
}

TEST(OverlayRoutes, KeepTheOneFoundFirstFromTheLaterSiloOnATie) {
  // From silo 4, the way over 3 and 2 is done at 0 km, before silo 1 at 100 km is looked at. From
  // silo 0 it would be the other way.
  const SiloNetwork network{
      numbered_sites(5),
      std::vector<CoreLink>{{{4, 1}, 100}, {{1, 0}, 0}, {{4, 3}, 0}, {{3, 2}, 0}, {{2, 0}, 100}}};
  EXPECT_THAT(network.path(0, 4), ElementsAre(0, 2, 3, 4));
  EXPECT_EQ(network.route(0, 4).links, 3);
}

TEST(OverlayRoutes, MeasureAQuarterOfTheGlobeFromEquatorToPole) {
  EXPECT_NEAR(great_circle_km({0, 30}, {90, -100}), 10'007.6, 0.1);
  EXPECT_NEAR(great_circle_km({0, 179.5}, {0, -179.5}), 111.2, 0.01);
}

TEST(OverlayDelay, AddsComputeLatencyAndTheSlowestOfThreeRates) {
  const SiloNetwork network{numbered_sites(3), std::vector<CoreLink>{{{0, 1}, 2000}, {{1, 2}, 0}}};
  Conditions conditions = kRoundNumbers;
  conditions.local_steps = 3;
  const DelayModel model{network, conditions};
  // 60 ms of compute, and 4 + 17 ms of latency.
  EXPECT_NEAR(model.delay({0, 1}), 0.081 + 0.1, 1e-12);
  EXPECT_NEAR(model.delay({0, 2}), 0.081 + 0.2, 1e-12);
  EXPECT_NEAR(model.delay({0, 1}, 15, 1), 0.081 + 0.15, 1e-12);
  EXPECT_NEAR(model.delay({0, 1}, 15, 30), 0.081 + 0.3, 1e-12);
  EXPECT_THAT(model.with_faster_access(0.1).delays(Overlay{{1, 0}, {1, 2}, {2, 1}}),
              Pointwise(DoubleNear(1e-12), {0.281, 0.264, 0.164}));
}

TEST(OverlayCycleTime, AveragesASlowArcOverARingAndNamesThatCycle) {
  const SiloNetwork network = silos_in_a_row(4);
  const DelayModel model{network, kRoundNumbers};
  const Cycle ring = critical_cycle(model, {{0, 1}, {1, 2}, {2, 3}, {3, 0}});
  EXPECT_NEAR(ring.mean, 0.024 + (0.6 / 4), 1e-12);
  EXPECT_THAT(ring.silos, ElementsAre(0, 1, 2, 3));
  const Cycle short_cut = critical_cycle(model, {{0, 1}, {0, 3}, {1, 2}, {2, 3}, {3, 0}});
  EXPECT_NEAR(short_cut.mean, 0.324, 1e-12);
  EXPECT_THAT(short_cut.silos, ElementsAre(0, 3));
}

TEST(OverlayCycleTime, IsNeverBelowTheSlowestSilosCompute) {
  std::vector<Site> sites = numbered_sites(2);
  sites[1].compute_time = 5s;
  const SiloNetwork network{sites, std::vector<CoreLink>{{{0, 1}, 0}}};
  const Cycle cycle = critical_cycle(DelayModel{network, kRoundNumbers}, {{0, 1}, {1, 0}});
  EXPECT_EQ(cycle.mean, 5);
  EXPECT_THAT(cycle.silos, ElementsAre(1));
}

TEST(OverlayCycleTime, EqualsTheRecurrencePlayedOut) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    Random random{seed};
    const SiloNetwork network = random_network(2 + random.below(6), seed % 2 == 0, random);
    const DelayModel model{network, random_conditions(random)};
    const Overlay arcs = random_overlay(model.size(), random);
    const std::vector<double> delays = model.delays(arcs);
    // In the end the rounds repeat with a period that divides 420, as no cycle is longer than 7.
    std::vector<double> starts(model.size());
    std::vector<double> next = starts;
    double earlier = 0;
    for (int round = 1; round <= 1260; ++round) {
      for (Silo silo = 0; silo < model.size(); ++silo)
        next[silo] = starts[silo] + model.compute(silo);
      for (std::size_t at = 0; at < arcs.size(); ++at) {
        next[arcs[at].dst] = std::max(next[arcs[at].dst], starts[arcs[at].src] + delays[at]);
      }
      starts.swap(next);
      if (round == 840) earlier = starts[0];
    }
    EXPECT_NEAR(critical_cycle(model, arcs).mean, (starts[0] - earlier) / 420, 1e-9) << seed;
  }
}

TEST(OverlayCycleTime, FindsACycleThatTakesHundredsOfImprovementsToClose) {
  // Each silo's heaviest arc leads back to the one before, so the ring shows only silo by silo.
  constexpr Silo kSilos = 400;
  Overlay arcs;
  std::vector<double> weights;
  for (Silo silo = 0; silo < kSilos; ++silo) {
    if (silo == kSilos - 1) arcs.push_back({silo, 0});
    if (silo > 0) arcs.push_back({silo, silo - 1});
    if (silo < kSilos - 1) arcs.push_back({silo, silo + 1});
  }
  weights.reserve(arcs.size());
  for (const auto [src, dst] : arcs)
    weights.push_back(dst == src + 1 ? 1 : dst + 1 == src ? 2 : 401);
  const Cycle cycle = heaviest_cycle(kSilos, arcs, weights);
  EXPECT_NEAR(cycle.mean, 2, 1e-12);
  EXPECT_EQ(cycle.silos.size(), kSilos);
}

}  // namespace
}  // namespace astra::search::overlay::testing
