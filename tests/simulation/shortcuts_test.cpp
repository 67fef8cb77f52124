// Runs whose ranks are not alike: each shortcut against the run that plays everything.

#include <sstream>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "astra_core/hash.hpp"
#include "simulation/load_job.hpp"
#include "simulation/run.hpp"
#include "simulation/settings/resolve.hpp"
#include "tests/simulation/setups.hpp"
#include "tests/support/refusal.hpp"
#include "workloads/loops.hpp"

namespace astra::testing {

using namespace backends;
using namespace topologies;
using namespace workloads;
using namespace collectives;
using namespace simulation;

namespace {

using ::testing::HasSubstr;

class Choices {
 public:
  explicit Choices(std::uint64_t seed) : seed_{seed} {}
  template <typename Item>
  Item of(std::initializer_list<Item> items) {
    return items.begin()[mix(seed_, drawn_++) % items.size()];
  }

 private:
  std::uint64_t seed_;
  std::uint64_t drawn_ = 0;
};

/// A small model on DGX H100 nodes, changed by words of the form KEY=VALUE or --FLAG=VALUE.
Settings small_step(const std::string& changes) {
  std::vector<Option> options{{"cluster", "dgx-h100"}, {"threads", "1"}};
  std::istringstream words{
      "workload=llama3-8b model.layers=8 model.hidden=2048 model.feed_forward=4096 model.heads=16 "
      "model.vocabulary=4096 plan.seq_len=4096 plan.micro_batch=1 plan.bucket_size=1MB plan.cp=1 "
      "plan.order=tp-cp-ep-dp-pp " +
      changes};
  for (std::string word; words >> word;) {
    const std::size_t equals = word.find('=');
    options.push_back(word.starts_with("--")
                          ? Option{word.substr(2, equals - 2), word.substr(equals + 1)}
                          : Option{"set", word});
  }
  return resolve_settings(options);
}

std::string uneven_step(std::uint64_t seed) {
  Choices any{seed};
  const int tp = any.of({2, 4, 8, 8});
  const int pp = any.of({1, 2});
  const int dp = 16 / tp / (tp == 8 ? 1 : pp);
  return fmt::format(
      "npus={} seed={} plan.tp={} plan.pp={} plan.dp={} plan.vpp={} plan.global_batch={} "
      "plan.zero={} plan.recompute={} plan.overlap_tensor={} plan.overlap_gradients={} {} {} {}",
      tp * pp * dp, seed, tp, pp, dp, pp == 1 ? 1 : any.of({1, 2}), dp * any.of({2, 6, 10}),
      any.of({0, 1, 1, 2, 3}), any.of({"none", "none", "full"}), any.of({"true", "false"}),
      any.of({"true", "false"}),
      any.of({"--speed-spread=5%", "--speed-spread=30%", "--slow-npu=3=0.5", ""}),
      any.of({"--routing=ecmp", "--fail-link=1:rail.leaf1", "--slow-link=0:rail.leaf0=0.3",
              "--placement=random", "--placement=spread", "--backend=analytical", ""}),
      any.of({"--streams=1", "--streams=2", "", "", ""}));
}

void expect_near(Time first, Time second, Time step, double share) {
  EXPECT_NEAR(to_seconds(first), to_seconds(second), share * to_seconds(step));
}

void expect_same_ranks(const JobResult& fast, const JobResult& full) {
  for (std::size_t rank = 0; rank < full.ranks.size(); ++rank) {
    expect_near(fast.ranks[rank].finish, full.ranks[rank].finish, full.time(), 1e-6);
    expect_near(fast.ranks[rank].compute, full.ranks[rank].compute, full.time(), 1e-6);
    EXPECT_GE(fast.ranks[rank].idle, 0s);
  }
}

/// Holds a step to the run that plays everything. Says whether it plays under half the operations.
bool is_shortened_alike(const std::string& step_words) {
  SCOPED_TRACE(step_words);
  Settings settings = small_step(step_words);
  const Result fast = simulate(settings, {.collectives = true});
  settings.shortcuts = false;
  const Result full = simulate(settings, {.collectives = true});

  expect_same_ranks(fast.jobs[0], full.jobs[0]);
  const Time step = fast.jobs[0].time();
  const JobResult& job = full.jobs[0];
  expect_near(fast.jobs[0].ranks[job.last_rank].idle, job.ranks[job.last_rank].idle, step, 0.01);
  const CriticalPath& path = fast.explanation.critical_path;
  EXPECT_EQ(path.compute + path.communication + path.host + path.pipeline_bubble + path.straggler +
                path.other,
            step);
  expect_near(path.communication, full.explanation.critical_path.communication, step, 0.001);
  expect_near(fast.explanation.lower_bound, full.explanation.lower_bound, step, 0.001);
  const auto time_in_collectives = [](const Result& result) {
    Time total{};
    for (const CollectiveRow& row : result.explanation.collectives) {
      total += row.count * row.mean_time;
    }
    return total;
  };
  expect_near(time_in_collectives(fast), time_in_collectives(full), step, 0.001);
  const auto nodes_a_rank = [](const Result& result) {
    return result.simulated_ops / result.simulated_ranks;
  };
  return 2 * nodes_a_rank(fast) < nodes_a_rank(full);
}

TEST(Regions, GiveTheTimesOfTheFullRun) {
  int shortened = 0;
  for (std::uint64_t seed = 1; seed <= 24; ++seed) {
    shortened += is_shortened_alike(uneven_step(seed)) ? 1 : 0;
  }
  EXPECT_GE(shortened, 12);
}

/// A step whose layers call several communicators, which may cut across one another.
std::string step_of_many_groups(std::uint64_t seed) {
  Choices any{seed};
  const int pp = any.of({1, 2});
  return fmt::format(
      "model.experts=16 model.experts_per_token=4 model.layers=6 npus={} seed={} plan.pp={} "
      "plan.vpp=1 plan.global_batch=48 plan.recompute=none plan.zero=1 {} {} {} {} {}",
      16 * pp, seed, pp,
      any.of({"plan.tp=2 plan.ep=16 plan.etp=1", "plan.tp=1 plan.ep=16 plan.etp=1",
              "plan.tp=4 plan.ep=4 plan.etp=4", "plan.tp=4 plan.ep=2 plan.etp=1",
              "plan.tp=2 plan.cp=2 plan.ep=8 plan.etp=2"}),
      any.of({"plan.expert_dispatch=per-expert", "", ""}),
      any.of({"--speed-spread=5%", "--slow-npu=3=0.5", "--slow-npu=3=0.9", ""}),
      any.of({"--routing=ecmp", "--slow-link=0:rail.leaf0=0.3", "--placement=random",
              "--backend=analytical", ""}),
      any.of({"--streams=1", "--streams=2", "plan.expert_imbalance=30%", "", ""}));
}

TEST(SteppedRegions, GiveTheTimesOfTheFullRunAcrossCommunicators) {
  int shortened = 0;
  for (std::uint64_t seed = 1; seed <= 16; ++seed) {
    shortened += is_shortened_alike(step_of_many_groups(seed)) ? 1 : 0;
  }
  EXPECT_GE(shortened, 6);
}

TEST(Regions, GiveTheTimesOfTheFullRunBesideAnotherJob) {
  for (const char* placement : {"packed", "spread", "random"}) {
    Settings settings = small_step(
        "npus=32 plan.tp=4 plan.pp=1 plan.dp=4 plan.global_batch=16 plan.zero=1 "
        "plan.recompute=none --speed-spread=10% --routing=ecmp");
    settings.jobs[0].npus = 16;
    settings.jobs.push_back(settings.jobs[0]);
    settings.jobs[1].placement = placement;
    const Result fast = simulate(settings);
    settings.shortcuts = false;
    const Result full = simulate(settings);

    expect_same_ranks(fast.jobs[0], full.jobs[0]);
    expect_same_ranks(fast.jobs[1], full.jobs[1]);
    EXPECT_LT(fast.simulated_ops, full.simulated_ops);
  }
}

TEST(ARegion, TakesTheSlowestMembersComputeAndEachCollective) {
  // Each of four rounds: 10 us at half speed, and an all-gather that sends 1,000 bytes at 1 GB/s.
  Settings settings = cluster_of({dimension(Shape::switched, 2)});
  settings.grain = Grain::phases;
  settings.slow_npus = {{NpuId{1}, 0.5}};
  const Workload workload = workload_of(2, {}, [](ProgramBuilder& rank, Rank) {
    const std::uint32_t first = rank.compute("work", 10us);
    const std::uint32_t end = rank.close_loop(
        first, 4, {rank.collective("it", CollectiveKind::all_gather, 2000_B, 0, {first})});
    rank.compute("tail", 1us, {end});
  });

  const Result result = run(settings, workload);

  EXPECT_EQ(result.simulated_ops, 2);
  const RankResult& quick = result.jobs[0].ranks[0];
  EXPECT_EQ(result.jobs[0].time(), 86us);
  EXPECT_EQ(quick.finish, 85us);
  EXPECT_EQ(quick.compute, 41us);
  EXPECT_EQ(quick.exposed_communication, 4us);
  EXPECT_EQ(result.explanation.critical_path.communication, 4us);
  EXPECT_EQ(result.explanation.critical_path.straggler, 41us);
}

TEST(ASteppedRegion, CountsTwoCollectivesThatShareALinkOnce) {
  // Each of four rounds: 10 us at half speed, and then two all-gathers of different communicators,
  // which each send 1,000 bytes over the same 1 GB/s, and so end together after 2 us.
  Settings settings = cluster_of({dimension(Shape::switched, 2)});
  settings.grain = Grain::phases;
  settings.cluster.streams = 0;
  settings.slow_npus = {{NpuId{1}, 0.5}};
  const Workload workload = workload_of(2, {{0, 1}}, [](ProgramBuilder& rank, Rank) {
    const std::uint32_t first = rank.compute("work", 10us);
    const std::uint32_t one =
        rank.collective("one", CollectiveKind::all_gather, 2000_B, 0, {first});
    const std::uint32_t two =
        rank.collective("two", CollectiveKind::all_gather, 2000_B, 1, {first});
    rank.compute("tail", 1us, {rank.close_loop(first, 4, {one, two})});
  });

  const Result result = run(settings, workload);

  // Each rank plays its region, and joins eight collectives.
  EXPECT_EQ(result.simulated_ops, 2 * (1 + 8));
  const RankResult& quick = result.jobs[0].ranks[0];
  EXPECT_EQ(result.jobs[0].time(), 90us);
  EXPECT_EQ(quick.finish, 89us);
  EXPECT_EQ(quick.compute, 41us);
  EXPECT_EQ(quick.exposed_communication, 8us);
  EXPECT_EQ(result.explanation.critical_path.communication, 8us);
  EXPECT_EQ(result.explanation.critical_path.straggler, 41us);
}

TEST(ATimeline, ShowsEveryTaskOfARankThatPlaysRegions) {
  Settings settings = small_step(
      "npus=16 plan.tp=8 plan.pp=2 plan.vpp=1 plan.global_batch=6 plan.zero=1 plan.recompute=none "
      "--speed-spread=5%");
  const Details details{.timeline = true, .ranks = {3}};
  const Timeline fast = *simulate(settings, details).explanation.timeline;
  settings.shortcuts = false;
  const Timeline full = *simulate(settings, details).explanation.timeline;

  ASSERT_EQ(fast.ranks[0].spans.size(), full.ranks[0].spans.size());
  for (std::size_t span = 0; span < full.ranks[0].spans.size(); ++span) {
    expect_near(fast.ranks[0].spans[span].end, full.ranks[0].spans[span].end, 1ns, 1);
  }
}

Workload workload_for(const Settings& settings) {
  const auto topology = build_topology(settings.cluster.network, settings.seed);
  Warnings warnings;
  return load_job(settings, settings.jobs[0], *topology, Placer{*topology, 1}, warnings).workload;
}

TEST(Loops, GiveTheTimesOfTheirUnrolledPrograms) {
  for (std::uint64_t seed = 101; seed <= 112; ++seed) {
    SCOPED_TRACE(uneven_step(seed));
    Settings settings = small_step(uneven_step(seed));
    settings.shortcuts = false;
    const Workload looped = workload_for(settings);
    const Workload flat = unrolled(looped);

    EXPECT_EQ(std::ssize(flat.programs[0]->ops), op_count(*looped.programs[0]));
    const Result result = run(settings, looped);
    const Result expected = run(settings, flat);
    expect_same_ranks(result.jobs[0], expected.jobs[0]);
    EXPECT_EQ(result.axes[0].bytes, expected.axes[0].bytes);
  }
}

TEST(Loops, KeepAProgramsLengthApartFromItsMicroBatches) {
  const auto nodes = [](int batch) {
    return workload_for(small_step(fmt::format("npus=16 plan.tp=8 plan.pp=2 plan.vpp=2 plan.zero=1 "
                                               "plan.recompute=none plan.global_batch={}",
                                               batch)))
        .programs[0]
        ->ops.size();
  };
  EXPECT_EQ(nodes(20), nodes(20'000));
}

TEST(FixedRounds, GiveTheTimesOfTheMessagesWhenMembersStartApart) {
  int worked_out = 0;
  for (std::uint64_t seed = 1; seed <= 60; ++seed) {
    SCOPED_TRACE(seed);
    Choices any{seed};
    const Shape shape =
        any.of({Shape::switched, Shape::switched, Shape::ring, Shape::fully_connected});
    std::vector dimensions{dimension(shape, any.of({2U, 4U, 5U}), 1_GBps, any.of({0ns, 700ns}))};
    if (any.of({false, true})) dimensions.push_back(dimension(Shape::switched, 3, 2_GBps, 1us));
    Settings settings =
        cluster_of(dimensions, {any.of({Pattern::one_way_ring, Pattern::ring, Pattern::direct,
                                        Pattern::halving_doubling})});
    settings.backend = Backend::analytical;
    settings.speed_spread = 0.4;
    settings.seed = seed;
    settings.cluster.collectives.endpoint_delay = any.of({0ns, 10ns});
    if (shape != Shape::switched && any.of({false, true})) {
      settings.cluster.network.faults = {{"0", "1", 0.5}};
    }
    const CollectiveKind kind = any.of({CollectiveKind::all_reduce, CollectiveKind::all_gather,
                                        CollectiveKind::all_to_all, CollectiveKind::broadcast});
    const Workload workload = workload_of(npus_of(settings), {}, [&](ProgramBuilder& rank, Rank) {
      std::uint32_t last = kNone;
      for (int round = 0; round < 2; ++round) {
        last = rank.collective("it", kind, 60_KiB, 0, {rank.compute("work", 50us, {last})});
      }
    });
    const Result fast = run(settings, workload);
    settings.shortcuts = false;

    expect_same_ranks(fast.jobs[0], run(settings, workload).jobs[0]);
    worked_out += fast.transfers == 0 ? 1 : 0;
  }
  EXPECT_GE(worked_out, 15);
}

TEST(APreparedRun, PlaysAgainWithOtherSpeeds) {
  const Settings settings = cluster_of({dimension(Shape::switched, 2)});
  const auto topology = build_topology(settings.cluster.network, 1);
  const Workload workload =
      workload_of(2, {}, [](ProgramBuilder& rank, Rank) { rank.compute("work", 10us); });
  const PlacedJob job{settings.jobs.data(), &workload, {NpuId{1}, NpuId{0}}};
  PreparedRun prepared{settings, *topology, {&job, 1}};

  EXPECT_EQ(prepared.play(std::vector{1.0, 1.0}).jobs[0].time(), 10us);
  const JobResult again = prepared.play(std::vector{0.25, 2.0}).jobs[0];
  EXPECT_EQ(again.ranks[0].finish, 5us);
  EXPECT_EQ(again.ranks[1].finish, 40us);
}

TEST(ARunOfHours, IsRefusedWithTheHintThatApplies) {
  Settings settings = small_step(
      "npus=4096 plan.tp=8 plan.pp=1 plan.dp=512 plan.zero=1 plan.recompute=none "
      "plan.global_batch=102400000");
  settings.shortcuts = false;
  EXPECT_THAT(refusal([&] { return simulate(settings); }), HasSubstr("leave out --no-shortcuts"));
}

}  // namespace
}  // namespace astra::testing
