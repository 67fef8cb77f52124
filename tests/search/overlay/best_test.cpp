#include <bit>

#include <gmock/gmock.h>

#include "search/overlay/best/assignment.hpp"
#include "search/overlay/best/bound.hpp"
#include "search/overlay/best/search.hpp"
#include "search/overlay/best/tour.hpp"
#include "search/overlay/best/tour_bound.hpp"
#include "search/overlay/best/working_overlay.hpp"
#include "tests/search/overlay/cases.hpp"

namespace astra::search::overlay::testing {
namespace {

/// The least cycle time of any overlay, by enumeration. Removing an arc slows nothing, so it tries
/// the overlays with up to 2N - 2 arcs, which is the most that a strongly connected one can need.
double best_of_every_overlay(const DelayModel& model) {
  const Overlay possible = both_ways(all_pairs(model.size()));
  double best = kForbidden;
  for (std::uint32_t set = 1; set < 1U << possible.size(); ++set) {
    if (std::popcount(set) > (2 * static_cast<int>(model.size())) - 2) continue;
    Overlay arcs;
    std::uint32_t sending = 0;
    std::uint32_t receiving = 0;
    for (std::size_t at = 0; at < possible.size(); ++at) {
      if ((set >> at & 1U) == 0) continue;
      arcs.push_back(possible[at]);
      sending |= 1U << possible[at].src;
      receiving |= 1U << possible[at].dst;
    }
    if ((sending & receiving) + 1 != 1U << model.size()) continue;
    if (!find_unreachable(model.size(), arcs))
      best = std::min(best, critical_cycle(model, arcs).mean);
  }
  return best;
}

double tour_weight(const Matrix& weights, const std::vector<Silo>& tour) {
  double sum = weights[tour.back()][tour.front()];
  for (std::size_t at = 1; at < tour.size(); ++at) sum += weights[tour[at - 1]][tour[at]];
  return sum;
}

double searched_time(const DelayModel& model, Effort effort) {
  return critical_cycle(model, search_overlays(model, {design_mbst(model)}, {effort}).front()).mean;
}

TEST(OverlayBound, HoldsForEveryOverlayAndTheSearchFindsTheBest) {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    Random random{seed};
    const SiloNetwork network =
        random_network(seed < 6 ? 2 + (seed / 3) : 4, seed % 2 == 0, random);
    const DelayModel model{network, random_conditions(random)};
    const double best = best_of_every_overlay(model);
    EXPECT_LE(lower_bound(model), best) << seed;
    EXPECT_LE(lower_bound(model, {.subsets = 2}), best) << seed;
    EXPECT_LE(lower_bound(model, {.subsets = 2, .assignments = 0}), best) << seed;
    EXPECT_GE(lower_bound(model), 0.7 * best) << seed;
    EXPECT_NEAR(searched_time(model, Effort::normal), best, 1e-9) << seed;
  }
}

TEST(OverlayBound, GetsTighterWithEachMethodAndStaysBelowTheSearch) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    Random random{seed};
    const SiloNetwork network = random_network(6 + random.below(5), seed % 2 == 0, random);
    const DelayModel model{network, random_conditions(random)};
    EXPECT_LE(lower_bound(model, {.subsets = 2, .assignments = 0}),
              lower_bound(model, {.subsets = 2}));
    EXPECT_LE(lower_bound(model, {.subsets = 2}), lower_bound(model) + 1e-12) << seed;
    EXPECT_LE(lower_bound(model), searched_time(model, Effort::fast)) << seed;
  }
}

TEST(OverlayBound, ProvesARingBestWhereAccessLinksAreSlow) {
  const SiloNetwork network = silos_in_a_row(20);
  const DelayModel model = DelayModel{network, kRoundNumbers}.with_faster_access(0.01);
  // Every arc of up to ten links takes 1.024 s, and a second arc adds at least 0.1 s to one.
  EXPECT_NEAR(lower_bound(model), 1.024, 1e-9);
  EXPECT_TRUE(only_rings_reach(model, 1.025));
  EXPECT_FALSE(only_rings_reach(model, 2.03));
  EXPECT_NEAR(searched_time(model, Effort::fast), 1.024, 1e-9);
}

TEST(OverlayBound, PricesEachCellAsTryingEveryAssignmentDoes) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Random random{seed};
    const Silo side = 2 + random.below(4);
    Matrix costs{side};
    for (const auto [row, column] : both_ways(all_pairs(side))) {
      costs[row][column] = random.below(4) == 0 ? kForbidden : random.below(20) - 8.0;
    }
    Matrix expected{side, kForbidden};
    std::vector<Silo> columns(side);
    std::iota(columns.begin(), columns.end(), 0);
    do {
      double sum = 0;
      for (Silo row = 0; row < side; ++row) sum += costs[row][columns[row]];
      for (Silo row = 0; row < side; ++row) {
        expected[row][columns[row]] = std::min(expected[row][columns[row]], sum);
      }
    } while (std::ranges::next_permutation(columns).found);
    const Matrix found = cheapest_assignments(costs);
    for (Silo row = 0; row < side; ++row) {
      EXPECT_TRUE(std::equal(found[row], found[row] + side, expected[row])) << seed;
    }
  }
}

TEST(OverlayTour, GoesRoundPointsOnACircleInOrderWhichTheBoundProves) {
  for (const Silo count : {4, 5, 9, 40}) {
    const Neighbourhood near{symmetric_matrix(count, [&](Silo first, Silo second) {
      return 2 * std::sin(std::numbers::pi * (first - second) / count);
    })};
    Random random{count};
    const std::vector<Silo> start = shuffled_silos(count, random);
    const std::vector<Silo> tour = improve_tour(near, start, 100, random);
    const double polygon = 2 * count * std::sin(std::numbers::pi / count);
    EXPECT_TRUE(std::ranges::is_permutation(tour, start));
    EXPECT_NEAR(tour_weight(near.weights, tour), polygon, 1e-9);
    EXPECT_NEAR(tour_bound(near.weights), polygon, 1e-9);
  }
}

TEST(WorkingOverlay, KeepsAChangeExactlyIfWorkingItOutAfreshWould) {
  int kept = 0;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Random random{seed};
    const SiloNetwork network = random_network(3 + random.below(8), seed % 2 == 0, random);
    const DelayModel model{network, random_conditions(random)};
    const auto afresh = [&](const Overlay& arcs) {
      return heaviest_cycle(model.size(), arcs, model.delays(arcs)).mean;
    };
    Overlay arcs = random_overlay(model.size(), random);
    WorkingOverlay working{model, arcs};
    double limit = 0;
    for (int change = 0; change < 300; ++change) {
      if (change % 30 == 0) {
        const double time = working.cycle_time();
        ASSERT_NEAR(time, afresh(arcs), 1e-8) << seed;
        limit = time * (1.001 + (0.1 * random.uniform()));
      }
      Overlay changed = arcs;
      for (std::uint32_t edits = 1 + random.below(4); edits > 0; --edits) {
        const bool adds = random.below(2) == 0;
        const Arc arc = adds ? Arc{random.below(model.size()), random.below(model.size())}
                             : arcs[random.below(size32(arcs))];
        adds ? working.add(arc.src, arc.dst) : working.remove(arc.src, arc.dst);
        std::erase(changed, arc);
        if (adds && arc.src != arc.dst) changed.push_back(arc);
      }
      std::ranges::sort(changed);
      ASSERT_EQ(working.growth().arcs, std::ssize(changed) - std::ssize(arcs));
      const bool good =
          changed != arcs && !find_unreachable(model.size(), changed) && afresh(changed) <= limit;
      ASSERT_EQ(working.keep_if_within(limit), good) << seed << ' ' << change;
      if (good) arcs = changed;
      kept += good ? 1 : 0;
      ASSERT_EQ(working.arcs(), arcs);
    }
  }
  EXPECT_GT(kept, 200);
}

TEST(OverlaySearch, GivesOneOverlayForASeedOnAnyNumberOfThreads) {
  Random random{7};
  const SiloNetwork network = random_network(12, false, random);
  const DelayModel model{network, kRoundNumbers};
  const std::vector<Overlay> alone = search_overlays(model, {}, {Effort::normal, 3, 1});
  EXPECT_EQ(search_overlays(model, {}, {Effort::normal, 3, 4}), alone);
  EXPECT_GT(alone.front().size(), model.size()) << "a ring would leave the annealing untried";
}

}  // namespace
}  // namespace astra::search::overlay::testing
