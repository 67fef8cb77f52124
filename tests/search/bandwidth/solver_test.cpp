#include <algorithm>

#include <gmock/gmock.h>

#include "astra_core/parallel.hpp"
#include "astra_core/random.hpp"
#include "search/bandwidth/libra/layers.hpp"
#include "search/bandwidth/refine.hpp"
#include "search/bandwidth/solver/certificate.hpp"
#include "search/bandwidth/solver/solve.hpp"
#include "tests/search/bandwidth/problems.hpp"
#include "tests/support/refusal.hpp"

namespace astra::search::bandwidth {

using namespace topologies;

namespace {

using ::testing::AllOf;
using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pointwise;

void expect_optimum(const Problem& problem, const Split& wanted) {
  const Optimum optimum = solve(problem);
  EXPECT_THAT(optimum.split, Pointwise(DoubleNear(1e-4), wanted));
  EXPECT_LT(optimum.gap, 1e-8);
}

std::string diagnosis_of(const Problem& problem) {
  return testing::refusal([&] { return solve(problem); });
}

TEST(BandwidthSolver, SplitsInProportionToOneCollectivesBytes) {
  expect_optimum(problem_with(1e6, {{6e9, 3e9, 1e9}}, "total == 100"), {60, 30, 10});
}

TEST(BandwidthSolver, SplitsByTheRootsOfTransfersThatFollowEachOther) {
  expect_optimum(problem_with(0, {{9e9, 0}, {0, 1e9}}, "total <= 100"), {75, 25});
}

TEST(BandwidthSolver, DividesByTheRootOfThePriceUnderALimitOnCost) {
  // B is sqrt(bytes / price) times a constant: 3 and 1/2, which cost 5.
  expect_optimum(problem_with(0, {{9e9, 0}, {0, 1e9}}, "cost <= 100", Linear{{1, 4}}), {60, 10});
}

TEST(BandwidthSolver, BalancesTimeAgainstCostWhereTheNpusHaveAPrice) {
  // (100 + 400 / B)(900 + 4 B) is least at B = sqrt(400 x 900 / (100 x 4)).
  expect_optimum(problem_with(100, {{400}}, "", Linear{{4}, 900}, Objective::time_by_cost), {30});
}

TEST(BandwidthSolver, LeavesOutWhatSpeedsNothingUpOrPutsItWhereItIsCheapest) {
  expect_optimum(problem_with(5, {{4, 2, 1, 0}}, "total <= 100; B3 <= 2"), {8, 4, 2, 0});
  expect_optimum(problem_with(5, {{4, 2, 1}}, "total == 100; B3 <= 2", Linear{{3, 1, 9}}),
                 {8, 90, 2});
  expect_optimum(problem_with(5, {{4, 0}}, "B1 <= 10; B2 >= 3"), {10, 3});
}

TEST(BandwidthSolver, PutsASurplusThatCostsTheSameAnywhereNearestToTheReference) {
  // The third dimension sets the pace, and the others need only 8 and 4.
  Problem problem = problem_with(5, {{4, 2, 1}}, "total == 100; B3 <= 2");
  problem.reference = {70, 28, 2};
  expect_optimum(problem, {70, 28, 2});
  problem.reference = {97, 1, 2};
  expect_optimum(problem, {94, 4, 2});
}

TEST(BandwidthRefinement, OnAFlatOptimumEndsAtTheCheapestSplitOrElseTheNearest) {
  // Nothing gains from more than 10 and 5.
  const auto measure = [](const Split& split) {
    return std::max({1.0, 10 / split[0], 5 / split[1]});
  };
  const SearchLimits limits{.most_trials = 100};
  const Problem priced = problem_with(1, {{1, 1}}, "cost <= 1000", Linear{{1, 2}});
  const Split cheapest = flatten(priced, {{400, 300}, 1}, measure, limits, no_progress).best.split;
  EXPECT_THAT(cheapest, Pointwise(DoubleNear(0.5), {10.5, 5.5}));

  Problem fixed_total = problem_with(1, {{1, 1}}, "total == 100");
  fixed_total.reference = {80, 20};
  EXPECT_EQ(flatten(fixed_total, {{30, 70}, 1}, measure, limits, no_progress).best.split,
            fixed_total.reference);
}

TEST(BandwidthSolver, TakesConstraintsThatRepeatOrLeaveNoRoom) {
  expect_optimum(problem_with(1, {{1, 1}}, "B1 == 0.1; B2 == 0.2; total == 0.3; 2*B1 == B2"),
                 {0.1, 0.2});
  expect_optimum(problem_with(1, {{1, 0}}, "B1 == 7; B2 == 0"), {7, 0});
  expect_optimum(problem_with(1, {{3, 1, 0}}, "total <= 8; B1 + B2 >= 8"), {6, 2, 0});
}

TEST(BandwidthSolver, GivesTheSameAnswerOnManyThreadsAtOnce) {
  const Problem problem = problem_with(1e6, {{6e9, 3e9, 0}, {0, 1e9, 1e9}}, "total == 100");
  std::vector<Split> splits(4);
  parallel_for(splits.size(), 4, [&](std::size_t at) { splits[at] = solve(problem).split; });
  EXPECT_THAT(splits, ::testing::Each(solve(problem).split));
}

TEST(BandwidthCertificate, ProvesTheOptimumWithTheRightNumbersAndNoMoreWithOthers) {
  // max(6 / B1, 2 / B2) is 1 at (6, 2), where the pieces weigh 3 to 1.
  const Problem problem = problem_with(0, {{6, 2}}, "total <= 8");
  const ConvexForm form{problem};
  const double scale = 8 / form.unit;
  EXPECT_DOUBLE_EQ(proven_bound(form, {{{3, 1}}, {1, scale}}), 1);
  // Even weights prove (sqrt(3) + 1)^2 / 8.
  EXPECT_NEAR(proven_bound(form, {{{1, 1}}, {1, scale}}), 0.93301, 1e-5);
  EXPECT_EQ(proven_bound(form, {{{3, 1}}, {1, scale / 2}}), 0);
  EXPECT_EQ(proven_bound(form, {{{3, 1}}, {-1, scale}}), 0);
}

TEST(BandwidthDiagnosis, NamesASmallestSetOfConstraintsThatConflict) {
  // The last three constraints conflict too, and are irreducible.
  EXPECT_THAT(
      diagnosis_of(
          problem_with(1, {{1, 1, 1}}, "B3 >= 9; B3 <= 8; B1 >= 60; B2 >= 60; B1 + B2 <= 100")),
      AllOf(HasSubstr("these constraints:\n    B3 >= 9\n    B3 <= 8\n"), Not(HasSubstr("B1"))));
  EXPECT_THAT(diagnosis_of(problem_with(1, {{1, 1}}, "B2 <= 5; B1 <= -1")),
              HasSubstr("this constraint:\n    B1 <= -1\n"));
}

TEST(BandwidthDiagnosis, NamesADimensionThatIsLeftNothing) {
  EXPECT_THAT(diagnosis_of(problem_with(1, {{1, 1}}, "total == 5; B2 <= 9; B1 >= 5")),
              HasSubstr("B2 carries traffic, and gets no bandwidth under these constraints:\n"
                        "    total == 5\n    B1 >= 5\n"));
}

TEST(BandwidthDiagnosis, SaysWhichLimitIsMissing) {
  EXPECT_THAT(diagnosis_of(problem_with(1, {{1, 1, 1}}, "B1 <= 5; B2 <= B3")),
              AllOf(HasSubstr("B2, B3 have no upper limit"), HasSubstr("B2 + B3 <= ")));
  const auto per_cost = [](const std::string& constraints, const Linear& cost) {
    return diagnosis_of(problem_with(1, {{1, 1}}, constraints, cost, Objective::time_by_cost));
  };
  EXPECT_THAT(per_cost("total <= 5", {{1, 2}}), HasSubstr("no lower limit"));
  EXPECT_THAT(per_cost("B2 >= 5", {{0, 2}}), HasSubstr("B1 has no upper limit"));
  EXPECT_THAT(diagnosis_of(problem_with(1, {{0, 0}}, "total == 5")), HasSubstr("nothing crosses"));
}

/// A random problem: layers of every kind, under constraints of every kind that `inside` meets.
class RandomProblem {
 public:
  explicit RandomProblem(std::uint64_t seed) : random_{seed}, inside_(2 + random_.below(6)) {
    problem.names.resize(inside_.size());
    problem.objective = kObjectives[random_.below(2)].value;
    problem.cost = Linear{Split(inside_.size()), random_.below(3) == 0 ? magnitude(5, 8) : 0};
    for (double& price : problem.cost->factors) price = magnitude(3, 6);
    for (double& rate : inside_) rate = magnitude(0, 3);
    add_layers();
    add_constraints();
  }

  /// A random split on a line through `from`, along which the equalities hold.
  Split point_near(const Split& from) {
    Split point = from;
    const double step = magnitude(-6, 0);
    Split change(point.size());
    for (std::size_t at = 0; at < point.size(); ++at) {
      change[at] = step * ((inside_[at] - from[at]) + (inside_[at] * random_.normal() / 4));
    }
    if (const Row& budget = problem.constraints[0].row; budget.equal) {
      const double excess = dot(budget.factors, change) / dot(budget.factors, inside_);
      for (std::size_t at = 0; at < point.size(); ++at) change[at] -= excess * inside_[at];
    }
    for (std::size_t at = 0; at < point.size(); ++at) point[at] += change[at];
    return point;
  }

  Problem problem;

 private:
  double magnitude(double least, double most) {
    return std::pow(10, least + ((most - least) * random_.uniform()));
  }

  void add_layers() {
    const NetworkSpec network{std::vector<DimensionSpec>(inside_.size())};
    Communicator communicator;
    for (auto& groups : communicator) {
      groups.resize(inside_.size());
      for (std::uint32_t& size : groups) size = 1U << random_.below(4);
      groups[random_.below(size32(groups))] = 4;
    }
    constexpr std::array kLoops{"no_overlap", "overlap", "cf + max(2*tf + ci, max(ti, cw) + tw)"};
    const Loop loop = parse_loop(kLoops[random_.below(3)], kLayerVocabulary);
    for (std::uint32_t count = 1 + random_.below(4); count > 0; --count) {
      LayerPasses layer;
      for (LayerPass& pass : layer) {
        pass = {magnitude(4, 7), kCollectiveKinds[random_.below(4)].value, magnitude(5, 9)};
      }
      problem.time.total.add(loop.time(amounts_of(layer, communicator, network), problem.time));
    }
  }

  void add_constraints() {
    const auto add = [&](const Split& factors, double room, bool equal = false) {
      const double value = dot(factors, inside_);
      problem.constraints.push_back({"", {factors, value + (room * std::abs(value)), equal}});
    };
    add(random_.below(2) == 0 ? Split(inside_.size(), 1) : problem.cost->factors, 0,
        random_.below(2) == 0);
    Split floor(inside_.size());
    floor[random_.below(size32(floor))] = -1;
    add(floor, 0.9 * random_.uniform());
    for (std::uint32_t count = random_.below(5); count > 0; --count) {
      Split factors(inside_.size());
      factors[random_.below(size32(factors))] = -magnitude(-1, 1);
      factors[random_.below(size32(factors))] = magnitude(-1, 1);
      add(factors, random_.uniform());
    }
  }

  Random random_;
  Split inside_;
};

TEST(BandwidthSolver, ProvesItsAnswerToRandomProblemsAndNoAllowedPointDoesBetter) {
  constexpr std::uint64_t kProblems = 25;
  int compared = 0;
  for (std::uint64_t seed = 1; seed <= kProblems; ++seed) {
    SCOPED_TRACE(seed);
    RandomProblem made{seed};
    const Problem& problem = made.problem;
    const Optimum optimum = solve(problem);
    EXPECT_LT(optimum.gap, 1e-8);
    EXPECT_TRUE(problem.allows(optimum.split));
    const double best = problem.score(optimum.split, problem.time.at(optimum.split));
    for (int count = 0; count < 200; ++count) {
      const Split other = made.point_near(optimum.split);
      if (std::ranges::min(other) <= 0 || !problem.allows(other)) continue;
      EXPECT_GT(problem.score(other, problem.time.at(other)), best * (1 - 1e-8));
      ++compared;
    }
  }
  EXPECT_GT(compared, 50 * kProblems);
}

TEST(BandwidthRefinement, FollowsARidgeToTheOptimumOfAnotherMeasure) {
  // The last two dimensions gain only together. The optimum is 3 to 1 between the two terms.
  const Problem problem = problem_with(0, {{1, 1, 1}}, "total == 120");
  const auto measure = [](const Split& split) {
    return (10 / split[0]) + std::max(60 / split[1], 30 / split[2]);
  };
  const auto search = [&](unsigned threads) {
    return refine(problem, {{40, 40, 40}, 1.75}, measure,
                  {.most_trials = 400, .finest_step = 0.002, .random_moves = 4, .threads = threads},
                  no_progress);
  };
  const Refinement found = search(1);
  EXPECT_THAT(found.best.split, Pointwise(DoubleNear(1), Split{30, 60, 30}));
  EXPECT_NEAR(found.best.nanoseconds, 4.0 / 3, 0.002);
  EXPECT_EQ(search(3).best.split, found.best.split);
}

TEST(BandwidthRefinement, MeasuresOnlyAllowedSplitsAndKeepsAStartThatIsBest) {
  const Problem problem =
      problem_with(0, {{1, 1, 1}}, "total <= 100; B1 == 50; B2 >= 2*B3; B3 >= 5");
  const auto measure = [&](const Split& split) {
    EXPECT_TRUE(problem.allows(split));
    return 1 / split[1];
  };
  const SearchLimits limits{.most_trials = 100, .finest_step = 0.01};
  EXPECT_THAT(refine(problem, {{50, 20, 10}, 0.05}, measure, limits, no_progress).best.split,
              Pointwise(DoubleNear(0.1), Split{50, 45, 5}));
  EXPECT_EQ(refine(problem, {{50, 45, 5}, 1.0 / 45}, measure, limits, no_progress).best.split,
            (Split{50, 45, 5}));
}

}  // namespace
}  // namespace astra::search::bandwidth
