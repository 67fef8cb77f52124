#include <gmock/gmock.h>

#include "search/overlay/assess/rounds.hpp"
#include "search/overlay/study.hpp"
#include "tests/search/overlay/cases.hpp"

namespace astra::search::overlay::testing {

using namespace backends;

namespace {

double simulated(const DelayModel& model, const Scheme& scheme) {
  return simulate_rounds(model, scheme, cycle_time(model, scheme, 1), Backend::flow, 1);
}

Overlay plain_ring(Silo silos) {
  std::vector<Silo> order(silos);
  std::iota(order.begin(), order.end(), 0);
  return ring_through(order);
}

TEST(OverlayRounds, EqualTheFormulaOnARingWhoseArcsEachHaveALink) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    Random random{seed};
    std::vector<Site> sites = numbered_sites(2 + random.below(12));
    for (Site& site : sites) {
      site.coordinates = {(120 * random.uniform()) - 60, (360 * random.uniform()) - 180};
      if (seed % 2 == 1) site.compute_time = random.below(30) * 1ms;
    }
    const SiloNetwork network{sites};
    const DelayModel model{network, random_conditions(random)};
    const Overlay ring = ring_through(shuffled_silos(model.size(), random));
    EXPECT_NEAR(simulated(model, ring), critical_cycle(model, ring).mean, 1e-9) << seed;
  }
}

TEST(OverlayRounds, GiveALongRouteTheFullRateOfLinksThatItHasToItself) {
  const SiloNetwork network = silos_in_a_row(4);
  // The formula has 300 ms for the way back, where it only runs against the other three arcs.
  EXPECT_NEAR(simulated(DelayModel{network, kRoundNumbers}, plain_ring(4)), 0.124, 1e-9);
}

TEST(OverlayRounds, ShareTheCoreLinkThatAllOfAStarsModelsCross) {
  const SiloNetwork network{
      numbered_sites(6), std::vector<CoreLink>{{{0, 1}}, {{1, 2}}, {{1, 3}}, {{1, 4}}, {{1, 5}}}};
  const DelayModel model{network, kRoundNumbers};
  EXPECT_NEAR(cycle_time(model, Star{0}, 1).mean, 0.02 + (2 * 0.204), 1e-9);
  EXPECT_NEAR(simulated(model, Star{0}), 0.02 + (2 * 0.504), 1e-9);
}

TEST(OverlayRounds, ShareAnAccessLinkAsTheFormulaDoes) {
  const SiloNetwork network = silos_in_a_row(3);
  const DelayModel model = DelayModel{network, kRoundNumbers}.with_faster_access(0.01);
  EXPECT_NEAR(simulated(model, Overlay{{0, 1}, {1, 0}, {1, 2}, {2, 1}}), 2.024, 1e-9);
  EXPECT_NEAR(simulated(model, Matcha{{{{{0, 1}}, 1}, {{{1, 2}}, 1}}}), 2.024, 1e-9);
}

TEST(OverlayRounds, CannotAverageAwayALinkThatIsBusyAllTheTime) {
  // The larger ring has more silos than rounds are played, so some never feel the slow one.
  for (const Silo silos : {8, 300}) {
    std::vector<Site> sites = numbered_sites(silos);
    for (Site& site : sites) site.coordinates = {0, 0};
    sites[3].access_bandwidth = Bandwidth{10'000'000};
    const SiloNetwork network{sites};
    const DelayModel model{network, kRoundNumbers};
    EXPECT_NEAR(critical_cycle(model, plain_ring(silos)).mean, 0.124 + (1.8 / silos), 1e-9);
    EXPECT_NEAR(simulated(model, plain_ring(silos)), 1, 1e-9);
  }
}

TEST(OverlayRounds, MayTakeLongerThanTheClockCanCount) {
  const SiloNetwork network = silos_in_a_row(2);
  Conditions conditions = kRoundNumbers;
  conditions.model_size = conditions.model_size * 100'000'000;
  EXPECT_NEAR(simulated(DelayModel{network, conditions}, plain_ring(2)), 1e7, 0.1);
  conditions.model_size = {4'000'000'000'000'000'000};
  EXPECT_NEAR(simulated(DelayModel{network, conditions}, plain_ring(2)), 4e10, 100);
}

TEST(OverlayMixing, HalvesOnARingAtTheRateOfItsSecondEigenvalue) {
  for (const Silo silos : {3, 10, 150}) {
    const std::vector<MixingWeight> weights = mixing_weights(silos, plain_ring(silos));
    for (const MixingWeight& entry : weights) EXPECT_EQ(entry.weight, 0.5);
    EXPECT_NEAR(mixing_rate(silos, weights), std::cos(std::numbers::pi / silos), 1e-9);
  }
}

TEST(OverlayMixing, GivesAPathMetropolisWeightsAndAllPairsTheAverage) {
  const std::vector<MixingWeight> path =
      mixing_weights(8, design_mst(DelayModel{silos_in_a_row(8), kRoundNumbers}));
  EXPECT_DOUBLE_EQ(path.front().weight, 2.0 / 3);
  EXPECT_DOUBLE_EQ(path.back().weight, 1.0 / 3);
  EXPECT_NEAR(mixing_rate(8, path), (1 + (2 * std::cos(std::numbers::pi / 8))) / 3, 1e-9);
  EXPECT_NEAR(mixing_rate(5, mixing_weights(5, both_ways(all_pairs(5)))), 0, 1e-12);
}

TEST(OverlayMixing, KeepsTheAverageOnAnyOverlay) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Random random{seed};
    const Silo silos = 2 + random.below(seed % 10 == 0 ? 200 : 15);
    const std::vector<MixingWeight> weights = mixing_weights(silos, random_overlay(silos, random));
    std::vector<double> sums(std::size_t{2} * silos);
    for (const auto& [arc, weight] : weights) {
      EXPECT_GT(weight, 1e-4) << seed;
      sums[arc.src] += weight;
      sums[silos + arc.dst] += weight;
    }
    EXPECT_THAT(sums, ::testing::Each(::testing::DoubleNear(1, 1e-10))) << seed;
    EXPECT_LT(mixing_rate(silos, weights), 1) << seed;
  }
}

TEST(OverlayTraining, NeedsMoreRoundsTheWorseTheMixingAndNeverEndsWithNone) {
  constexpr Silo kSilos = 20;
  const TrainingProblem problem{kSilos, 1};
  const auto train = [&](const Overlay& arcs) {
    return problem.train(arcs, mixing_weights(kSilos, arcs), 1, 0.01);
  };
  const TrainingCurve star = problem.train(Star{}, {}, 1, 0.01);
  const std::uint32_t rounds = star.rounds_to_target.value();
  EXPECT_EQ(star.losses.front(), 1);
  EXPECT_LE(star.losses[rounds], 0.01);
  EXPECT_GT(star.losses[rounds - 1], 0.01);
  // All pairs average exactly, as the star does.
  EXPECT_NEAR(train(both_ways(all_pairs(kSilos))).losses[rounds], star.losses[rounds], 1e-12);
  const TrainingCurve path = train(design_mst(DelayModel{silos_in_a_row(kSilos), kRoundNumbers}));
  EXPECT_GT(path.rounds_to_target.value(), rounds);
  // Alone, each silo learns its own model, and not the common one.
  EXPECT_FALSE(train({}).rounds_to_target);
  EXPECT_LT(problem.train(Star{}, {}, 4, 0.01).rounds_to_target.value(), rounds / 2);
}

TEST(OverlayTraining, ReachesTheTargetOnARingWithHundredsOfLocalSteps) {
  const Overlay ring = plain_ring(11);
  EXPECT_TRUE(
      TrainingProblem(11, 1).train(ring, mixing_weights(11, ring), 500, 0.01).rounds_to_target);
}

TEST(OverlayStudy, HasABestThatNoFixedDesignBeatsByEitherRanking) {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    Random random{seed};
    const SiloNetwork network = random_network(5 + random.below(3), seed >= 2, random);
    const DelayModel model{network, random_conditions(random)};
    const bool by_formula = seed % 2 == 0;
    const Study study = run_study(
        model,
        {.search = {Effort::fast}, .ranking = by_formula ? Ranking::formula : Ranking::simulation});
    ASSERT_EQ(study.designs.size(), 7);
    EXPECT_GE(study.optimality_gap().value_or(0), 0);
    for (const Assessment& design : study.designs) {
      if (!by_formula) {
        EXPECT_LE(study.chosen().simulated_round, design.simulated_round * (1 + 1e-8)) << seed;
      }
      if (design.is_random()) continue;
      EXPECT_LE(study.lower_bound, design.formula.mean);
      if (by_formula) {
        EXPECT_LE(study.chosen().formula.mean, design.formula.mean) << seed;
      }
    }
  }
}

}  // namespace
}  // namespace astra::search::overlay::testing
