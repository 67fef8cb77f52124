#include <algorithm>
#include <cmath>
#include <set>

#include <gmock/gmock.h>

#include "search/cluster/front.hpp"
#include "search/cluster/neighbourhood.hpp"
#include "search/cluster/record.hpp"
#include "simulation/forecast/expected_run.hpp"
#include "tests/search/cluster/spaces.hpp"
#include "tests/support/refusal.hpp"

namespace astra::search::design {

using namespace simulation;

namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string rail_key(const std::string& key) { return "cluster.network.rail." + key; }

/// One design, with a search of its own for each workload.
struct TriedDesign {
  Bill bill;
  std::vector<double> seconds;
};

std::vector<TriedDesign> try_every_design(const SmallSpace& space) {
  std::vector<TriedDesign> all;
  for (std::uint64_t point = 0; point < space.study.points(); ++point) {
    TriedDesign& tried = all.emplace_back();
    for (const Settings& settings : space.settings_at(point)) {
      tried.bill = bill_of(settings.cluster);
      tried.seconds.push_back(best_seconds(settings));
    }
  }
  return all;
}

double least_of(const std::vector<TriedDesign>& all, const Goal& goal) {
  double least = kUnlimited;
  for (const TriedDesign& tried : all) {
    if (tried.bill.dollars > goal.budget || tried.bill.watts > goal.power) continue;
    double score = 0;
    for (std::size_t at = 0; at < tried.seconds.size(); ++at) {
      score += goal.measure.weights[at] * tried.seconds[at];
    }
    if (goal.measure.objective == Objective::perf_per_cost) score *= tried.bill.dollars;
    if (goal.measure.objective == Objective::perf_per_watt) score *= tried.bill.watts;
    least = std::min(least, score);
  }
  return least;
}

TEST(PlanCutoff, EndsWithABoundOrWithTheSamePlan) {
  const Settings settings = SmallSpace{{"npus=4"}}.settings_at(0).front();
  const Time best = from_seconds(best_seconds(settings));
  for (const Time cutoff : {Time{}, best / 2, best, 2 * best}) {
    const auto found = parallelism::find_plans(settings, {.wanted = 1, .cutoff = cutoff});
    EXPECT_TRUE(found.search.finished);
    EXPECT_LE(found.search.lower_bound, best);
    if (cutoff < best) {
      EXPECT_GT(found.search.lower_bound, cutoff);
    } else {
      EXPECT_EQ(found.best.at(0).second.time, best);
    }
  }
}

TEST(DesignSearch, FindsWhatTryingEveryDesignFinds) {
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    Random random{seed};
    const auto one_of = [&](const std::vector<std::string>& list) {
      return list[random.below(size32(list))];
    };
    const SmallSpace space{
        {one_of({"npus=2,4", "cluster.network.nvlink.size=1,2", "cluster.npu=h100-sxm,a100-sxm"}),
         rail_key(one_of({"topology=switch,ring", "latency=1us,40us"})),
         rail_key(one_of({"bandwidth=1GB/s..64GB/s:x8", "bandwidth=100GB/s,4GB/s,20GB/s"}))},
        one_of({"", "cluster.collectives=nccl", "plan.overlap_gradients=false"}),
        {seed % 2 == 0 ? simulation::parallelism::kTinyDense
                       : simulation::parallelism::kTinyExperts}};
    const std::vector<TriedDesign> all = try_every_design(space);
    for (const Objective objective :
         {Objective::step_time, Objective::perf_per_cost, Objective::perf_per_watt}) {
      const Bill& limit = all[random.below(size32(all))].bill;
      Goal goal = within(limit.dollars, objective);
      if (random.below(2) == 0) goal = {.measure = goal.measure, .power = limit.watts};
      SCOPED_TRACE(::testing::Message()
                   << "seed " << seed << ", " << name_of(objective, kObjectives));
      const auto candidates = space.candidates(goal);
      const BranchAndBoundOptions options;
      BranchAndBound searcher{*candidates, goal, options};
      const Admits admits = [&](const Candidate& one) { return one.is_eligible(goal); };
      ASSERT_TRUE(searcher.run({.measure = goal.measure, .admits = admits, .work_limit = 100}));
      EXPECT_DOUBLE_EQ(incumbent_of(*candidates, goal.measure, admits)->score(goal.measure),
                       least_of(all, goal));
      for (const Candidate& candidate : *candidates) {
        EXPECT_LE(to_seconds(candidate.evaluations[0].finding.bound),
                  all[candidate.point].seconds[0]);
      }
    }
  }
}

TEST(DesignSearch, RulesOutThinnerNetworksWithoutSearchingThem) {
  const Goal goal = within(kUnlimited);
  for (const bool shortcuts : {true, false}) {
    const auto candidates =
        SmallSpace{{rail_key("bandwidth=1GB/s..32GB/s:x2")}, shortcuts ? "" : "shortcuts=false"}
            .candidates(goal);
    const BranchAndBoundOptions options;
    BranchAndBound searcher{*candidates, goal, options};
    searcher.run(
        {.measure = goal.measure, .admits = [](auto&) { return true; }, .work_limit = 100});
    // Only the best design is examined, and the next, which might have tied and won by its cost.
    EXPECT_EQ(searcher.examinations(), shortcuts ? 2 : 6);
    EXPECT_TRUE(candidates->back().is_settled(goal.measure));
  }
}

TEST(DesignSearch, CutShortGivesTheBestSoFarAndAGapThatHolds) {
  const SmallSpace space{{"npus=4,8", rail_key("topology=ring,switch")},
                         rail_key("bandwidth=2GB/s")};
  const Answer answer = space.search(within(kUnlimited), {.work_limit = 1e-6});
  const double best = least_of(try_every_design(space), answer.goal);
  EXPECT_FALSE(answer.finished);
  EXPECT_GE(answer.score(), best);
  EXPECT_LE(answer.score() / (1 + answer.gap()), best);
  EXPECT_THAT(answer.warnings.list(), Contains(HasSubstr("raise --work-limit")));
}

TEST(DesignSearch, GivesTheFrontAndRivalsOfOtherShapes) {
  const SmallSpace space{
      {"npus=4,8", rail_key("topology=switch,ring"), rail_key("bandwidth=4GB/s,40GB/s")},
      "cluster.prices.switch=100USD"};
  const std::vector<TriedDesign> all = try_every_design(space);
  const Answer answer = space.search(within(kUnlimited), {.rivals = 2});
  ASSERT_TRUE(answer.finished && answer.is_defence_finished);
  for (const TriedDesign& tried : all) {
    double best = kUnlimited;
    for (const Candidate* point : answer.front) {
      if (point->bill.dollars <= tried.bill.dollars) best = point->score(answer.goal.measure);
    }
    EXPECT_LE(best, tried.seconds[0] * (1 + kFrontTolerance));
  }
  // There are two shapes, so the second rival is of another size.
  const Candidate& winner = *answer.winner.design;
  ASSERT_EQ(answer.rivals.size(), 2);
  std::set<std::pair<std::string, std::string>> kinds{{winner.values[0], winner.values[1]}};
  for (const Finalist& rival : answer.rivals) {
    EXPECT_TRUE(kinds.emplace(rival.design->values[0], rival.design->values[1]).second);
    EXPECT_GE(rival.results[0].jobs[0].time(), answer.winner.results[0].jobs[0].time());
  }
}

TEST(DesignSearch, SaysHowFarAPriceMayMoveUnderABudget) {
  // The designs cost $4,000 in NPUs, and $160, $640 or $2,560 in NICs.
  const Answer answer = SmallSpace{{rail_key("bandwidth=4GB/s..64GB/s:x4")}}.search(within(5000));
  EXPECT_DOUBLE_EQ(answer.winner.design->bill.dollars, 4640);
  ASSERT_EQ(answer.margins.size(), 2);
  const PriceMargin& npu = answer.margins[0];
  const PriceMargin& nic = answer.margins[1];
  EXPECT_NEAR(npu.rise->factor, (5000.0 - 640) / 4000, 1e-9);
  EXPECT_NEAR(npu.fall->factor, (5000.0 - 2560) / 4000, 1e-9);
  EXPECT_NEAR(nic.rise->factor, 1000.0 / 640, 1e-9);
  EXPECT_NEAR(nic.fall->factor, 1000.0 / 2560, 1e-9);
  EXPECT_EQ(nic.rise->challenger, nullptr);
  EXPECT_TRUE(nic.fall->is_certain);
  EXPECT_EQ(nic.fall->challenger->point, 2);
}

TEST(DesignSearch, TheWinnerForADollarChangesJustPastEachMargin) {
  const std::vector varied{rail_key("bandwidth=2GB/s..512GB/s:x4")};
  const Goal goal = within(kUnlimited, Objective::perf_per_cost);
  const Answer answer = SmallSpace{varied}.search(goal);
  const std::vector<TriedDesign> all = try_every_design(SmallSpace{varied});
  const auto winner_at = [&](double nic_factor) {
    return std::ranges::min_element(all, {},
                                    [&](const TriedDesign& tried) {
                                      return tried.seconds[0] *
                                             (4000 + (nic_factor * (tried.bill.dollars - 4000)));
                                    }) -
           all.begin();
  };
  const PriceMargin& nic = answer.margins.at(1);
  for (const auto& [change, past] : {std::pair{*nic.fall, 0.999}, {*nic.rise, 1.001}}) {
    EXPECT_TRUE(change.is_certain);
    EXPECT_EQ(winner_at(change.factor / past), answer.winner.design->point);
    EXPECT_EQ(winner_at(change.factor * past), change.challenger->point);
  }
}

TEST(DesignSearch, WeighsWorkloadsAndSaysWhatEachLoses) {
  const SmallSpace space{
      {"npus=2,4,8", rail_key("bandwidth=1GB/s,100GB/s")},
      "",
      {simulation::parallelism::kTinyDense, simulation::parallelism::kTinyExperts}};
  const std::vector<TriedDesign> all = try_every_design(space);
  const Goal goal{.measure = {.objective = Objective::perf_per_cost, .weights = {3, 1}},
                  .budget = 9000};
  const Answer answer = space.search(goal);
  EXPECT_DOUBLE_EQ(answer.score(), least_of(all, goal));
  const TriedDesign& winner = all[answer.winner.design->point];
  for (std::size_t at = 0; at < 2; ++at) {
    Goal alone = goal;
    alone.measure.weights = {at == 0 ? 1.0 : 0, at == 1 ? 1.0 : 0};
    EXPECT_NEAR(answer.compromises.at(at).loss,
                (winner.seconds[at] * winner.bill.dollars / least_of(all, alone)) - 1, 1e-12);
  }
}

TEST(DesignSearch, FailuresCanFavourTheSmallerCluster) {
  // Two NPUs fail every 40 minutes and four every 20. Four then get through a restart and a
  // checkpoint less than a third as often, and are at most twice as fast.
  const SmallSpace space{{"npus=2,4"},
                         "run.failure_rate=6500 run.checkpoint_time=10min run.restart_time=40min "
                         "run.tokens=1e8 forecast.spares=enough"};
  EXPECT_EQ(space.search(within(kUnlimited)).winner.design->npus(), 4);
  const Answer answer = space.search(within(kUnlimited, Objective::time_to_train));
  EXPECT_EQ(answer.winner.design->npus(), 2);
  const Result& result = answer.winner.results[0];
  EXPECT_EQ(answer.score(), expected_run(answer.winner.design->evaluations[0].planned(),
                                         result.jobs[0].model->planned, result.network_in_use,
                                         result.jobs[0].time())
                                .days);
}

TEST(DesignSpares, ThatAreAskedForCountInTheCostAndThePower) {
  const Goal goal = within(kUnlimited);
  const auto bill_with = [&](const std::string& more) {
    const std::string idle = "cluster.npu.idle_power=100W cluster.power.host=0W ";
    return SmallSpace{{"npus=4"}, idle + more}.candidates(goal)->front().bill;
  };
  // Four NPUs cost $4,000, and their NICs $2,000. Three spare NPUs make one whole node of two.
  EXPECT_DOUBLE_EQ(bill_with("").dollars, 6000);
  EXPECT_DOUBLE_EQ(bill_with("forecast.spares=3").dollars, 9000);
  EXPECT_DOUBLE_EQ(bill_with("forecast.spares=3 forecast.policy=wait").dollars, 6000);
  const std::string no_network = "cluster.network.rail.cabling=built-in ";
  EXPECT_NEAR(bill_with(no_network + "forecast.spares=2").watts - bill_with(no_network).watts, 200,
              1e-6);
}

TEST(DesignSpares, AreBoughtForATimeToTrainWhileEachGainsMoreThanItCosts) {
  // Two nodes send two a day for a day's repair. With s spares the job waits for Erlang's
  // B(s + 1, 2) of the time: 2/3, 2/5, 4/19. So work costs 2 / (1/3), 3 / (3/5) or 4 / (15/19).
  const std::string faults =
      "run.failure_rate=182.5 run.checkpoint_time=1s run.restart_time=1s run.tokens=1e12 ";
  const SmallSpace space{{"npus=4"}, faults};
  const Answer answer = space.search(within(9000, Objective::time_to_train));
  const Candidate& winner = *answer.winner.design;
  EXPECT_EQ(winner.spare_npus, 2);
  EXPECT_DOUBLE_EQ(winner.bill.dollars, 9000);
  const double steps = 1e12 / (4 * 512);
  const double flawless_days = steps * to_seconds(winner.evaluations[0].finding.time) / 86'400;
  EXPECT_NEAR(flawless_days / answer.score(), 0.6, 0.02);

  EXPECT_THAT(
      testing::refusal([&] { return space.candidates(within(8999, Objective::time_to_train)); }),
      HasSubstr("at $9,000"));
  EXPECT_EQ(space.candidates(within(9000))->front().spare_npus, 0);
  // B(9, 2) is 1.9e-4, and B(10, 2) is 3.8e-5.
  const SmallSpace enough{{"npus=4"}, faults + "forecast.spares=enough"};
  EXPECT_EQ(enough.candidates(within(kUnlimited))->front().spare_npus, 18);
}

TEST(DesignSpares, AreNotBoughtWhereFailuresAreRare) {
  const Goal goal = within(6000, Objective::time_to_train);
  EXPECT_EQ(SmallSpace{{"npus=4"}}.candidates(goal)->front().spare_npus, 0);
}

TEST(DesignSpares, LeaveLessOfTheBudgetForAFreeBandwidth) {
  Goal goal = within(6600);
  goal.free = {"rail"};
  // $600 over six NPUs at $10.
  const SmallSpace space{{"npus=4"}, "forecast.spares=2"};
  EXPECT_NEAR(space.candidates(goal)->front().bandwidths[1], 10, 0.002);
}

TEST(FreeBandwidth, SpendsWhatTheBudgetLeaves) {
  Goal goal = within(4500);
  goal.free = {"rail"};
  const Answer answer = SmallSpace{{"npus=4,8"}}.search(goal);
  const Candidate& winner = *answer.winner.design;
  // $500 over four NPUs at $10.
  EXPECT_NEAR(winner.bandwidths[1], 12.5, 0.002);
  EXPECT_LE(winner.bill.dollars, 4500);
  EXPECT_GT(answer.front.size(), 2);
}

TEST(FreeBandwidth, StopsWhereMoreGainsNothing) {
  Goal goal = within(1e7);
  goal.free = {"rail"};
  const SmallSpace space{{"npus=4"}};
  const Answer answer = space.search(goal);
  EXPECT_LT(answer.winner.design->bill.dollars, 3e6);
  EXPECT_LE(answer.score(),
            1.0001 * best_seconds(SmallSpace{{rail_key("bandwidth=100TB/s")}}.settings_at(0)[0]));
}

TEST(FreeBandwidth, TwoDimensionsBeatAGridAtTheSameCost) {
  const std::string priced = "cluster.network.nvlink.cabling=copper";
  Goal goal = within(8000);  // 100 GB/s for each NPU, in all.
  double best_of_grid = kUnlimited;
  for (const int inner : {10, 30, 50, 70, 90}) {
    const SmallSpace one{
        {rail_key("bandwidth=") + std::to_string(100 - inner) + "GB/s"},
        priced + " cluster.network.nvlink.bandwidth=" + std::to_string(inner) + "GB/s"};
    best_of_grid = std::min(best_of_grid, best_seconds(one.settings_at(0)[0]));
  }
  goal.free = {"nvlink", "rail"};
  const Answer answer = SmallSpace{{"npus=4"}, priced}.search(goal);
  EXPECT_LE(answer.winner.design->bill.dollars, 8000);
  EXPECT_LE(answer.score(), best_of_grid * 1.001);
}

TEST(FreeBandwidth, BalancesTimeAgainstCost) {
  const SmallSpace grid{{rail_key("bandwidth=2GB/s..512GB/s:x2")}};
  Goal goal = within(kUnlimited, Objective::perf_per_cost);
  const double best_of_grid = least_of(try_every_design(grid), goal);
  goal.free = {"rail"};
  EXPECT_LE(SmallSpace{{"npus=4"}}.search(goal).score(), best_of_grid * 1.001);
}

TEST(DesignRecord, ASearchThatRestoresTheRowsHasNothingLeftToDo) {
  const SmallSpace space{{"npus=2,4", rail_key("bandwidth=4GB/s,40GB/s")}};
  const Goal goal = within(5000);
  const Answer first = space.search(goal);
  const auto candidates = space.candidates(goal);
  for (Candidate& candidate : *candidates)
    restore(candidate, row_of((*first.candidates)[candidate.point]), "");
  const Answer second = find_design(candidates, goal, {});
  EXPECT_EQ(second.work, 0);
  EXPECT_EQ(second.winner.design->point, first.winner.design->point);
  EXPECT_EQ(second.winner.results[0].jobs[0].time(),
            first.winner.design->evaluations[0].finding.time);
}

TEST(DesignSpace, NamesTheCheapestDesignWhenTheBudgetBuysNone) {
  const SmallSpace space{{"npus=4,2"}};
  EXPECT_THAT(testing::refusal([&] { return space.candidates(within(100)); }),
              AllOf(HasSubstr("budget of $100"), HasSubstr("design 2 (2), at $2,000")));
}

TEST(DesignSpace, BlamesTheBudgetAndNotADesignThatCannotBeBuilt) {
  const SmallSpace space{{rail_key("oversubscription=2,1")}};
  EXPECT_THAT(testing::refusal([&] { return space.candidates(within(100)); }),
              HasSubstr("the cheapest is design 2 (1), at $6,000"));
}

TEST(DesignSpace, OmitsADesignInWhichTheModelDoesNotFit) {
  const Answer answer = SmallSpace{{"cluster.npu.memory=1MiB,80GiB"}}.search(within(kUnlimited));
  EXPECT_EQ(answer.winner.design->point, 1);
  EXPECT_THAT(answer.warnings.list(), Contains(HasSubstr("no plan fits")));
  EXPECT_THAT(testing::refusal([] {
                return SmallSpace{{"cluster.npu.memory=1MiB,2MiB"}}.search(within(kUnlimited));
              }),
              HasSubstr("no plan fits"));
}

TEST(DesignSpace, AroundAClusterHasTheCountsThatTheBudgetComesNearest) {
  // At a quarter of its 50 GB/s, a node of two costs $2,250, so $100,000 buy 44.
  const Cluster cluster = SmallSpace{{"npus=4"}}.settings_at(0)[0].cluster;
  EXPECT_THAT(
      space_around(cluster, within(100'000), true),
      ElementsAre("npus=48,56,64,80", rail_key("topology=switch,rail-optimized,rail-only,fat-tree"),
                  rail_key("oversubscription=1,2,4"), rail_key("bandwidth=100Gb/s..1600Gb/s:x2")));
}

}  // namespace
}  // namespace astra::search::design
