#include <filesystem>
#include <string>

#include <gmock/gmock.h>

#include "tests/support/refusal.hpp"
#include "tests/support/scratch.hpp"
#include "tests/topologies/networks.hpp"
#include "topologies/shapes/servers.hpp"

namespace astra::testing {

using namespace topologies;

namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr Bandwidth binary_gigabytes(std::int64_t count) { return {count << 30U}; }

class NetworkFile : public ::testing::Test {
 protected:
  NetworkSpec read(std::string_view text) {
    return read_network(scratch.write("net", text), warnings);
  }
  std::shared_ptr<const Topology> build(std::string_view text) {
    return build_topology(read(text), 1);
  }
  std::string refused(std::string_view text) {
    return refusal([&] { return build(text); });
  }

  Scratch scratch;
  Warnings warnings;
};

TEST_F(NetworkFile, OfAstraSim2CountsBinaryGigabytesOnEachLink) {
  const NetworkSpec spec = read(
      "# src, dst\ntopology: [ Switch, FullyConnected ]\nnpus_count: [ 8, 2 ]\n"
      "bandwidth: [ 400, 0.5 ]  # GB/s\nlatency: [ 936.25, 0 ]\n");
  ASSERT_EQ(spec.dimensions.size(), 2);
  EXPECT_EQ(spec.dimensions[0].size, 8);
  EXPECT_EQ(spec.dimensions[0].bandwidth, binary_gigabytes(400));
  EXPECT_EQ(spec.dimensions[0].bandwidth_of, BandwidthOf::link);
  EXPECT_EQ(spec.dimensions[0].latency, Time{936'250});
  EXPECT_EQ(spec.dimensions[1].name, "dim1");
  EXPECT_EQ(spec.dimensions[1].shape, Shape::fully_connected);
  EXPECT_EQ(spec.dimensions[1].bandwidth, Bandwidth{1 << 29});
  EXPECT_THAT(warnings.list(), IsEmpty());
}

TEST_F(NetworkFile, OfAstraSim2MayBeUntidyAndHaveAForksKeys) {
  const auto topology = build(
      "\xEF\xBB\xBFTopology: ring\r\n\r\nnpus_count: 1\r\nbandwidth: [50]\r\nlatency: [5]\r\n"
      "circuit_delay: [7]\r\n");
  EXPECT_EQ(topology->npu_count(), 1);
  EXPECT_THAT(warnings.list(), ElementsAre(HasSubstr("net:6: unknown key \"circuit_delay\"")));
}

TEST_F(NetworkFile, OfAstraSim2IsRefusedAtItsMistake) {
  const std::string start = "topology: [Ring]\nnpus_count: [4]\n";
  EXPECT_THAT(refused(start + "bandwith: [1]\nlatency: [1]"),
              AllOf(HasSubstr("net:3"), HasSubstr("did you mean \"bandwidth\"")));
  EXPECT_THAT(refused(start + "bandwidth: [0]\nlatency: [1]"), HasSubstr("net:3: bandwidth"));
  EXPECT_THAT(refused(start + "bandwidth: [1]\nlatency: [1, 2]"),
              HasSubstr("net:4: latency has 2"));
  EXPECT_THAT(refused(start + "bandwidth: [1]"), HasSubstr("\"latency\" is missing"));
  EXPECT_THAT(refused("topology: [Swich]\nnpus_count: [4]"), HasSubstr("\"Switch\""));
  EXPECT_THAT(refused("topology: [Ring, Ring]\nnpus_count: [65536, 65536]\nbandwidth: [1, 1]\n"
                      "latency: [1, 1]"),
              HasSubstr("limit"));
}

TEST_F(NetworkFile, OfAstraSim1GivesAMessageItsShareOfTheLinks) {
  const NetworkSpec spec = read(R"({"dimensions-count": 3,
      "topologies-per-dim": ["Ring", "FullyConnected", "Switch"], "units-count": [4, 4, 4],
      "links-count": [5, 7, 3], "link-bandwidth": [10, 10, 10], "link-latency": [100, 100, 100],
      "nic-latency": [5, 5, 5], "router-latency": [30, 30, 30]})");
  EXPECT_EQ(spec.dimensions[0].bandwidth, binary_gigabytes(40));
  EXPECT_EQ(spec.dimensions[1].bandwidth, binary_gigabytes(20));
  EXPECT_EQ(spec.dimensions[2].bandwidth, binary_gigabytes(30));
  const auto topology = build_topology(spec, 1);
  EXPECT_EQ(route_of(*topology, 0, 1).latency, 110ns);
  EXPECT_EQ(route_of(*topology, 0, 4).latency, 110ns);
  EXPECT_EQ(route_of(*topology, 0, 16).latency, 240ns);
}

TEST_F(NetworkFile, OfAstraSim1IsLimitedByMemoryOnlyWhereThatIsSlower) {
  const NetworkSpec spec = read(R"({"topologies-per-dim": ["Switch", "Switch"],
      "units-count": [2, 2], "links-count": [1, 1], "link-bandwidth": [100, 1],
      "link-latency": [10, 900], "hbm-latency": [400, 400], "hbm-bandwidth": [50, 50],
      "hbm-scale": [2, 2]})");
  EXPECT_EQ(spec.dimensions[0].bandwidth, 25_GBps);
  EXPECT_EQ(spec.dimensions[0].latency, 400ns);
  EXPECT_EQ(spec.dimensions[1].bandwidth, binary_gigabytes(1));
  EXPECT_EQ(spec.dimensions[1].latency, 900ns);
  EXPECT_THAT(warnings.list(), ElementsAre(HasSubstr("memory a limit in dim0")));
}

TEST_F(NetworkFile, OfAstraSim1IsRefusedIfItsCountsCannotBe) {
  const std::string rest = R"("topologies-per-dim": ["FullyConnected"], "units-count": [8],
      "link-bandwidth": [1], "link-latency": [1]})";
  EXPECT_THAT(refused(R"({"links-count": [6], )" + rest), HasSubstr("at least 7"));
  EXPECT_THAT(refused(R"({"dimensions-count": 2, )" + rest), HasSubstr("dimensions-count"));
}

TEST_F(NetworkFile, AsCsvHasARowForEachDirection) {
  const auto topology = build(
      "Our lab\r\nDST; Src; latency_ns; bandwidth_GBps; note\r\n\r\n"
      "tor;0;10;12.5;\r\n1; TOR ;20;50;x\r\n0;1;0.5;1;\r\n");
  EXPECT_EQ(spell(*topology, 0, 1), "0>tor tor>1");
  EXPECT_EQ(route_of(*topology, 0, 1).latency, 30ns);
  EXPECT_EQ(route_of(*topology, 1, 0).latency, Time{500});
  EXPECT_EQ(topology->injection(NpuId{0}), Bandwidth{12'500'000'000});
  EXPECT_THAT(warnings.list(), IsEmpty());
}

TEST_F(NetworkFile, AsCsvIsRefusedAtItsMistake) {
  const std::string header = "src,dst,bandwidth_GBps,latency_ns\n";
  EXPECT_THAT(refused(header), HasSubstr("0 NPUs"));
  EXPECT_THAT(refused(header + "1,2,1,1\n2,1,1,1\n"), HasSubstr("NPU 0 of 3 has no link"));
  EXPECT_THAT(refused(header + "0,4000000,1,1\n"), HasSubstr("NPU 1 of 4,000,001"));
  EXPECT_THAT(refused(header + "0,1,1,1\n1,1,1,1\n"), HasSubstr("net:3"));
  EXPECT_THAT(refused(header + "0,-1,1,1\n"), HasSubstr("net:2: dst"));
  EXPECT_THAT(refused(header + "0,1,1,1\n"), HasSubstr("a row for each direction"));
  EXPECT_THAT(refused("src,dst,bandwidth,latency_ns\n"), HasSubstr("bandwidth_GBps"));
}

TEST_F(NetworkFile, AsALinkListCountsBitsAndBothDirections) {
  const auto direct = build("2 0 1\n\n0 1 400Gbps 0.0005ms 0");
  EXPECT_EQ(direct->injection(NpuId{1}), 50_GBps);
  EXPECT_EQ(route_of(*direct, 1, 0).latency, 500ns);

  const auto simai = build(
      "4 2 1 1 4 H100\n2 3 \n0 2 2880Gbps 25ns 0\n1 2 2880Gbps 25ns 0\n"
      "0 3 400Gbps 1us 0\n1\t3 400Gbps 1us 0\n");
  EXPECT_EQ(spell(*simai, 1, 0), "1>2 2>0");
  EXPECT_THAT(warnings.list(), IsEmpty());
}

TEST_F(NetworkFile, AsALinkListWarnsOfWhatItDropsOrAssumes) {
  const auto topology =
      build("3 1 3\n0\n0 1 8Gbps 1us 0.01\n0 2 8Gbps 1us 0\n2 0 8Gbps 1us 0\nnotes\n");
  EXPECT_EQ(spell(*topology, 0, 1), "0>s0 s0>1");
  EXPECT_THAT(warnings.list(), ElementsAre(HasSubstr("net:6"), HasSubstr("numbered from 0"),
                                           HasSubstr("error rates"), HasSubstr("one cable")));
}

TEST_F(NetworkFile, AsALinkListIsNotBelievedBeyondWhatItHolds) {
  EXPECT_THAT(refused("2 0 2000000000\n0 1 1Gbps 1us 0\n"), HasSubstr("but the file has 1"));
  EXPECT_THAT(refused("4000000 0 1\n0 1 1Gbps 1us 0\n"), HasSubstr("NPU 2 of 4,000,000"));
  EXPECT_THAT(refused("8000000 7999999 1\n1 2\n"), HasSubstr("declares 7999999 switches"));
  EXPECT_THAT(refused("4 2 1\n3 3\n"), HasSubstr("listed twice"));
  EXPECT_THAT(refused("2 0 1\n0 2 1Gbps 1us 0\n"), HasSubstr("net:2: node id"));
  EXPECT_THAT(refused("2 0 1\n0 1 400 1us 0\n"), HasSubstr("net:2: rate"));
  EXPECT_THAT(refused("2 1\n"), HasSubstr("3 or 6 words"));
}

TEST_F(NetworkFile, OfAnotherKindIsRefused) {
  EXPECT_THAT(refused("scheduling-policy: LIFO\nboost-mode: 0\n"), HasSubstr("not a network file"));
  EXPECT_THAT(refused("Dear all,\nhello\n"), HasSubstr("not a network file"));
  EXPECT_THAT(refused("\n# nothing\n"), HasSubstr("empty"));
}

TEST_F(NetworkFile, OfLinksCountsBitsWhereItsHeaderSaysSo) {
  const auto rate_under = [&](const std::string& header) {
    return build(header + "\n0,1,400,0\n1,0,400,0\n")->injection(NpuId{0});
  };
  EXPECT_EQ(rate_under("src,dst,bandwidth_Gbps,latency_ns"), 50_GBps);
  EXPECT_EQ(rate_under("src,dst,bandwidth_GBps,latency_ns"), 400_GBps);
  EXPECT_THAT(warnings.list(), IsEmpty());
  for (const std::string header :
       {"Src,Dst,Bandwidth_Gbps,Latency_Ns", "src,dst,bandwidth_gbps,latency_ns",
        "SRC,DST,BANDWIDTH_GBPS,LATENCY_NS"}) {
    EXPECT_THAT(refused(header + "\n0,1,400,0\n1,0,400,0\n"), HasSubstr("gigabits or gigabytes"));
  }
}

TEST_F(NetworkFile, AsCsvIsRefusedWhereASpreadsheetHasSpoiltIt) {
  const std::string commas = "src,dst,bandwidth_GBps,latency_ns\n0,1,1,1\n1,0,1,1.000\n";
  EXPECT_EQ(route_of(*build(commas), 1, 0).latency, 1ns);
  EXPECT_THAT(refused(commas + "#N/A,1,1,1\n1,#N/A,1,1\n"), HasSubstr("net:4: src \"#N/A\""));
  EXPECT_THAT(refused(commas + "1,NaN,1,1\nNaN,1,1,1\n"), HasSubstr("has no value"));
  EXPECT_THAT(refused(commas + "0,tor,1,1\ntor,1,1,1\n1,tro,1,1\n"),
              HasSubstr("net:6: dst \"tro\" has links in, but none out"));
  const std::string semicolons = "src;dst;bandwidth_GBps;latency_ns\n0;1;0.125;1000.000\n";
  EXPECT_THAT(refused(semicolons + "1;0;1;1.000\n"), HasSubstr("write 1000 or 1.0000"));
  EXPECT_EQ(route_of(*build(semicolons + "1;0;1;1.5\n"), 1, 0).latency, Time{1500});
}

TEST_F(NetworkFile, AsALinkListHasOneCableForAPairAsItsLastLineGivesIt) {
  const auto topology = build("2 0 2\n0 1 80Gbps 1us 0\n1 0 160Gbps 2us 0\n");
  EXPECT_EQ(topology->injection(NpuId{0}), 20_GBps);
  EXPECT_EQ(route_of(*topology, 0, 1).latency, 2us);
  EXPECT_THAT(warnings.list(), ElementsAre(HasSubstr("with another rate or delay")));
}

TEST_F(NetworkFile, OfSimAiIsCutIntoItsServers) {
  std::string links = " 2 1 8 H100\n4 5 6\n";
  for (int gpu = 0; gpu < 4; ++gpu) {
    links += std::to_string(gpu) + (gpu < 2 ? " 4" : " 5") + " 2880Gbps 25ns 0\n" +
             std::to_string(gpu) + " 6 400Gbps 1us 0\n";
  }
  EXPECT_THAT(read("7 2" + links).dimensions[0].sides, ElementsAre(2, 2));
  EXPECT_EQ(npus_per_node(build("7 2" + links)->axes()), 2);
  EXPECT_THAT(read("7 8" + links).dimensions[0].sides, IsEmpty());
  EXPECT_THAT(refused("7 3" + links), HasSubstr("4 GPUs do not fill servers of 3"));
}

TEST(Graphs, ShowTheirServersByTheirFastSwitches) {
  LinkGraph graph = railed_servers(3);
  EXPECT_THAT(server_sides(graph), ElementsAre(4, 3));
  add_cable(graph, 3, graph.npus + 6, 400_GBps);  // NPU 3 is now in two servers.
  EXPECT_THAT(server_sides(graph), IsEmpty());
}

TEST_F(NetworkFile, AsAnNs3ConfigurationLeadsToItsLinkList) {
  std::filesystem::create_directories(scratch.path("scratch/config"));
  std::filesystem::create_directories(scratch.path("scratch/topology"));
  scratch.write("scratch/topology/two.txt", "2 0 1\n0 1 400Gbps 1us 0\n");
  const auto follow = [&](const std::string& line) {
    return read_network(scratch.write("scratch/config/config.txt", "ENABLE_QCN 1\r\n" + line),
                        warnings);
  };
  EXPECT_EQ(follow("TOPOLOGY_FILE ../topology/two.txt\r\n").dimensions[0].size, 2);
  // As ASTRA-sim writes it, from the folder in which its program runs.
  EXPECT_EQ(follow("TOPOLOGY_FILE ../../../scratch/topology/two.txt").dimensions[0].size, 2);
  EXPECT_THAT(warnings.list(), IsEmpty());
  EXPECT_THAT(refusal([&] { return follow("TOPOLOGY_FILE lost.txt"); }),
              HasSubstr("config.txt:2: TOPOLOGY_FILE \"lost.txt\""));
  EXPECT_THAT(refusal([&] { return follow("CC_MODE 1"); }), HasSubstr("no TOPOLOGY_FILE"));
  EXPECT_THAT(refusal([&] { return follow("TOPOLOGY_FILE config.txt"); }),
              HasSubstr("a link list starts with"));
}

constexpr const char* kHtsimLeaves =
    "Tier 0\nDownlink_speed_Gbps 400\nRadix_Down 4\nRadix_Up 2\nDownlink_Latency_ns 100\n";

TEST_F(NetworkFile, OfHtsimIsAFatTreeWithBundlesAndSwitchDelays) {
  const auto topology =
      build(std::string{"# Two pods\nNodes 16\nTiers 3\nPodsize 8\n\n"} + kHtsimLeaves +
            "Oversubscribed 2\nSwitch_Latency_ns 7\n"
            "TIER 1\ndownlink_speed_gbps 400\nradix_down 2\nradix_up 2\ndownlink_latency_ns 200\n"
            "Tier 2\nDownlink_speed_Gbps 100\nRadix_Down 4\nBundle 2\nDownlink_Latency_ns 1000\n");
  EXPECT_EQ(topology->npu_count(), 16);
  EXPECT_EQ(topology->injection(NpuId{5}), 50_GBps);
  EXPECT_EQ(route_of(*topology, 0, 1).latency, 100ns + 7ns + 100ns);
  EXPECT_EQ(route_of(*topology, 0, 8).latency, 2 * (100ns + 7ns + 200ns + 1000ns));
  EXPECT_EQ(spell(*topology, 0, 4),
            "0>leaf0 leaf0>spine0:50 leaf0>spine1:50 spine0>leaf1:50 spine1>leaf1:50 leaf1>4");
  EXPECT_THAT(spell(*topology, 0, 8), HasSubstr("spine1>core1:25 spine1>core1:25"));
  EXPECT_THAT(warnings.list(), IsEmpty());
}

TEST_F(NetworkFile, OfHtsimIsRefusedWhereItsTiersDoNotFit) {
  const std::string start = std::string{"Nodes 8\nTiers 2\nPodsize 8\n"} + kHtsimLeaves;
  const std::string spines = "Tier 1\nDownlink_speed_Gbps 400\nDownlink_Latency_ns 100\n";
  EXPECT_EQ(build(start + spines + "Radix_Down 2\nQueue_Down 9\n")->npu_count(), 8);
  EXPECT_THAT(warnings.list(), ElementsAre(HasSubstr("Queue_Down")));
  EXPECT_THAT(refused(start), HasSubstr("no \"Tier 1\""));
  EXPECT_THAT(refused(start + spines), HasSubstr("net:9: tier 1 has no Radix_Down"));
  EXPECT_THAT(refused(start + spines + "Radix_Down 3\n"), HasSubstr("should be 2"));
  EXPECT_THAT(refused(start + spines + "Radix_Dwn 2\n"), HasSubstr("\"Radix_Down\"?"));
  EXPECT_THAT(refused(start + spines + "Radix_Down"), HasSubstr("net:12"));
  EXPECT_THAT(refused(start + "Oversubscribed 3\n" + spines + "Radix_Down 2\n"),
              HasSubstr("give 2:1"));
  EXPECT_THAT(refused("Nodes 4000000\nTiers 2\nTier 0\nDownlink_speed_Gbps 1\nRadix_Down 4000\n"
                      "Radix_Up 60000\nDownlink_Latency_ns 1\n" +
                      spines + "Radix_Down 1000\n"),
              HasSubstr("limit"));
}

}  // namespace
}  // namespace astra::testing
