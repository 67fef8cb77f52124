#include <algorithm>
#include <array>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "astra_core/random.hpp"
#include "backends/counters.hpp"
#include "backends/packet/transport_settings.hpp"
#include "simulation/traffic.hpp"
#include "tests/simulation/setups.hpp"
#include "tests/support/refusal.hpp"

namespace astra::testing {

using namespace backends;
using namespace topologies;
using namespace workloads;
using namespace collectives;
using namespace simulation;

namespace {

using ::testing::HasSubstr;

constexpr std::array kBothTransports{TransportKind::nscc, TransportKind::roce};

DimensionSpec at_400_gbps(Shape shape, std::uint32_t size) {
  DimensionSpec spec = dimension(shape, size, 50_GBps, 1us);
  spec.radix = 8;
  return spec;
}

Settings with_packets(std::vector<DimensionSpec> dimensions, const TransportSettings& transport) {
  Settings settings = cluster_of(std::move(dimensions));
  settings.backend = Backend::packet;
  settings.transport = std::make_shared<const TransportSettings>(transport);
  if (transport.kind == TransportKind::roce) settings.cluster.network.routing = Routing::ecmp;
  return settings;
}

TrafficResult played(const Settings& settings, const std::vector<Flow>& flows) {
  return time_flows(settings, *build_topology(settings.cluster.network, settings.seed), flows);
}

double last_us(const Settings& settings, const std::vector<Flow>& flows) {
  return to_nanoseconds(std::ranges::max(played(settings, flows).finishes)) / 1e3;
}

Settings changed(Settings settings, const auto& change) {
  change(settings);
  return settings;
}
Settings as_fluid(const Settings& settings) {
  return changed(settings, [](Settings& other) { other.backend = Backend::flow; });
}
Settings in_full(const Settings& settings) {
  return changed(settings, [](Settings& other) { other.shortcuts = false; });
}

std::vector<Flow> incast_of(std::uint32_t senders, Bytes size) {
  std::vector<Flow> flows;
  for (std::uint32_t src = 1; src <= senders; ++src) flows.push_back({NpuId{src}, NpuId{0}, size});
  return flows;
}

std::int64_t total_of(const NetworkCounters& counters, std::int64_t LinkCounters::* count) {
  std::int64_t sum = 0;
  for (const LinkCounters& link : counters.links) sum += link.*count;
  return sum;
}

TEST(Packets, ALoneFlowTakesItsWireBytesAndOnePacketMoreForEachSwitch) {
  const std::vector<Flow> flow{{NpuId{0}, NpuId{15}, 1_MB}};
  const std::vector tree{at_400_gbps(Shape::fat_tree, 16)};
  // 245 packets add 64 bytes each. Three switches store 4,150 bytes, and there are four links.
  const Settings nscc = changed(with_packets(tree, {}),
                                [](auto& one) { one.cluster.network.routing = Routing::ecmp; });
  EXPECT_EQ(played(nscc, flow).finishes[0], Time{(1'015'680 + (3 * 4150)) * 20} + 4us);
  // 1,000 packets of 1,036 bytes take 21 ns each on ns-3's clock.
  EXPECT_EQ(played(with_packets(tree, {TransportKind::roce}), flow).finishes[0], 1003 * 21ns + 4us);
}

TEST(Packets, AMessageOfNoBytesIsOneHeader) {
  const Settings settings = with_packets({at_400_gbps(Shape::switched, 2)}, {});
  EXPECT_EQ(played(settings, {{NpuId{0}, NpuId{1}, 0_B}}).finishes[0], Time{2 * 64 * 20} + 2us);
}

/// A small network of any shape, with any transport and routing, and perhaps a fault.
Settings random_packet_cluster(Random& random) {
  constexpr std::array kShapesToDraw{Shape::switched, Shape::fat_tree,      Shape::fully_connected,
                                     Shape::mesh,     Shape::dragonfly,     Shape::hypercube,
                                     Shape::torus,    Shape::rail_optimized};
  const Shape shape = kShapesToDraw[random.below(kShapesToDraw.size())];
  std::vector<DimensionSpec> dimensions{at_400_gbps(shape, 16)};
  dimensions[0].latency = 200ns * (1 + random.below(5));
  if (shape == Shape::rail_optimized || random.below(4) == 0) {
    dimensions.insert(dimensions.begin(), dimension(Shape::switched, 2, 200_GBps, 100ns));
    if (shape == Shape::switched) dimensions[1].bandwidth_of = BandwidthOf::group;
  }
  TransportSettings transport{kBothTransports[random.below(2)]};
  if (random.below(3) == 0) transport.fluid.emplace();
  transport.payload = 4000;
  transport.nscc.entropy = static_cast<Entropy>(random.below(4));
  transport.nscc.trimming = random.below(4) != 0;
  transport.roce.whole_nanoseconds = false;
  transport.roce.has_win = random.below(2) == 0;
  transport.roce.cc_mode = random.below(2) == 0 ? kDcqcnMode : 12;
  Settings settings = with_packets(dimensions, transport);
  settings.seed = random.bits() % 1000;
  NetworkSpec& network = settings.cluster.network;
  network.routing = static_cast<Routing>(random.below(3));
  if (network.routing == Routing::ecmp) network.queue_pairs = 1 + random.below(3);
  if (dimensions.size() == 1 && (shape == Shape::mesh || shape == Shape::torus)) {
    network.faults.push_back({"0", "1", random.below(2) * 0.25});
  }
  if (dimensions.size() == 1 && shape == Shape::fat_tree) {
    network.faults.push_back({"dim0.leaf0", "dim0.spine1", random.below(2) * 0.25});
  }
  return settings;
}

TEST(Packets, ConserveBytesLoseNothingUnderPfcAndBeatNoLinksRate) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed};
    const Settings settings = random_packet_cluster(random);
    // Flows in a server may have no packets, so all of these leave theirs. Half go to one NPU.
    const std::uint32_t server = npus_of(settings) / 16;
    std::vector<Flow> flows;
    Bytes bytes;
    while (flows.size() < 20) {
      const std::uint32_t src = random.below(npus_of(settings));
      const std::uint32_t dst = flows.size() % 2 == 0 ? 0 : random.below(npus_of(settings));
      if (src / server == dst / server) continue;
      flows.push_back(
          {NpuId{src}, NpuId{dst}, Bytes{random.below(400'000)}, random.below(5) * 1us});
      bytes = bytes + flows.back().size;
    }
    const TrafficResult result = played(settings, flows);
    const NetworkCounters& counters = *result.counters;
    EXPECT_EQ(counters.packets.delivered, bytes);
    EXPECT_EQ(result.finishes, played(settings, flows).finishes);
    for (const LinkCounters& link : counters.links) {
      EXPECT_LE(Bytes{static_cast<std::int64_t>(link.payload_bytes)} / link.bandwidth,
                std::ranges::max(result.finishes));
    }
    if (settings.transport->kind == TransportKind::roce) {
      EXPECT_EQ(counters.packets.control, counters.packets.data);
      EXPECT_EQ(counters.packets.resent + total_of(counters, &LinkCounters::drops), 0);
    } else {
      EXPECT_GE(counters.packets.resent, total_of(counters, &LinkCounters::trims) > 0 ? 1 : 0);
    }
  }
}

TEST(Packets, ALoneFlowAgreesWithTheFluidButForHeaders) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed, 1};
    Settings settings = random_packet_cluster(random);
    settings.cluster.network.faults.clear();
    settings.cluster.network.queue_pairs = 1;
    const std::vector<Flow> flow{{NpuId{random.below(8)}, NpuId{8 + random.below(8)}, 4_MB}};
    const PacketSizes sizes = settings.transport->sizes();
    const double fluid = last_us(as_fluid(settings), flow);
    const double packets = last_us(settings, flow);
    EXPECT_GE(packets, fluid);
    // Each of up to eight switches stores a packet, for 0.08 us.
    EXPECT_LE(packets, (fluid * sizes.full() / sizes.payload) + 0.7);
  }
}

TEST(Packets, PausesKeepAnIncastWithinTheSwitchsMemoryAndHoldUpABystander) {
  TransportSettings transport{TransportKind::roce, 4000};
  transport.roce.cc_mode = 12;
  transport.roce.has_win = false;
  transport.roce.buffer_size = 2_MiB;
  std::vector<Flow> flows = incast_of(6, 2_MB);
  flows.push_back({NpuId{1}, NpuId{7}, 2_MB});
  const Settings settings = with_packets({at_400_gbps(Shape::switched, 8)}, transport);
  const TrafficResult result = played(settings, flows);

  EXPECT_GT(total_of(*result.counters, &LinkCounters::pauses), 0);
  for (const LinkCounters& link : result.counters->links) EXPECT_LT(link.deepest_queue, 2_MiB);
  // The port to NPU 0 has 3,000 packets of 81 ns, and idles only when one sender is left.
  EXPECT_GE(std::ranges::max(result.finishes), 3001 * 81ns + 2us);
  EXPECT_LE(std::ranges::max(result.finishes), 3200 * 81ns + 2us);
  // As a fluid, the bystander has five sixths of its link.
  EXPECT_NEAR(to_nanoseconds(played(as_fluid(settings), flows).finishes.back()), 50'000, 1);
  EXPECT_GT(result.finishes.back(), 150us);
  // Its packets never queue, and it waits at its host.
  const std::vector<Interference>& waits = result.counters->interference;
  const auto bystander = std::ranges::find(waits, 7U, &Interference::victim);
  ASSERT_NE(bystander, waits.end());
  EXPECT_EQ(bystander->culprit, 0U);
  EXPECT_EQ(bystander->share_by_pauses, 1);
}

TEST(Packets, NameWhoWaitedBehindWhom) {
  TransportSettings transport{TransportKind::roce, 4000};
  transport.roce.cc_mode = 12;
  transport.roce.has_win = false;
  transport.roce.buffer_size = 2_MiB;
  std::vector<Flow> flows;
  for (std::uint32_t src = 4; src < 16; ++src) flows.push_back({NpuId{src}, NpuId{0}, 2_MB});
  flows.push_back({NpuId{4}, NpuId{1}, 2_MB});
  const auto counters =
      played(with_packets({at_400_gbps(Shape::fat_tree, 16)}, transport), flows).counters;

  const auto victim = std::ranges::find(counters->interference, 1U, &Interference::victim);
  ASSERT_NE(victim, counters->interference.end());
  EXPECT_EQ(victim->culprit, 0U);
  EXPECT_EQ(counters->links[victim->link].dst, "0");
  EXPECT_GT(victim->share_by_pauses, 0.5);
}

TEST(Packets, ReportAPfcDeadlockWithItsCycle) {
  // Five switches in a ring, with an NPU on each that sends two switches on.
  auto graph = std::make_shared<LinkGraph>(LinkGraph{5, {"a", "b", "c", "d", "e"}});
  std::vector<Flow> flows;
  for (std::uint32_t npu = 0; npu < 5; ++npu) {
    for (const std::uint32_t other : {npu, 5 + ((npu + 1) % 5)}) {
      graph->edges.push_back({5 + npu, other, 50_GBps, 1us});
      graph->edges.push_back({other, 5 + npu, 50_GBps, 1us});
    }
    flows.push_back({NpuId{npu}, NpuId{(npu + 2) % 5}, 20_MB});
  }
  TransportSettings transport{TransportKind::roce, 4000};
  transport.roce.cc_mode = 12;
  transport.roce.has_win = false;
  transport.roce.buffer_size = 1_MiB;
  const Settings settings =
      with_packets({{.shape = Shape::graph, .size = 5, .graph = graph}}, transport);

  const std::string message = refusal([&] { return played(settings, flows); });
  EXPECT_THAT(message, HasSubstr("PFC deadlock"));
  for (const char* link : {"a -> b", "b -> c", "c -> d", "d -> e", "e -> a"}) {
    EXPECT_THAT(message, HasSubstr(link));
  }
}

TEST(Packets, AnIncastUnderNsccIsTrimmedAndKeepsItsLinkBusy) {
  const TrafficResult result =
      played(with_packets({at_400_gbps(Shape::switched, 16)}, {}), incast_of(15, 1_MB));
  EXPECT_GT(total_of(*result.counters, &LinkCounters::trims), 0);
  // 15 x 1,015,680 wire bytes take 304.7 us.
  EXPECT_NEAR(to_nanoseconds(std::ranges::max(result.finishes)), 312'000, 7000);
}

TEST(Packets, QueuePairsAndAdaptiveRoutingSpreadWhatOneHashCollides) {
  std::vector<Flow> flows;
  flows.reserve(16);
  for (std::uint32_t src = 0; src < 16; ++src)
    flows.push_back({NpuId{src}, NpuId{(src + 4) % 16}, 2_MB});
  for (const Backend backend : {Backend::flow, Backend::packet}) {
    Settings settings = with_packets({at_400_gbps(Shape::fat_tree, 16)}, {});
    settings.backend = backend;
    NetworkSpec& network = settings.cluster.network;
    // Alone, a flow takes 44 us.
    network.routing = Routing::ecmp;
    const double hashed = last_us(settings, flows);
    EXPECT_GT(hashed, 80);
    network.queue_pairs = 32;
    EXPECT_LT(last_us(settings, flows), 0.8 * hashed);
    network.routing = Routing::adaptive;
    EXPECT_LT(last_us(settings, flows), 52);
  }
}

TEST(Packets, WaitForALinkThatIsDownAndSlowWithOneThatIsSlow) {
  TransportSettings transport{TransportKind::roce, 4964};  // A packet takes 100 ns.
  Settings settings = with_packets({at_400_gbps(Shape::switched, 2)}, transport);
  const std::vector<Flow> flow{{NpuId{0}, NpuId{1}, Bytes{4964} * 10'000}};
  std::vector<TimedFault>& faults = settings.cluster.network.timed_faults;
  for (const bool shortcuts : {true, false}) {
    settings.shortcuts = shortcuts;
    faults = {{{"0", "dim0.switch0", 0}, 200us, 400us}, {{"dim0.switch0", "0", 0}, 300us, 500us}};
    EXPECT_NEAR(last_us(settings, flow), 1002.1 + 300, 2);
    faults = {{{"0", "dim0.switch0", 0.5}, 200us, 400us}};
    EXPECT_NEAR(last_us(settings, flow), 1002.1 + 100, 2);
  }
}

TEST(Packets, GoRoundALinkThatFlapsWhereTheyHaveAnotherPath) {
  for (const TransportKind kind : kBothTransports) {
    Settings settings = with_packets({at_400_gbps(Shape::fat_tree, 16)}, {kind, 4000});
    settings.cluster.network.routing = Routing::spray;
    const std::vector<Flow> flow{{NpuId{0}, NpuId{15}, 10_MB}};
    const double healthy = last_us(settings, flow);
    // The sender's leaf must know of it, though it is the far link of the path.
    settings.cluster.network.timed_faults = {{{"dim0.leaf3", "dim0.spine1", 0}, 0us, 5ms}};
    EXPECT_LT(last_us(settings, flow), 1.02 * healthy);
    // NSCC sends again what was on its way there, and RoCE waits for it.
    settings.cluster.network.timed_faults[0].start = 50us;
    const double disturbed = last_us(settings, flow);
    EXPECT_NEAR(disturbed, kind == TransportKind::nscc ? healthy + 40 : 5000, 41);
  }
}

TEST(PacketShortcuts, SkipSteadyFlowsWithinOnePerCent) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed, 2};
    const TransportSettings transport{kBothTransports[seed % 2], 8000};
    const Settings settings = with_packets({at_400_gbps(Shape::switched, 8)}, transport);
    // Pairs of flows share a sender, and the later ones break into the skips of the earlier.
    std::vector<Flow> flows;
    for (std::uint32_t dst = 2; dst < 6; ++dst) {
      flows.push_back(
          {NpuId{dst % 2}, NpuId{dst}, 10_MB * (2 + random.below(4)), random.below(400) * 1us});
    }
    const TrafficResult quick = played(settings, flows);
    const TrafficResult full = played(in_full(settings), flows);
    EXPECT_GT(quick.counters->packets.skipped, quick.counters->packets.data);
    EXPECT_EQ(full.counters->packets.skipped, 0);
    EXPECT_EQ(quick.counters->packets.delivered, full.counters->packets.delivered);
    for (std::size_t flow = 0; flow < flows.size(); ++flow) {
      const double time = to_nanoseconds(full.finishes[flow] - flows[flow].start);
      EXPECT_NEAR(to_nanoseconds(quick.finishes[flow] - flows[flow].start), time, 0.01 * time);
    }
    for (std::size_t link = 0; link < full.counters->links.size(); ++link) {
      const double bytes = full.counters->links[link].wire_bytes;
      EXPECT_NEAR(quick.counters->links[link].wire_bytes, bytes, 0.03 * bytes);
    }
  }
}

TEST(PacketShortcuts, RememberATransferThatRecursAndPlayItIfItIsDisturbed) {
  for (const TransportKind kind : kBothTransports) {
    const Settings settings = with_packets({at_400_gbps(Shape::switched, 4)}, {kind, 4000});
    std::vector<Flow> flows;
    flows.reserve(7);
    for (int turn = 0; turn < 6; ++turn)
      flows.push_back({NpuId{0}, NpuId{1}, 400'000_B, turn * 50us});
    flows.push_back({NpuId{0}, NpuId{2}, 400'000_B, 204us});
    const TrafficResult quick = played(settings, flows);

    // The first two plays agree, and the fifth is disturbed.
    EXPECT_EQ(quick.counters->packets.skipped, 3 * 100);
    EXPECT_EQ(quick.counters->flow_count, 7);
    EXPECT_EQ(quick.finishes, played(in_full(settings), flows).finishes);
  }
}

TEST(Packets, PlayCollectivesAtBothGrainsWithAServersLinksFluid) {
  for (const Grain grain : {Grain::messages, Grain::phases}) {
    Settings settings = with_packets(
        {dimension(Shape::switched, 4, 400_GBps, 200ns), at_400_gbps(Shape::rail_optimized, 4)},
        {});
    settings.grain = grain;
    const Workload workload = lone_collective(CollectiveKind::all_reduce, 32_MB, 16);
    const Result result = run(settings, workload);
    const double ratio =
        to_nanoseconds(result.jobs[0].time()) / time_ns(as_fluid(settings), workload);
    EXPECT_GT(ratio, 1);
    EXPECT_LT(ratio, 1.03);
    for (const LinkCounters& link : result.counters->links) {
      EXPECT_EQ(link.fluid, link.axis == 0);
      EXPECT_EQ(link.wire_bytes == link.payload_bytes, link.fluid);
    }
  }
}

TEST(Packets, DoNotAddHeadersToNcclsFittedEfficiency) {
  Settings settings = with_packets(
      {dimension(Shape::switched, 2, 450_GBps, 200ns), at_400_gbps(Shape::rail_optimized, 4)},
      {.payload = 8000, .header = 400});
  settings.cluster.collectives.kinds.fill({.by_nccl = true});
  settings.grain = Grain::phases;
  const Workload workload = lone_collective(CollectiveKind::all_gather, 256_MB, 8);
  // These headers would add 5%. The ACKs, one to three packets, add 1.6%.
  EXPECT_NEAR(time_ns(settings, workload) / time_ns(as_fluid(settings), workload), 1.015, 0.015);
}

}  // namespace
}  // namespace astra::testing
