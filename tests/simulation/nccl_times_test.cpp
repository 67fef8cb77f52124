#include <gtest/gtest.h>

#include "astra_core/random.hpp"
#include "collectives/nccl/model.hpp"
#include "simulation/collective_timing.hpp"
#include "simulation/settings/resolve.hpp"
#include "tests/simulation/setups.hpp"

namespace astra::testing {

using namespace backends;
using namespace topologies;
using namespace workloads;
using namespace collectives;
using namespace simulation;

namespace {

using enum CollectiveKind;

void nccl_set(Settings& settings, double nccl::Constants::* member, double value) {
  collectives::nccl::Tuning tuning = *settings.cluster.collectives.nccl;
  const auto* row = std::ranges::find(collectives::nccl::kConstants, member,
                                      &collectives::nccl::Constant::member);
  tuning.values[static_cast<std::size_t>(row - collectives::nccl::kConstants.begin())] = value;
  settings.cluster.collectives.nccl = std::make_shared<const collectives::nccl::Tuning>(tuning);
}

/// Nodes of 4 on links of 100 GB/s, with a NIC of 1 GB/s for each NPU. NCCL itself costs nothing.
Settings nccl_for_free(std::uint32_t nodes,
                       collectives::nccl::Method method = collectives::nccl::Method::ring,
                       collectives::nccl::Protocol protocol = collectives::nccl::Protocol::simple) {
  Settings settings = with_policy(
      cluster_of({dimension(Shape::switched, 4, 100_GBps), dimension(Shape::switched, nodes)}),
      {.by_nccl = true});
  settings.cluster.network.dimensions[0].in_network_reduction = true;
  settings.cluster.collectives.chunks = 0;
  settings.grain = Grain::phases;
  collectives::nccl::Tuning tuning{.method = method, .protocol = protocol};
  for (std::size_t index = 0; index < collectives::nccl::kConstants.size(); ++index) {
    using enum nccl::Constant::Unit;
    const auto unit = collectives::nccl::kConstants[index].unit;
    tuning.values[index] = unit == time ? 0 : unit == rate ? 1e18 : 1;
  }
  settings.cluster.collectives.nccl = std::make_shared<const collectives::nccl::Tuning>(tuning);
  return settings;
}

TEST(NcclTimes, ARingAcrossNodesUsesEveryNic) {
  // 2 x 11/12 of 12 MB enter each node, through four NICs.
  EXPECT_NEAR(time_ns(nccl_for_free(3), all_reduce, 12_MB), 5.5e6, 1);
}

TEST(NcclTimes, ANodeThatIsHalfUsedHasHalfOfTheNics) {
  Settings settings = nccl_for_free(3);
  // 9/10 of 10 MB enter the last node, through two NICs.
  EXPECT_NEAR(time_ns(settings, lone_collective(all_gather, 10_MB, 10)), 4.5e6, 1);
}

TEST(NcclTimes, ATreeSendsTheBufferOnceBetweenTwoNodesAndTwiceAmongMore) {
  for (const collectives::nccl::Method method :
       {collectives::nccl::Method::tree, collectives::nccl::Method::nvls}) {
    EXPECT_NEAR(time_ns(nccl_for_free(2, method), all_reduce, 4_MB), 1e6, 1);
    EXPECT_NEAR(time_ns(nccl_for_free(8, method), all_reduce, 4_MB), 2e6, 1);
  }
}

TEST(NcclTimes, NvlsPutsTheBufferAndOneShareOnEachLink) {
  EXPECT_NEAR(time_ns(nccl_for_free(1, collectives::nccl::Method::nvls), all_reduce, 4_MB),
              5e6 / 100, 1);
}

TEST(NcclTimes, ConstantsBecomeWeightsDelaysAndCapsAtBothGrains) {
  for (const Grain grain : {Grain::phases, Grain::messages}) {
    Settings settings =
        nccl_for_free(1, collectives::nccl::Method::ring, collectives::nccl::Protocol::ll);
    settings.grain = grain;
    // 3 MB leave each NPU, and as many bytes of flags.
    EXPECT_NEAR(time_ns(settings, all_gather, 4_MB), 60'000, 1);
    nccl_set(settings, &collectives::nccl::Constants::nvlink_efficiency, 0.5);
    EXPECT_NEAR(time_ns(settings, all_gather, 4_MB), 120'000, 1);
    nccl_set(settings, &collectives::nccl::Constants::launch_delay, 5e-6);
    nccl_set(settings, &collectives::nccl::Constants::hop_delay, 1e-6);
    EXPECT_NEAR(time_ns(settings, all_gather, 4_MB), 128'000, 1);
    nccl_set(settings, &collectives::nccl::Constants::ll_rate, 10e9);
    EXPECT_NEAR(time_ns(settings, all_gather, 4_MB), 308'000, 1);
  }
}

TEST(NcclTimes, ARingPaysTheNetworksDelayOnlyWhereItLeavesANode) {
  Settings settings = nccl_for_free(3);
  nccl_set(settings, &collectives::nccl::Constants::network_delay, 12e-6);
  // Of the 11 hops of a block, 11 x 3/12 are between nodes on average, and 3 at most.
  EXPECT_NEAR(time_ns(settings, all_gather, 0_B), 33'000, 1);
  settings.grain = Grain::messages;
  EXPECT_NEAR(time_ns(settings, all_gather, 0_B), 36'000, 1);
}

TEST(NcclTimes, BytesArePayloadAndTheLinksTimeHasTheOverheads) {
  for (const Grain grain : {Grain::phases, Grain::messages}) {
    Settings settings =
        nccl_for_free(2, collectives::nccl::Method::ring, collectives::nccl::Protocol::ll);
    settings.grain = grain;
    nccl_set(settings, &collectives::nccl::Constants::nvlink_efficiency, 0.8);
    nccl_set(settings, &collectives::nccl::Constants::network_efficiency, 0.5);
    // Each of 8 ranks sends 7 MB. A quarter of the hops leave a node, over two links of the fabric.
    const Result result = run(settings, lone_collective(all_gather, 8_MB, 8));
    EXPECT_EQ(result.sent_bytes, 56e6);
    EXPECT_EQ(result.axes[1].bytes, 2 * 14e6);
    // A NIC's 1.75 MB have as many bytes of flags, and go at half of its rate.
    EXPECT_NEAR(to_nanoseconds(result.axes[1].busiest_link_time), 7e6, 1);

    const Result sent = run(settings, workload_of(8, {}, [](ProgramBuilder& builder, Rank rank) {
                              if (rank == 0) builder.send("it", {4}, 1_MB);
                              if (rank == 4) builder.receive("it", {0}, 1_MB);
                            }));
    EXPECT_EQ(sent.sent_bytes, 1e6);
    EXPECT_EQ(sent.axes[1].bytes, 2e6);
    EXPECT_EQ(sent.jobs[0].time(), 2ms);
  }
}

TEST(NcclTimes, PatPaysAHopForEachDoublingAndADelayForEachRank) {
  Settings settings = nccl_for_free(8, collectives::nccl::Method::pat);
  settings.cluster.network.dimensions[0].size = 1;
  nccl_set(settings, &collectives::nccl::Constants::network_delay, 10e-6);
  nccl_set(settings, &collectives::nccl::Constants::pat_rank_delay, 1e-6);
  nccl_set(settings, &collectives::nccl::Constants::pat_efficiency, 0.5);
  for (const Grain grain : {Grain::phases, Grain::messages}) {
    settings.grain = grain;
    EXPECT_NEAR(time_ns(settings, all_gather, 8_MB), 8000 + 30'000 + (7e6 / 0.5), 1);
  }
}

TEST(NcclTimes, AnAllToAllHasOneModelAtEverySize) {
  // A NIC sends its shares for all but the four ranks of its node, after 1 us for each of them.
  for (const std::uint32_t nodes : {2U, 256U, 257U, 1100U}) {
    Settings settings = nccl_for_free(nodes);
    nccl_set(settings, &collectives::nccl::Constants::network_peer_delay, 1e-6);
    const double remote = 4.0 * (nodes - 1);
    EXPECT_NEAR(time_ns(settings, all_to_all, 1_KiB * 4 * nodes), remote * (1000 + 1024), 1);
  }
}

TEST(NcclTimes, TwoCollectivesShareTheLinks) {
  Settings settings = nccl_for_free(2);
  settings.cluster.streams = 0;
  const Workload both = workload_of(8, {{0, 1, 2, 3, 4, 5, 6, 7}}, [](ProgramBuilder& rank, Rank) {
    rank.collective("one", all_gather, 8_MB, 0);
    rank.collective("other", all_gather, 8_MB, 1);
  });
  EXPECT_NEAR(time_ns(settings, both), 2 * 1.75e6, 1);
  settings.backend = Backend::analytical;
  EXPECT_NEAR(time_ns(settings, both), 1.75e6, 1);
}

TEST(NcclTimes, ASlowLinkHoldsBackOnlyTheGroupThatUsesIt) {
  Settings settings = nccl_for_free(2);
  settings.cluster.network.faults = {{"0", "dim0.switch0", 0.5}};
  const Workload each_node =
      workload_of(8, {{0, 1, 2, 3}, {4, 5, 6, 7}}, [](ProgramBuilder& builder, Rank rank) {
        builder.collective("it", all_gather, 4_MB, 1 + (rank / 4));
      });
  const Result result = run(settings, each_node);
  EXPECT_NEAR(to_nanoseconds(result.jobs[0].ranks[0].finish), 60'000, 1);
  EXPECT_NEAR(to_nanoseconds(result.jobs[0].ranks[4].finish), 30'000, 1);
}

TEST(NcclTimes, ASendWithinANodeDoublesItsChannelsAbove16MibEach) {
  Settings settings = nccl_for_free(2);
  nccl_set(settings, &collectives::nccl::Constants::p2p_channel_rate, 1e9);
  const auto send_ns = [&](Bytes size) {
    return time_ns(settings, workload_of(8, {}, [&](ProgramBuilder& builder, Rank rank) {
                     if (rank == 0) builder.send("it", {1}, size);
                     if (rank == 1) builder.receive("it", {0}, size);
                   }));
  };
  EXPECT_NEAR(send_ns(64_MB), 64e6 / 4, 1);
  EXPECT_NEAR(send_ns(128_MB), 128e6 / 8, 1);
}

TEST(NcclTimes, TheCubeMeshHasSixRingsFourOnAQuadAndOneOnAPair) {
  const Option preset{"cluster", "dgx-1"};
  Settings settings = nccl_for_free(1);
  settings.cluster.network = resolve_settings({&preset, 1}).cluster.network;
  for (const auto& [gpus, links] : {std::pair{8U, 6}, {4U, 4}, {2U, 1}}) {
    const double sent = 2.0 * (gpus - 1) / gpus * 0x1p30;
    EXPECT_NEAR(time_ns(settings, lone_collective(all_reduce, 1_GiB, gpus)), sent / 25 / links,
                10'000);
  }
}

TEST(NcclTimes, BackendsGrainsAndShortcutsAgreeOnLargeCollectivesOfThePresets) {
  Random random{5};
  for (int trial = 0; trial < 8; ++trial) {
    const std::vector<Option> options{{"cluster", trial % 2 == 0 ? "dgx-h100" : "dgx-a100"},
                                      {"npus", std::to_string(2 + random.below(19))}};
    Settings settings = resolve_settings(options);
    const CollectiveKind kind = std::array{all_reduce, all_gather, reduce_scatter}[trial % 3];
    const auto seconds = [&] {
      const Bytes size = 4_GiB;
      return to_seconds(time_collective(settings, kind, {&size, 1}, {}).rows[0].time);
    };
    const double folded = seconds();
    SCOPED_TRACE(options[0].text + " of " + options[1].text);
    settings.shortcuts = false;
    EXPECT_NEAR(seconds() / folded, 1, 1e-6);
    settings.backend = Backend::analytical;
    EXPECT_NEAR(seconds() / folded, 1, 1e-6);
    settings.grain = Grain::messages;
    EXPECT_NEAR(seconds() / folded, 1, 0.15);
    settings.backend = Backend::queueing;
    EXPECT_NEAR(seconds() / folded, 1, 0.3);
  }
}

TEST(InNetworkReduction, IsWhatAutoTakesForAnAllReduceAndNothingElse) {
  for (const Grain grain : {Grain::phases, Grain::messages}) {
    Settings settings = cluster_of({dimension(Shape::switched, 8)}, {Pattern::automatic});
    settings.grain = grain;
    EXPECT_NEAR(time_ns(settings, all_reduce, 56_MB), 2 * 49e6, 1);
    settings.cluster.network.dimensions[0].in_network_reduction = true;
    EXPECT_NEAR(time_ns(settings, all_reduce, 56_MB), 63e6, 20);
    EXPECT_NEAR(time_ns(settings, reduce_scatter, 56_MB), 49e6, 1);
  }
}

TEST(InNetworkReduction, GivesWayToDirectOnADimensionWithoutIt) {
  Settings settings = cluster_of({dimension(Shape::switched, 4), dimension(Shape::switched, 4)},
                                 {Pattern::in_network});
  settings.cluster.network.dimensions[1].in_network_reduction = true;
  const Result result = run(settings, lone_collective(all_reduce, 48_MB, 16));
  EXPECT_EQ(result.collectives[0].algorithm, "direct on dim0, in-network on dim1");
  // 2 x 3/4 of 48 MB in the first dimension, and 5/4 of 12 MB in the second.
  EXPECT_NEAR(to_nanoseconds(result.jobs[0].time()), 72e6 + 15e6, 20);
}

}  // namespace
}  // namespace astra::testing
