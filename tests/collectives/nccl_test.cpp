#include <algorithm>
#include <numeric>
#include <set>

#include <gmock/gmock.h>

#include "collectives/nccl/model.hpp"
#include "collectives/nccl/ring_packing.hpp"
#include "collectives/verifier.hpp"
#include "topologies/network_spec.hpp"

namespace astra::collectives::nccl {

using namespace topologies;

namespace {

std::shared_ptr<const Topology> nodes_of(std::uint32_t gpus, std::uint32_t nodes,
                                         Shape inside = Shape::switched) {
  return build_topology(
      {{{.shape = inside, .size = gpus, .bandwidth = 450_GBps, .in_network_reduction = true},
        {.shape = Shape::rail_optimized, .size = nodes, .bandwidth = 50_GBps}}},
      1);
}

std::vector<NpuId> first_npus(std::uint32_t count) {
  std::vector<NpuId> npus(count);
  for (std::uint32_t npu = 0; npu < count; ++npu) npus[npu] = NpuId{npu};
  return npus;
}

struct Planned {
  Schedule schedule;
  std::string algorithm;
};

Planned plan_for(const Topology& topology, const std::vector<NpuId>& npus, CollectiveKind kind,
                 Bytes size, const Tuning& tuning = {}, std::uint32_t root = 0) {
  const CollectivePolicy policy{.nccl = std::make_shared<const Tuning>(tuning)};
  Model model{topology, policy, "H100"};
  const Selection selection = model.select(kind, size, npus);
  return {model.schedule(kind, size, root, npus, selection),
          describe(kind, selection, model.communicator(npus))};
}

Planned plan_on(const Topology& topology, std::uint32_t npus, CollectiveKind kind, Bytes size,
                const Tuning& tuning = {}, std::uint32_t root = 0) {
  return plan_for(topology, first_npus(npus), kind, size, tuning, root);
}

TEST(NcclSchedules, AreProvedOnSymbolicDataForEvenAndUnevenNodes) {
  const auto topology = nodes_of(3, 4);
  for (const std::uint32_t npus : {2, 3, 4, 7, 9}) {
    for (const auto& [name, kind] : kCollectiveKinds) {
      for (const Named<Method>& method : kMethods) {
        if (kind != CollectiveKind::all_reduce && method.value != Method::ring) continue;
        const std::uint32_t root = has_root(kind) ? npus - 1 : 0;
        const Planned planned =
            plan_on(*topology, npus, kind, 256_KiB, {.method = method.value}, root);
        EXPECT_EQ(find_fault(planned.schedule), std::nullopt)
            << name << " by " << planned.algorithm << " on " << npus;
        for (const Phase& phase : planned.schedule.phases) {
          if (!phase.order) continue;
          EXPECT_EQ(std::set(phase.order->begin(), phase.order->end()).size(), npus);
          EXPECT_TRUE(!has_root(kind) || (*phase.order)[root] == root);
        }
      }
    }
  }
}

TEST(NcclChannels, EnterEachNodeOnceAtEachOfItsGpus) {
  const Communicator group = set_up(*nodes_of(4, 3), first_npus(12));

  ASSERT_EQ(group.channels.size(), 4);
  std::set<std::uint32_t> entries;
  for (const Places& order : group.channels) {
    for (const std::size_t place : {0, 4, 8}) entries.insert((*order)[place]);
  }
  EXPECT_EQ(entries.size(), 12);
  EXPECT_DOUBLE_EQ(group.network_rate, 4 * 50e9);
  EXPECT_DOUBLE_EQ(group.nvlink_rate, 450e9);
}

TEST(NcclChannels, UseAllTheLinksOfFourGpusThatAreWiredToEachOther) {
  EXPECT_NEAR(set_up(*nodes_of(4, 1, Shape::fully_connected), first_npus(4)).nvlink_rate, 450e9, 1);
}

TEST(RingPacking, FindsBothDirectionsOfARingAndNothingOnALine) {
  const std::vector<double> square{0, 2, 0, 2, 2, 0, 2, 0, 0, 2, 0, 2, 2, 0, 2, 0};
  EXPECT_THAT(pack_rings(4, square), ::testing::ElementsAre(Ring{0, 1, 2, 3}, Ring{0, 3, 2, 1}));
  EXPECT_TRUE(pack_rings(3, std::vector<double>{0, 1, 0, 1, 0, 1, 0, 1, 0}).empty());
}

// By NCCL's table, on 8 H100: an LL ring costs 15 us + S / 80.6 GB/s, and NVLS 25 us + S / 275.
// They cross at 1.14 MB.
TEST(NcclSelection, LeavesTheLlRingForNvlsWhereTheCostTableCrosses) {
  const auto node = nodes_of(8, 1);
  EXPECT_EQ(plan_on(*node, 8, CollectiveKind::all_reduce, 1_MiB).algorithm, "NCCL ring LL");
  EXPECT_EQ(plan_on(*node, 8, CollectiveKind::all_reduce, 1200_KiB).algorithm, "NCCL NVLS");
  EXPECT_EQ(plan_on(*node, 2, CollectiveKind::all_reduce, 1_GiB).algorithm, "NCCL ring Simple");
}

TEST(NcclSelection, TakesATreeForASmallAllReduceOnManyNodesAndOnlyRingsForAGather) {
  const auto cluster = nodes_of(8, 16);
  EXPECT_EQ(plan_on(*cluster, 128, CollectiveKind::all_reduce, 1_KiB).algorithm, "NCCL tree LL");
  const Tuning tree{.method = Method::tree, .protocol = Protocol::ll128};
  EXPECT_EQ(plan_on(*cluster, 128, CollectiveKind::all_gather, 1_KiB, tree).algorithm,
            "NCCL ring LL128");
}

// On 16 nodes of one GPU, PAT costs 8 + 4 x 4 + 16 x 2.8 = 68.8 us + S / 36 GB/s. The best ring, by
// LL128 on two channels, costs 14 + 15 x 8.5 = 141.5 us + 15/16 S / 44.16 GB/s. They cross at 11.1
// MB.
TEST(NcclSelection, TakesPatForASmallGatherOnlyWithOneGpuOnEachNode) {
  using enum CollectiveKind;
  const auto cluster = nodes_of(8, 16);
  std::vector<NpuId> rail(16);
  for (std::uint32_t node = 0; node < 16; ++node) rail[node] = NpuId{8 * node};
  EXPECT_EQ(plan_for(*cluster, rail, all_gather, 11_MB).algorithm, "NCCL PAT");
  EXPECT_EQ(plan_for(*cluster, rail, reduce_scatter, 1_KiB).algorithm, "NCCL PAT");
  EXPECT_EQ(plan_for(*cluster, rail, all_gather, 12_MB).algorithm, "NCCL ring LL128");
  EXPECT_EQ(plan_for(*cluster, rail, all_reduce, 1_KiB).algorithm, "NCCL tree LL");
  EXPECT_EQ(plan_on(*cluster, 128, all_gather, 1_KiB).algorithm, "NCCL ring LL");
  rail.resize(11);
  for (const CollectiveKind kind : {all_gather, reduce_scatter}) {
    EXPECT_EQ(find_fault(plan_for(*cluster, rail, kind, 1_KiB).schedule), std::nullopt);
  }
}

// On one node, a broadcast pays one hop: LL costs 7.2 us + S / 141 GB/s and Simple 11.8 us +
// S / 360, which cross at 1.07 MB. With seven hops they would cross at 5 MB.
TEST(NcclSelection, CountsOneHopForABroadcastOnOneRing) {
  const auto node = nodes_of(8, 1);
  EXPECT_EQ(plan_on(*node, 8, CollectiveKind::broadcast, 1_MB).algorithm, "NCCL ring LL");
  EXPECT_EQ(plan_on(*node, 8, CollectiveKind::broadcast, 1100_KiB).algorithm, "NCCL ring Simple");
}

TEST(NcclConstants, FollowTheGpuAndGiveWayToWhatIsSet) {
  EXPECT_EQ(generation_named("NVIDIA A100-SXM4-40GB"), Generation::ampere);
  EXPECT_EQ(generation_named("GH200"), Generation::hopper);
  EXPECT_EQ(generation_named("GB200"), Generation::blackwell);
  EXPECT_EQ(generation_named("TPU v4"), std::nullopt);
  Tuning tuning;
  tuning.values.front() = 1e-3;
  EXPECT_EQ(constants_for(Generation::volta, tuning).launch_delay, 1e-3);
}

}  // namespace
}  // namespace astra::collectives::nccl
