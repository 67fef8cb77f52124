// NPUs and links that change within a step. 1 GB/s is 1 byte/ns.

#include <gmock/gmock.h>

#include "astra_core/random.hpp"
#include "backends/packet/transport_settings.hpp"
#include "simulation/traffic.hpp"
#include "tests/simulation/setups.hpp"
#include "tests/support/refusal.hpp"
#include "workloads/loops.hpp"

namespace astra::testing {

using namespace backends;
using namespace topologies;
using namespace workloads;
using namespace simulation;

namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr std::array kFluidsAndQueues{Backend::flow, Backend::analytical, Backend::queueing};

TimedFault cable_fault(std::string first, std::string second, double speed, Time start,
                       Time end = Time::max()) {
  return {{std::move(first), std::move(second), speed}, start, end};
}

Settings with_timed(Settings settings, Backend backend, std::vector<TimedFault> faults) {
  settings.backend = backend;
  settings.cluster.network.timed_faults = std::move(faults);
  return settings;
}

TrafficResult flows_under(const Settings& settings, const std::vector<Flow>& flows) {
  return time_flows(settings, *build_topology(settings.cluster.network, settings.seed), flows);
}

/// When 1,000 bytes from NPU 0 reach NPU 1.
Time kilobyte_arrives(const Settings& settings) {
  return flows_under(settings, {{NpuId{0}, NpuId{1}, 1000_B}}).finishes[0];
}

TEST(TimedLinks, SlowStopAndRecoverUnderAFlow) {
  const Settings pair = cluster_of({dimension(Shape::fully_connected, 2)});
  for (const Backend backend : kFluidsAndQueues) {
    const auto arrival = [&](std::vector<TimedFault> faults) {
      return kilobyte_arrives(with_timed(pair, backend, std::move(faults)));
    };
    EXPECT_EQ(arrival({cable_fault("0", "1", 0.5, 500ns)}), 1500ns);
    EXPECT_EQ(arrival({cable_fault("1", "0", 0.5, 200ns, 400ns)}), 1100ns);
    EXPECT_EQ(arrival({cable_fault("0", "1", 0, 200ns, 500ns)}), 1300ns);
    EXPECT_EQ(arrival({cable_fault("0", "1", 0, 1000ns)}), 1000ns);
    // Speeds multiply: 200 ns at a half, 200 at a quarter and 200 at a half move 250 bytes.
    EXPECT_EQ(
        arrival({cable_fault("0", "1", 0.5, 0ns, 400ns), cable_fault("0", "1", 0.5, 200ns, 600ns)}),
        1350ns);
    EXPECT_THAT(refusal([&] { return arrival({cable_fault("0", "1", 0, 200ns)}); }),
                HasSubstr("failed for good"));
  }
}

TEST(TimedLinks, ShareWhatIsLeftOfASlowLink) {
  const Settings star = cluster_of({dimension(Shape::switched, 3)});
  const std::vector<Flow> flows{{NpuId{1}, NpuId{0}, 1000_B}, {NpuId{2}, NpuId{0}, 2000_B}};
  const TimedFault slow = cable_fault("0", "dim0.switch0", 0.5, 1000ns, 4000ns);

  // Each has sent 500 by 1,000 ns. The first needs 2,000 more, and the second then has 1,000 left.
  EXPECT_THAT(flows_under(with_timed(star, Backend::flow, {slow}), flows).finishes,
              ElementsAre(3000ns, 4500ns));
  EXPECT_THAT(flows_under(with_timed(star, Backend::queueing, {slow}), flows).finishes,
              ElementsAre(1000ns, 4500ns));
}

TEST(TimedLinks, AreLeftForADetourAfterTheDelayAndTakenAgain) {
  // The way round the ring of four is three links long.
  Settings ring = cluster_of({dimension(Shape::ring, 4)});
  for (const Backend backend : kFluidsAndQueues) {
    Settings failing = with_timed(ring, backend, {cable_fault("0", "1", 0, 400ns)});
    const TrafficResult result = flows_under(failing, {{NpuId{0}, NpuId{1}, 1000_B}});
    EXPECT_EQ(result.finishes[0], 1000ns);
    EXPECT_EQ(result.axes[0].bytes, 400 + (3 * 600));

    failing.cluster.network.reroute_delay = 250ns;
    EXPECT_EQ(kilobyte_arrives(failing), 1250ns);
    // The link is back before the routes have left it.
    failing.cluster.network.timed_faults[0].end = 500ns;
    EXPECT_EQ(kilobyte_arrives(failing), 1100ns);
  }
  const Settings flapping =
      with_timed(ring, Backend::flow, {cable_fault("0", "1", 0, 400ns, 500ns)});
  EXPECT_EQ(flows_under(flapping, {{NpuId{0}, NpuId{1}, 1000_B}}).axes[0].bytes, 900 + (3 * 100));
}

TEST(TimedLinks, FailForGoodUnderPacketsThatHaveAnotherPath) {
  DimensionSpec tree = dimension(Shape::fat_tree, 16, 50_GBps, 1us);
  tree.radix = 8;
  Settings settings = with_timed(cluster_of({tree}), Backend::packet, {});
  settings.transport = std::make_shared<const TransportSettings>();
  const auto arrival = [&] {
    return to_nanoseconds(flows_under(settings, {{NpuId{0}, NpuId{15}, 2_MB}}).finishes[0]);
  };
  const double healthy = arrival();
  settings.cluster.network.timed_faults = {cable_fault("dim0.leaf3", "dim0.spine1", 0, 10us)};
  EXPECT_NEAR(arrival(), healthy, 0.1 * healthy);
  settings.cluster.network.reroute_delay = 200us;
  EXPECT_GT(arrival(), 1.5 * healthy);
  settings.cluster.network.timed_faults = {cable_fault("15", "dim0.leaf3", 0, 10us)};
  EXPECT_THAT(refusal(arrival), HasSubstr("no other path"));
}

TEST(TimedNpus, LoseWhatTheyDoNotComputeWhileSlow) {
  Settings settings = cluster_of({dimension(Shape::switched, 2)});
  const Workload workload = workload_of(2, {}, [](ProgramBuilder& rank, Rank) {
    const auto second = rank.compute("second", 600ns, {rank.compute("first", 400ns)});
    rank.collective("meet", CollectiveKind::barrier, {}, 0, {second});
  });
  settings.npu_faults = {{NpuId{1}, 0.5, 300ns, 700ns}, {NpuId{1}, 0, 900ns, 1000ns}};

  const Result result = run(settings, workload);

  EXPECT_EQ(result.jobs[0].time(), 1300ns);
  EXPECT_GE(result.explanation.critical_path.straggler, 300ns);
  EXPECT_THAT(result.explanation.bottleneck.sentence, HasSubstr("NPU 1 slows down"));
}

TEST(Neighbours, StartLateAndRepeat) {
  // Ranks 0 and 1 of each job lie in different nodes, whose uplink they share.
  DimensionSpec uplink = dimension(Shape::switched, 2);
  uplink.bandwidth_of = BandwidthOf::group;
  Settings settings = cluster_of({dimension(Shape::switched, 2, 1000_GBps), uplink});
  settings.jobs.resize(2, {.placement = "spread"});
  settings.jobs[0].placement = "spread";
  const auto sending = [](Bytes size) {
    return workload_of(2, {}, [=](ProgramBuilder& rank, Rank number) {
      // The edge leads backwards, as it may in a trace.
      const auto message =
          number == 0 ? rank.send("data", {1}, size) : rank.receive("data", {0}, size);
      rank.order(rank.add({.kind = OpKind::wait}, "ready"), message);
    });
  };
  const std::array workloads{sending(1000_B), sending(100_B)};
  const auto times = [&] {
    const Result result = simulate(settings, workloads, {});
    return std::array{result.jobs[0].time(), result.jobs[1].time()};
  };
  EXPECT_THAT(times(), ElementsAre(1100ns, 200ns));
  settings.jobs[1].start = 950ns;
  EXPECT_THAT(times(), ElementsAre(1050ns, 150ns));
  settings.jobs[1].start = 500ns;
  settings.jobs[1].repeat = 3;
  EXPECT_THAT(times(), ElementsAre(1300ns, 200ns));
  settings.jobs[1].repeat = 0;
  EXPECT_EQ(times()[0], 1500ns);
}

/// Pairs of ranks compute and all-reduce in a loop, and then all ranks all-reduce.
Workload pairs_then_all(std::uint32_t ranks) {
  std::vector<std::vector<Rank>> pairs;
  for (Rank rank = 0; rank < ranks; rank += 2) pairs.push_back({rank, rank + 1});
  return workload_of(ranks, pairs, [](ProgramBuilder& rank, Rank number) {
    const auto layer = rank.compute("layer", 2us);
    const auto sum =
        rank.collective("sum", CollectiveKind::all_reduce, 8_KiB, 1 + (number / 2), {layer});
    const auto done = rank.close_loop(layer, 6, {sum});
    rank.collective("gradients", CollectiveKind::all_reduce, 16_KiB, 0, {done});
  });
}

Settings ring_of_rings(Random& random) {
  Settings settings = cluster_of(
      {dimension(Shape::ring, 4, 8_GBps, 100ns), dimension(Shape::ring, 3, 2_GBps, 500ns)});
  settings.cluster.streams = 0;
  settings.grain = random.below(3) == 0 ? Grain::messages : Grain::phases;
  settings.backend = kFluidsAndQueues[random.below(3)];
  settings.cluster.network.routing = random.below(3) == 0 ? Routing::ecmp : Routing::spray;
  return settings;
}

TimedFault random_ring_fault(Random& random) {
  const std::uint32_t npu = random.below(12);
  const std::uint32_t other =
      random.below(2) == 0 ? (npu + 4) % 12 : (npu / 4 * 4) + ((npu + 1) % 4);
  const Time start = random.below(30) * 1us;
  return cable_fault(std::to_string(npu), std::to_string(other), 0.25 * random.below(3), start,
                     start + ((1 + random.below(20)) * 1us));
}

TEST(TimedFaults, GiveTheSameStepWithAndWithoutShortcuts) {
  const Workload workload = pairs_then_all(12);
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed, 1};
    Settings settings = ring_of_rings(random);
    settings.cluster.network.reroute_delay = random.below(3) * 1us;
    for (std::uint32_t left = 1 + random.below(3); left-- > 0;) {
      settings.cluster.network.timed_faults.push_back(random_ring_fault(random));
    }
    if (seed % 2 == 0) settings.npu_faults = {{NpuId{random.below(12)}, 0.5, 3us, 9us}};

    const Result quick = run(settings, workload, {.timeline = true});
    settings.shortcuts = false;
    const Time full = run(settings, workload).jobs[0].time();

    EXPECT_NEAR(to_seconds(quick.jobs[0].time()) / to_seconds(full), 1, 1e-3);
    const CriticalPath& path = quick.explanation.critical_path;
    EXPECT_EQ(path.compute + path.communication + path.straggler + path.other,
              quick.jobs[0].time());
    EXPECT_LE(quick.explanation.lower_bound, quick.jobs[0].time());
  }
}

TEST(TimedFaults, ChangeNothingAfterTheEndAndActAsLastingOnesFromTheStart) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed, 2};
    Settings settings = ring_of_rings(random);
    std::vector<Flow> flows;
    flows.reserve(12);
    for (std::uint32_t src = 0; src < 12; ++src) {
      flows.push_back({NpuId{src}, NpuId{(src + 1 + random.below(11)) % 12},
                       1_KiB * (1 + random.below(8)), random.below(2000) * 1ns});
    }
    const std::vector<Time> healthy = flows_under(settings, flows).finishes;
    TimedFault fault = random_ring_fault(random);
    fault.end = Time::max();
    fault.start = 1s;
    EXPECT_EQ(flows_under(with_timed(settings, settings.backend, {fault}), flows).finishes,
              healthy);

    // Whole messages take equal paths in turn, and a lasting fault changes how many there are.
    if (settings.backend == Backend::queueing) continue;
    fault.start = {};
    const auto timed = flows_under(with_timed(settings, settings.backend, {fault}), flows).finishes;
    settings.cluster.network.faults = {fault.fault};
    const auto lasting = flows_under(settings, flows).finishes;
    for (std::size_t flow = 0; flow < flows.size(); ++flow) {
      EXPECT_NEAR(to_nanoseconds(timed[flow]), to_nanoseconds(lasting[flow]), 0.01);
    }
  }
}

}  // namespace
}  // namespace astra::testing
