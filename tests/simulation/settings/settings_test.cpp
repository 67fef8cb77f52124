#include <filesystem>

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "astra_core/io/file.hpp"
#include "astra_core/keys/codec.hpp"
#include "simulation/lowering/placement.hpp"
#include "simulation/settings/presets.hpp"
#include "simulation/settings/resolve.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/source_tree.hpp"

namespace astra {

using namespace topologies;
using namespace workloads;
using namespace collectives;
using namespace simulation;

namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

std::string flow_yaml(const Value& value) {
  if (value.kind == Value::Kind::scalar) return '"' + value.text + '"';
  const bool is_map = value.kind == Value::Kind::map;
  std::string text = is_map ? "{" : "[";
  for (const Value& child : value.children) {
    if (is_map) text.append(child.key).append(": ");
    text.append(flow_yaml(child)).append(", ");
  }
  return text + (is_map ? "}" : "]");
}

class SettingsTest : public ::testing::Test {
 protected:
  static Settings resolve(const std::vector<Option>& options) { return resolve_settings(options); }
  static std::string refused(const std::vector<Option>& options) {
    return testing::refusal([&] { return resolve(options); });
  }
  /// A flag that names a new file with this content.
  Option file(const std::string& flag, std::string_view content) const {
    return {flag, scratch_.write(flag + ".yml", content)};
  }
  Option two_rings() const {
    return file("network",
                "topology: [Ring, Ring]\nnpus_count: [4, 2]\nbandwidth: [50, 1]\n"
                "latency: [500, 500]\n");
  }
  CollectivePolicy policy_of(std::string_view system) const {
    return resolve({two_rings(), file("system", system)}).cluster.collectives;
  }
  static const KindPolicy& kind_in(const CollectivePolicy& policy, CollectiveKind kind) {
    return policy.kinds[index_of(kind)];
  }

  testing::Scratch scratch_;
  const Option dgx_{"cluster", "dgx-h100"};
};

TEST_F(SettingsTest, AClusterFileHasADefaultForEveryKey) {
  const Settings settings = resolve({file("cluster", "version: 1")});

  EXPECT_EQ(settings.cluster.name, "cluster.yml");
  EXPECT_EQ(settings.cluster.npu.peak_bf16, 989e12);
  ASSERT_THAT(settings.cluster.network.dimensions, SizeIs(1));
  EXPECT_EQ(settings.cluster.network.dimensions[0].size, 8);
  EXPECT_EQ(settings.cluster.streams, 0);
  EXPECT_EQ(settings.grain, Grain::phases);
  EXPECT_EQ(settings.jobs[0].timing, Timing::automatic);
}

TEST_F(SettingsTest, ADimensionGivesItsBandwidthInOneOfThreeWays) {
  const auto dimensions = resolve({file("cluster", R"(network:
  - {bandwidth: 400 Gb/s, latency: 0.6 us}
  - {topology: Torus, sides: 2x3, link_bandwidth: 80GB/s}
  - {name: wan, size: 2, shared_bandwidth: 10 Gbps}
)")})
                              .cluster.network.dimensions;

  ASSERT_THAT(dimensions, SizeIs(3));
  EXPECT_EQ(dimensions[0].bandwidth, 50_GBps);
  EXPECT_EQ(dimensions[0].bandwidth_of, BandwidthOf::npu);
  EXPECT_EQ(dimensions[0].latency, 600ns);
  EXPECT_EQ(dimensions[1].name, "dim1");
  EXPECT_EQ(dimensions[1].size, 6);
  EXPECT_EQ(dimensions[1].bandwidth_of, BandwidthOf::link);
  EXPECT_EQ(dimensions[2].bandwidth, Bandwidth{1'250'000'000});
  EXPECT_EQ(dimensions[2].bandwidth_of, BandwidthOf::group);
}

TEST_F(SettingsTest, AFaultInAClusterFileIsRefusedWithItsLineAndItsFix) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"network: [{bandwidth: 400}]", "no unit"},
      {"network: [{bandwith: 1 GB/s}]", "did you mean \"bandwidth\""},
      {"network: [{bandwidth: 1 GB/s, link_bandwidth: 1 GB/s}]", "two bandwidths"},
      {"network: [{topology: torus, size: 8, sides: 4x4}]", "is not the 16"},
      {"network: [{name: a}, {name: A}]", "two dimensions are named"},
      {"network: [{topology: graph}]", "without links"},
      {"network: [{links: [{ends: [0, hub]}]}]", "neither an NPU's number nor a switch"},
      {"network: {topology: ring}", "list the dimensions"},
      {"network: []", "not a list"},
      {"npu: h100-smx", "did you mean \"h100-sxm\""},
      {"npu: {peak_flops: {bf61: 1 TFLOP/s}}", "did you mean \"npu.peak_flops.bf16\""},
      {"collectives: {chunks: 0}", "chunks"},
      {"colectives: ring", "did you mean \"collectives\""},
      {"version: 2", "version 1"},
  };
  for (const auto& [line, fix] : faults) {
    EXPECT_THAT(refused({file("cluster", "# A comment\n" + line)}),
                AllOf(HasSubstr("cluster.yml:2"), HasSubstr(fix)));
  }
}

TEST_F(SettingsTest, AKeyThatItsShapeDoesNotUseGetsAWarning) {
  EXPECT_THAT(resolve({dgx_, {"set", "cluster.network.nvlink.radix=32"}}).warnings.list(),
              ElementsAre(HasSubstr("radix has no effect")));
}

TEST_F(SettingsTest, ADescribedNpuInheritsNothingUnlessItNamesABase) {
  const Npu own = resolve({file("cluster", "npu: {peak_flops: 100 TFLOP/s}")}).cluster.npu;
  const Npu based = resolve({file("cluster", "npu: {memory: 141 GB, base: h100-sxm}")}).cluster.npu;

  EXPECT_EQ(own.peak_bf16, 100e12);
  EXPECT_EQ(own.peak_fp8, 0);
  EXPECT_EQ(based.memory, 141'000_MB);
  EXPECT_EQ(based.peak_fp8, 1979e12);
}

TEST_F(SettingsTest, AClusterFileCanChangeAPreset) {
  const Cluster cluster =
      resolve({file("cluster", "network: {rail: {bandwidth: 800 Gb/s}}\nbase: dgx-a100")}).cluster;

  EXPECT_EQ(cluster.npu.peak_bf16, 312e12);
  EXPECT_EQ(cluster.network.dimensions[0].bandwidth, 300_GBps);
  EXPECT_EQ(cluster.network.dimensions[1].bandwidth, 100_GBps);
}

TEST_F(SettingsTest, AGraphsSwitchesFollowItsNpus) {
  const auto graph = resolve({file("cluster", R"(network:
  - switches: [hub]
    links: [{ends: [hub, 0]}, {ends: [2, hub], one_way: true, bandwidth: 1 GB/s}]
)")})
                         .cluster.network.dimensions[0]
                         .graph;

  EXPECT_EQ(graph->npus, 3);
  ASSERT_THAT(graph->edges, SizeIs(3));
  EXPECT_EQ(graph->edges[0].src, 3);
  EXPECT_EQ(graph->edges[1].dst, 3);
  EXPECT_EQ(graph->edges[2].src, 2);
  EXPECT_EQ(graph->edges[2].bandwidth, 1_GBps);
}

TEST_F(SettingsTest, EveryPresetBuildsWithoutAWarning) {
  for (const Preset& preset : cluster_presets()) {
    const Settings settings = resolve({{"cluster", std::string{preset.name}}});
    EXPECT_GE(build_topology(settings.cluster.network, 1)->npu_count(), 8) << preset.name;
    EXPECT_THAT(settings.warnings.list(), IsEmpty()) << preset.name;
  }
  for (const Preset& preset : npu_presets()) {
    const Npu npu = resolve({dgx_, {"set", "cluster.npu=" + std::string{preset.name}}}).cluster.npu;
    EXPECT_GT(npu.peak_bf16, 0) << preset.name;
    EXPECT_GT(npu.memory_bandwidth, Bandwidth{}) << preset.name;
  }
}

TEST_F(SettingsTest, NpusRoundsTheClusterUpAndLeavesTheRestIdle) {
  const Settings settings = resolve({dgx_, {"gpus", "20"}});

  EXPECT_EQ(settings.cluster.network.dimensions[1].size, 3);
  const auto topology = build_topology(settings.cluster.network, settings.seed);
  EXPECT_EQ(Placer(*topology, settings.seed, settings.npus).npus_for(settings.jobs[0]), 20);
}

TEST_F(SettingsTest, FlagsWinOverAScenarioWhichWinsOverFilesInAnyOrder) {
  std::vector<Option> options{
      file("cluster", "collectives: {chunks: 2, active_chunks: 2, endpoint_delay: 2 ns}"),
      {"chunks", "4"},
      file("scenario", "chunks: 3\ncluster.collectives.active_chunks: 3"),
  };
  std::ranges::sort(options, {}, &Option::flag);
  do {
    const CollectivePolicy policy = resolve(options).cluster.collectives;
    EXPECT_EQ(policy.chunks, 4);
    EXPECT_EQ(policy.active_chunks, 3);
    EXPECT_EQ(policy.endpoint_delay, 2ns);
  } while (std::ranges::next_permutation(options, {}, &Option::flag).found);
}

TEST_F(SettingsTest, AClusterFlagSetsAsideAScenariosNetworkAndItsConventions) {
  two_rings();
  const Settings settings = resolve({dgx_, file("scenario", "network: network.yml")});

  EXPECT_EQ(settings.cluster.name, "dgx-h100");
  EXPECT_EQ(settings.grain, Grain::phases);
  EXPECT_THAT(refused({dgx_, two_rings()}), HasSubstr("cannot go with"));
}

TEST_F(SettingsTest, PathsAreRelativeToTheFileThatNamesThem) {
  std::filesystem::create_directory(scratch_.path("site"));
  scratch_.write("site/links.csv", "src,dst,bandwidth_GBps,latency_ns\n0,1,5,0\n1,0,5,0\n");
  scratch_.write("site/pair.yml", "network: [{file: links.csv}]");

  const Settings settings = resolve({file("scenario", "workload: step\ncluster: site/pair.yml")});

  EXPECT_EQ(settings.jobs[0].workload.path, scratch_.path("step"));
  EXPECT_EQ(settings.cluster.network.dimensions[0].size, 2);
  EXPECT_THAT(settings.inputs, SizeIs(3));
}

TEST_F(SettingsTest, AMisspeltKeyOrNameIsRefusedWithTheNearest) {
  EXPECT_THAT(refused({{"cluster", "dxg-h100"}}), HasSubstr("did you mean \"dgx-h100\""));
  EXPECT_THAT(refused({dgx_, {"set", "cluster.netwrk.rail.size=2"}}),
              HasSubstr("did you mean \"cluster.network\""));
  EXPECT_THAT(refused({dgx_, {"set", "cluster.network.rial.size=2"}}),
              HasSubstr("did you mean \"rail\""));
  EXPECT_THAT(refused({dgx_, {"set", "algoritm=ring"}}), HasSubstr("did you mean \"algorithm\""));
}

TEST_F(SettingsTest, RepeatedWhatIfsAddUp) {
  const Settings settings = resolve({dgx_,
                                     {"slow-npu", "17=0.5"},
                                     {"slow-link", "3:rail.leaf2=25%"},
                                     {"slow-npu", "2=90%"},
                                     {"fail-link", "4:scale-out.s0"}});

  ASSERT_THAT(settings.slow_npus, SizeIs(2));
  EXPECT_EQ(settings.slow_npus[1].speed, 0.5);
  const std::vector<LinkFault>& faults = settings.cluster.network.faults;
  ASSERT_THAT(faults, SizeIs(2));
  EXPECT_EQ(faults[0].second, "rail.leaf2");
  EXPECT_EQ(faults[0].speed, 0.25);
  EXPECT_EQ(faults[1].second, "scale-out.s0");
  EXPECT_EQ(faults[1].speed, 0);
  EXPECT_THAT(refused({dgx_, {"slow-npu", "17=0"}}), HasSubstr("share"));
  EXPECT_THAT(refused({dgx_, {"fail-link", "3-4"}}), HasSubstr("A:B"));
}

TEST_F(SettingsTest, ACoRunningScenarioHoldsOnlyAJob) {
  const Settings settings = resolve({dgx_, {"npus", "16"}, file("co-run", "workload: b\nnpus: 4")});

  ASSERT_THAT(settings.jobs, SizeIs(2));
  EXPECT_EQ(settings.jobs[0].npus, 0);
  EXPECT_EQ(settings.jobs[1].npus, 4);
  EXPECT_EQ(settings.jobs[1].name, "co-run");
  EXPECT_THAT(refused({dgx_, file("co-run", "workload: b\nbackend: flow")}), HasSubstr("backend"));
  EXPECT_THAT(refused({dgx_, file("co-run", "npus: 4")}), HasSubstr("no workload"));
}

TEST_F(SettingsTest, ResolvedSettingsReadBackAsTheyWereWritten) {
  const std::vector<std::vector<Option>> studies{
      {dgx_, {"npus", "20"}, {"algorithm", "ring,direct4"}, {"slow-npu", "1=0.3"}},
      {{"cluster", "dgx-1"}, {"fail-link", "0:1"}, file("co-run", "workload: b\nnpus: 4")},
      {{"cluster", "tpu-v4"}, {"no-shortcuts"}, {"speed-spread", "7%"}},
      {two_rings(), file("system", R"({"all-reduce-implementation": ["oneRing"],
                                      "all-gather-implementation-custom": ["x"]})")},
  };
  for (const std::vector<Option>& options : studies) {
    const std::string written = flow_yaml(to_scenario(resolve(options)));
    EXPECT_EQ(flow_yaml(to_scenario(resolve({file("scenario", written)}))), written);
  }
}

TEST(SettingCodecs, PrintQuantitiesWithoutLoss) {
  EXPECT_TRUE(rc::check([] {
    const auto count = *rc::gen::inRange<std::int64_t>(1, std::int64_t{1} << 53);
    RC_ASSERT(codec::time.parse(codec::time.print(Time{count})).count() == count);
    RC_ASSERT(codec::bandwidth.parse(codec::bandwidth.print({count})).bytes_per_second == count);
    RC_ASSERT(codec::size_or_none.parse(codec::size_or_none.print({count})).count == count);
  }));
}

TEST_F(SettingsTest, ANetworkFileAloneBringsAstraSimsConventions) {
  const Settings settings = resolve({two_rings()});
  const CollectivePolicy& policy = settings.cluster.collectives;

  EXPECT_EQ(settings.grain, Grain::messages);
  EXPECT_EQ(settings.cluster.streams, 1);
  EXPECT_EQ(settings.jobs[0].timing, Timing::recorded);
  EXPECT_TRUE(settings.fill_cluster);
  EXPECT_TRUE(policy.flat_subgroups);
  EXPECT_EQ(policy.endpoint_delay, 10ns);
  EXPECT_EQ(policy.chunks, 0);
  EXPECT_THAT(policy.kinds[0].algorithms, IsEmpty());
  EXPECT_FALSE(resolve({two_rings(), {"npus", "4"}}).fill_cluster);
  EXPECT_THAT(resolve({{"algorithm", "ring,two-way-ring"}, two_rings()})
                  .cluster.collectives.kinds[0]
                  .algorithms,
              ElementsAre(Algorithm{Pattern::one_way_ring}, Algorithm{Pattern::ring}));
}

TEST_F(SettingsTest, BothVersionsOfTheSystemFileMeanTheSame) {
  for (const char* system :
       {R"({"all-reduce-implementation": ["ring", "halvingDoubling"],
            "all-to-all-implementation": ["oneDirect4"], "preferred-dataset-splits": 4,
            "collective-optimization": "localBWAware", "endpoint-delay": 30, "g": 0, "G": 0})",
        "all-reduce-implementation: ring_halvingDoubling\r\nall-to-all-implementation: oneDirect4\n"
        "preferred-dataset-splits: 4 collective-optimization:\tlocalBWAware\nendpoint-delay: 30"}) {
    const CollectivePolicy policy = policy_of(system);
    const auto listed =
        ElementsAre(Algorithm{Pattern::one_way_ring}, Algorithm{Pattern::halving_doubling});

    EXPECT_THAT(kind_in(policy, CollectiveKind::all_reduce).algorithms, listed);
    EXPECT_THAT(kind_in(policy, CollectiveKind::broadcast).algorithms, listed);
    EXPECT_THAT(kind_in(policy, CollectiveKind::all_gather).algorithms, IsEmpty());
    EXPECT_THAT(kind_in(policy, CollectiveKind::all_to_all).algorithms,
                ElementsAre(Algorithm{Pattern::direct, 4}));
    EXPECT_TRUE(kind_in(policy, CollectiveKind::all_to_all).flat);
    EXPECT_EQ(policy.chunks, 4);
    EXPECT_EQ(policy.hierarchy, Hierarchy::scatter);
    EXPECT_EQ(policy.endpoint_delay, 30ns);
    EXPECT_EQ(policy.subgroup_endpoint_delay, Time{10ns});
  }
}

TEST_F(SettingsTest, ASystemFileChoosesTheHierarchyAndTheRoofline) {
  EXPECT_EQ(policy_of("{}").hierarchy, Hierarchy::repeat);
  EXPECT_EQ(policy_of("inter-dimension-scheduling: offlineGreedy").hierarchy, Hierarchy::themis);

  const Settings settings = resolve(
      {two_rings(),
       file("system", R"({"roofline-enabled": 1, "peak-perf": 300, "local-mem-bw": 1600})")});
  EXPECT_EQ(settings.jobs[0].timing, Timing::roofline);
  EXPECT_EQ(settings.cluster.npu.peak_bf16, 300e12);
  EXPECT_EQ(settings.cluster.npu.memory_bandwidth, 1600_GBps);
  EXPECT_EQ(settings.cluster.collectives.reduction_bandwidth, 1600_GBps);
}

TEST_F(SettingsTest, ASchedulingPolicyIsEitherModelledOrReported) {
  const auto warnings_of = [&](const std::string& system) {
    return resolve({two_rings(), file("system", system)}).warnings.list();
  };
  const std::string intra = "intra-dimension-scheduling: ";
  const std::string inter = "collective-optimization: localBWAware inter-dimension-scheduling: ";
  EXPECT_EQ(policy_of(intra + "SCF").chunk_order, ChunkOrder::smallest_first);
  EXPECT_EQ(policy_of(intra + "FIFO").chunk_order, ChunkOrder::arrival);
  for (const std::string& system :
       {intra + "smallestFirst", inter + "ascending", inter + "themis"}) {
    EXPECT_THAT(warnings_of(system), IsEmpty()) << system;
  }
  for (const std::string& system : {intra + "RG", intra + "lessRemainingPhaseFirst",
                                    inter + "roundRobin", inter + "themisFlex"}) {
    EXPECT_THAT(warnings_of(system), ElementsAre(HasSubstr("not modelled"))) << system;
  }
  EXPECT_THAT(warnings_of("inter-dimension-scheduling: themis"),
              ElementsAre(HasSubstr("taken as localBWAware")));
  EXPECT_THAT(refused({two_rings(), file("system", R"({"colour": "red"})")}),
              HasSubstr("none of its keys"));
}

TEST_F(SettingsTest, NoKeyOfASystemFileIsSilentlyIgnored) {
  const Settings settings = resolve({two_rings(), file("system", R"({"boost-mode": 1,
      "qos-enabled": 1, "all-gather-implementation": ["ring"], "model-shared-bus": 1})")});
  EXPECT_THAT(settings.warnings.list(),
              ElementsAre(HasSubstr("qos-enabled"), HasSubstr("all-gather-implementation"),
                          HasSubstr("model-shared-bus")));

  for (const std::string key :
       {"prefered-dataset-splits", "allreduce-implementation", "per-node-custom-implementation",
        "roofline-enabled", "collective-optimization"}) {
    EXPECT_THAT(refused({two_rings(), file("system", key + ": 1")}), HasSubstr(key));
  }
}

TEST_F(SettingsTest, ARemoteMemoryFileCountsInDecimalGigabytesAndNanoseconds) {
  const RemoteMemory memory =
      resolve({dgx_, file("remote-memory", R"({"memory-type": "PER_NODE_MEMORY_EXPANSION",
          "num-npus-per-node": 2, "remote-mem-latency": 2000, "remote-mem-bw": 32})")})
          .cluster.remote_memory;

  EXPECT_EQ(memory.sharing, MemorySharing::per_node);
  EXPECT_EQ(memory.npus_per_node, 2);
  EXPECT_EQ(memory.latency, 2us);
  EXPECT_EQ(memory.bandwidth, 32_GBps);
  EXPECT_THAT(refused({dgx_, file("remote-memory", R"({"memory-type": "MEMORY_POOL"})")}),
              HasSubstr("remote-mem-bw"));
}

TEST_F(SettingsTest, LogicalDimensionsDivideALinkList) {
  const Option star = file("network",
                           "5 1 4\n4\n0 4 8Gbps 1us 0\n1 4 8Gbps 1us 0\n2 4 8Gbps 1us 0\n"
                           "3 4 8Gbps 1us 0\n");

  EXPECT_THAT(resolve({star, file("logical-dims", R"({"logical-dims": ["2", "2"]})")})
                  .cluster.network.dimensions[0]
                  .sides,
              ElementsAre(2, 2));
  EXPECT_THAT(refused({star, file("logical-dims", R"({"logical-dims": ["8", "2"]})")}),
              HasSubstr("multiply to 16"));
}

TEST_F(SettingsTest, AFileOfTheWrongKindIsNamedForWhatItIs) {
  const std::string system = R"({"scheduling-policy": "LIFO"})";
  EXPECT_THAT(refused({file("network", system)}), HasSubstr("give it to --system"));
  EXPECT_THAT(refused({file("cluster", system)}), HasSubstr("give it to --system"));
  EXPECT_THAT(refused({{"cluster", two_rings().text}}), HasSubstr("give it to --network"));
  EXPECT_THAT(refused({two_rings(), {"system", two_rings().text}}), HasSubstr("to --network"));
  EXPECT_THAT(refused({file("network", "npu: b200")}), HasSubstr("give it to --cluster"));
  EXPECT_THAT(refused({file("scenario", "network: [{size: 2}]")}), HasSubstr("to --cluster"));
  EXPECT_THAT(refused({file("cluster", R"({"1": [0, 1]})")}), HasSubstr("give it to --groups"));
  EXPECT_THAT(refused({file("cluster", "DATA\n1\n")}), HasSubstr("give it to --workload"));
}

}  // namespace
}  // namespace astra
