// Long runs of models whose goodput follows on paper.

#include "simulation/forecast/runs.hpp"

#include <cmath>
#include <numeric>

#include <gtest/gtest.h>

#include "astra_core/random.hpp"
#include "simulation/forecast/interval.hpp"
#include "simulation/forecast/reserve.hpp"

namespace astra::simulation::forecast {
namespace {

/// An NPU fails every 1,000 s. Checkpoints, restarts and repairs are free, and lose no work.
RunModel flawless_recovery() {
  RunModel model{.step = 1e-3, .seconds = 2e6, .interval = 1e-3};
  model.failures_per_second[index_of(FailureKind::npu)] = 1e-3;
  model.repair = {.units = 10, .spares = kNone};
  return model;
}

/// With the model above, of 20,000 failures: most figures are then within 1% of their means.
double mean_over_runs(const RunModel& model, const auto& figure) {
  return percentiles_of(play_runs(model, {.runs = 10}), figure).mean;
}

double mean_goodput(const RunModel& model) { return mean_over_runs(model, &RunOutcome::goodput); }

double mean_loss(const RunModel& model, Loss loss) {
  return mean_over_runs(
      model, [&](const RunOutcome& run) { return run.lost[index_of(loss)] / run.seconds; });
}

TEST(LongRun, WithoutFailuresTakesItsWorkAndItsCheckpoints) {
  // 1,000 s of work in intervals of 300 s has three checkpoints of 10 s.
  RunModel model{.step = 1, .work = 1000, .interval = 300, .checkpoint = {.stall = 10}};
  const RunOutcome whole = play_run(model, 1, 0);
  EXPECT_DOUBLE_EQ(whole.seconds, 1030);
  EXPECT_DOUBLE_EQ(whole.lost[index_of(Loss::checkpoints)], 30);

  model.seconds = 615;  // Half-way through the second checkpoint.
  EXPECT_DOUBLE_EQ(play_run(model, 1, 0).work, 600);
}

TEST(LongRun, GivesDalysFormulaUnderHisAssumptions) {
  RunModel model = flawless_recovery();
  model.interval = 300;
  model.checkpoint.stall = 50;
  model.launch = 200;
  // An interval and its checkpoint take M exp(R / M) (exp((T + C) / M) - 1).
  const double daly = 300 / (1000 * std::exp(0.2) * (std::exp(0.35) - 1));
  EXPECT_NEAR(mean_goodput(model), daly, 0.005);
  EXPECT_NEAR(steady_goodput(model, 300), daly, 1e-12);
  EXPECT_NEAR(mean_over_runs(model, [](const RunOutcome& run) { return run.failures[0]; }), 2000,
              40);

  model.seconds = kNever;
  model.work = 1.2e6;
  EXPECT_NEAR(mean_over_runs(model, &RunOutcome::seconds) / (1.2e6 / daly), 1, 0.01);
}

TEST(LongRun, ACheckpointCountsOnlyOnceItIsSafe) {
  // Of each stretch without a failure, the first 250 s keep nothing.
  RunModel model = flawless_recovery();
  model.interval = 300;
  model.checkpoint.lag = 250;
  EXPECT_NEAR(mean_goodput(model), std::exp(-0.25) * 0.3 / (std::exp(0.3) - 1), 0.005);
}

TEST(CheckpointInterval, IsYoungsWhenFailuresAreRare) {
  RunModel model{.step = 1, .checkpoint = {.stall = 2}};
  model.failures_per_second[0] = 1e-6;
  // sqrt(2 x 2 x 10^6) = 2,000 s, less two thirds of a checkpoint.
  EXPECT_EQ(best_interval(model), 1999);
  model.step = 700;
  EXPECT_EQ(best_interval(model), 2100);
  model.checkpoint.lag = 3000;
  EXPECT_EQ(best_interval(model), 3500);
  model.failures_per_second[0] = 0;
  EXPECT_EQ(best_interval(model), kNever);
}

TEST(CheckpointInterval, BeatsEveryOtherCountOfSteps) {
  Random random{1};
  for (int round = 0; round < 30; ++round) {
    RunModel model{.step = 1 + (30 * random.uniform()),
                   .checkpoint = {.stall = 2000 * std::pow(random.uniform(), 4)}};
    model.failures_per_second[0] = 1e-3;
    const double best = steady_goodput(model, best_interval(model));
    for (int steps = 1; steps < 1000; ++steps) {
      ASSERT_GE(best * (1 + 1e-12), steady_goodput(model, steps * model.step)) << round;
    }
  }
}

TEST(RecoveryPolicies, WaitingLosesEachRepair) {
  RunModel model = flawless_recovery();
  model.repair = {.units = 10, .spares = 0, .time = 500};
  EXPECT_NEAR(mean_goodput(model), 1000.0 / 1500, 0.008);
  EXPECT_NEAR(mean_loss(model, Loss::repair), 500.0 / 1500, 0.008);

  // A crash takes no server away.
  model.failures_per_second = {};
  model.failures_per_second[index_of(FailureKind::software)] = 1e-3;
  EXPECT_EQ(mean_loss(model, Loss::repair), 0);
}

TEST(RecoveryPolicies, EnoughSparesLeaveOnlyTheRestart) {
  RunModel model = flawless_recovery();
  model.repair.time = 1e5;
  model.detection = 100;
  model.swap = 50;
  model.launch = 120;
  model.checkpoint.read = 30;
  // The job trains whenever the last failure is over 300 s past, and detects for the first 100.
  EXPECT_NEAR(mean_goodput(model), std::exp(-0.3), 0.005);
  EXPECT_NEAR(mean_loss(model, Loss::detection), 1 - std::exp(-0.1), 0.002);
}

TEST(RecoveryPolicies, FewSparesRunOutAsErlangSays) {
  // The job stops when a third server is away, and two are on average: B(3, 2) = 4 / 19.
  RunModel model = flawless_recovery();
  model.repair = {.units = 10, .spares = 2, .time = 2000};
  EXPECT_NEAR(mean_loss(model, Loss::repair), 4.0 / 19, 0.008);
}

TEST(RecoveryPolicies, ShrinkingTrainsOnTheReplicasThatAreLeft) {
  // Each of ten replicas is up for 10,000 s and then away for 2,500.
  RunModel model = flawless_recovery();
  model.repair = {.units = 10, .spares = 0, .time = 2500};
  model.shrink = {.parts = 10, .most_dropped = 9, .slowness = [](std::uint32_t) { return 1.0; }};
  EXPECT_NEAR(mean_goodput(model), 0.8, 0.005);
  EXPECT_NEAR(mean_loss(model, Loss::fewer_replicas), 0.2, 0.005);

  // With one to spare, 0, 1 and 2 are away in the ratio 1 : 2.5 : 2.5 x 2.25 / 2, and at 2 it
  // waits.
  model.shrink.most_dropped = 1;
  model.shrink.slowness = [](std::uint32_t) { return 1.5; };
  EXPECT_NEAR(mean_goodput(model), (1 + (2.5 * 0.9 / 1.5)) / 6.3125, 0.008);
}

TEST(RecoveryPolicies, AShrunkJobRestartsForAReturnOnlyIfThatPays) {
  // Half the job is away for 100 s. A restart of 10 s is worth it, so each failure costs two
  // restarts, and half the pace for the 90 s between them.
  RunModel model = flawless_recovery();
  model.failures_per_second[0] = 1e-5;
  model.seconds = 2e8;
  model.launch = 10;
  model.repair = {.units = 2, .spares = 0, .time = 100};
  model.shrink = {.parts = 2, .most_dropped = 1, .slowness = [](std::uint32_t) { return 1.0; }};
  EXPECT_NEAR(1 - mean_goodput(model), 65e-5, 2e-5);

  // One part in 20,000 is not, so it stays away until the next failure.
  model.shrink.parts = 20'000;
  EXPECT_NEAR(mean_loss(model, Loss::fewer_replicas), 1 / 20'000.0, 1e-6);
}

TEST(SpareRacks, AreNeededOnceARacksIdleServersAreGone) {
  const RepairModel rack{.units = 1, .idle_servers = 2, .spares = 0, .time = 100};
  Reserve reserve{rack};
  Random random{1};
  for (const double time : {0, 10, 105}) reserve.take_server(time, random);
  EXPECT_EQ(reserve.missing(), 0);  // The first was back at 100.
  reserve.take_server(106, random);
  EXPECT_EQ(reserve.missing(), 1);
  EXPECT_EQ(reserve.time_with_missing(0), 206);
}

TEST(DurableCheckpoints, AreAllThatIsLeftOfLocalOnesWhenAServerFails) {
  RunModel model = flawless_recovery();
  model.durable.interval = 1000;
  EXPECT_NEAR(mean_goodput(model), 1 / (std::exp(1) - 1), 0.008);
  model.failures_per_second = {};
  model.failures_per_second[index_of(FailureKind::software)] = 1e-3;
  EXPECT_NEAR(mean_goodput(model), 1, 1e-5);
}

TEST(DurableCheckpoints, AreNeededOnlyIfANeighbourFailsDuringTheRecovery) {
  // One recovery in 100 meets a second failure, which is of the other unit in half the cases. That
  // costs half an interval, which is so long that these losses are rare within it.
  RunModel model = flawless_recovery();
  model.seconds = 1e7;
  model.launch = 10;
  model.repair.units = 2;
  model.durable = {.interval = 4000, .only_for_pairs = true};
  EXPECT_NEAR(mean_loss(model, Loss::lost_work), 1e-3 * 0.01 * 0.5 * 2000, 0.0015);
}

TEST(SlowFaults, CostTheirShareOfTheTimeAtTheirPace) {
  // Stragglers are present for 1 - 1 / e of the time, and flaps for 1 - exp(-0.5).
  RunModel model{.step = 1, .seconds = 2e5};
  model.slow = {.per_second = {0.01, 0.005, 0}, .duration = {100, 100, 0}};
  model.slow.slowness = {1, 2, 1.25, 4, 1, 1, 1, 1};
  const double first = 1 - std::exp(-1);
  const double second = 1 - std::exp(-0.5);
  const double lost =
      (first * (1 - second) * 0.5) + ((1 - first) * second * 0.2) + (first * second * 0.75);
  EXPECT_NEAR(mean_goodput(model), 1 - lost, 0.008);
  // Together they share the loss as 1 to 0.25.
  EXPECT_NEAR(mean_loss(model, Loss::flaps), ((1 - first) * second * 0.2) + (first * second * 0.15),
              0.003);
}

RunModel drawn_run_model(Random& random) {
  const auto up_to = [&](double most) {
    return random.below(3) == 0 ? 0 : most * random.uniform();
  };
  RunModel model{.step = 1, .loading_slowness = 1 + up_to(0.3)};
  (random.below(2) == 0 ? model.seconds : model.work) = 2e4 * (1 + random.uniform());
  for (double& rate : model.failures_per_second) rate = up_to(3e-4);
  model.slow = {
      {up_to(1e-3), up_to(1e-3), up_to(1e-3)}, {50, 300, 10}, {1, 1.2, 1.5, 2, 1, 1.2, 1.5, 3}};
  model.checkpoint = {up_to(30), up_to(100), up_to(50)};
  model.interval = best_interval(model);
  model.durable = {up_to(2000), {up_to(3), up_to(200), up_to(50)}, random.below(2) == 0};
  model.detection = up_to(100);
  model.swap = up_to(100);
  model.launch = up_to(100);
  model.repair = {12, 8, 8, random.below(3), random.below(3), up_to(9000)};
  model.shrink = {4, 24, random.below(4),
                  [](std::uint32_t dropped) { return 1 + (0.01 * dropped); }};
  return model;
}

TEST(LongRun, AccountsForEverySecond) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed};
    const RunModel model = drawn_run_model(random);
    const RunOutcome run = play_run(model, seed, 0, true);
    EXPECT_NEAR(std::accumulate(run.lost.begin(), run.lost.end(), run.work) / run.seconds, 1, 1e-9);
    for (const double lost : run.lost) EXPECT_GE(lost, -1e-6);
    EXPECT_NEAR(model.work == kNever ? run.seconds / model.seconds : run.work / model.work, 1,
                1e-9);

    double after_failures = 0;
    for (const Loss loss : {Loss::lost_work, Loss::detection, Loss::repair, Loss::restart}) {
      after_failures += run.lost[index_of(loss)];
    }
    EXPECT_NEAR(std::accumulate(run.lost_to.begin(), run.lost_to.end(), 0.0), after_failures, 1e-5);
    for (std::size_t corner = 1; corner < run.progress.size(); ++corner) {
      const WorkAtTime before = run.progress[corner - 1];
      const WorkAtTime after = run.progress[corner];
      EXPECT_GE(after.seconds, before.seconds);
      EXPECT_LE(after.work - before.work, after.seconds - before.seconds + 1e-6);
    }
  }
}

TEST(LongRun, DependsOnTheSeedAndNotOnThreads) {
  RunModel model = flawless_recovery();
  model.seconds = 1e5;
  model.launch = 100;
  const auto goodput = [&](const RunBatch& batch) {
    return percentiles_of(play_runs(model, batch), &RunOutcome::goodput).mean;
  };
  EXPECT_EQ(goodput({.runs = 9, .threads = 3}), goodput({.runs = 9}));
  EXPECT_NE(goodput({.runs = 9, .seed = 2}), goodput({.runs = 9}));
}

TEST(RunPercentiles, InterpolateBetweenValues) {
  const Percentiles spread = percentiles_of(std::vector<double>{30, 10, 0, 20, 140});
  EXPECT_DOUBLE_EQ(spread.mean, 40);
  EXPECT_DOUBLE_EQ(spread.p5, 2);
  EXPECT_DOUBLE_EQ(spread.p50, 20);
  EXPECT_NEAR(spread.p95, 118, 1e-9);
}

}  // namespace
}  // namespace astra::simulation::forecast
