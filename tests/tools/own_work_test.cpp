// Routes and phases that a user gives.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/tools/run_astra.hpp"

namespace astra::testing {
namespace {

using ::testing::HasSubstr;

class GivenRoutesTest : public BesideExamples {
 protected:
  /// Sends 8 MB from 0 to 1, which a link of 1 GB/s joins, and so does a switch at 4 GB/s.
  std::string traffic_over(std::string_view routes) {
    scratch_.write("flows.csv", "src,dst,bytes,start_ns\n0,1,8000000,0\n");
    scratch_.write("net.yml", fmt::format(R"(network:
  - switches: [s]
    links:
      - {{ends: [0, 1], bandwidth: 1 GB/s, latency: 0 ns}}
      - {{ends: [0, s], bandwidth: 4 GB/s, latency: 0 ns}}
      - {{ends: [s, 1], bandwidth: 4 GB/s, latency: 0 ns}}
    routes: {}
)",
                                          routes));
    return "traffic flows.csv --cluster net.yml";
  }
};

TEST_F(GivenRoutesTest, ReplaceTheShortestPathOfTheirPairAlone) {
  EXPECT_EQ(number(json_of(traffic_over("[[0, s, 1]]")), "time_ns"), 2e6);
  EXPECT_EQ(number(json_of(traffic_over("[[1, s, 0]]")), "time_ns"), 8e6);
  EXPECT_EQ(number(json_of(traffic_over("[[0, s, 1], [0, 1]]")), "time_ns"), 4e6);
  EXPECT_EQ(number(json_of(traffic_over("[[0, s, 1]]") + " --slow-link s:1=0.5"), "time_ns"), 4e6);
}

TEST_F(GivenRoutesTest, HoldOnEveryBackendAndForCollectives) {
  const std::string traffic = traffic_over("[[0, s, 1], [1, s, 0]]");
  EXPECT_EQ(number(json_of(traffic + " --backend queueing"), "time_ns"), 2e6);
  EXPECT_EQ(number(json_of(traffic + " --routing ecmp"), "time_ns"), 2e6);
  EXPECT_EQ(first_time_ns("all-to-all --size 16MB --cluster net.yml --algorithm direct"), 2e6);
}

TEST_F(GivenRoutesTest, AreRefusedUnlessTheyFollowLinksThatWork) {
  EXPECT_THAT(error_of(traffic_over("[[0, s, 1]]") + " --fail-link s:1"),
              HasSubstr("from s to 1, where no link works"));
  EXPECT_THAT(error_of(traffic_over("[[0, t, 1]]")), HasSubstr("net.yml:7"));
  EXPECT_THAT(error_of(traffic_over("[[0, s]]")), HasSubstr("from one NPU to another"));
  EXPECT_THAT(error_of(traffic_over("[[0, s, 0, 1]]")), HasSubstr("one place twice"));
}

class OwnPhasesTest : public BesideExamples {
 protected:
  OwnPhasesTest() {
    scratch_.write("ring.csv",
                   "chunk,src,dst,start_ns,end_ns\n0,0,1,0,1\n1,1,2,0,1\n2,2,0,0,1\n"
                   "0,1,2,1,2\n1,2,0,1,2\n2,0,1,1,2\n");
    scratch_.write("two.yml", R"(network:
  - {name: in, topology: switch, size: 3, bandwidth: 1 GB/s, latency: 0.5 ms}
  - {name: out, topology: switch, size: 3, bandwidth: 1 GB/s, latency: 0 ns}
collectives: {algorithm: direct, chunks: 1}
)");
  }
};

TEST_F(OwnPhasesTest, RunOnTheirDimensionAlone) {
  const std::string line = "all-gather --size 9MB --cluster two.yml";
  // 2 MB across, then 6 MB within, which wait for two links of 0.5 ms once, or in the ring twice.
  EXPECT_EQ(first_time_ns(line), 9e6);
  EXPECT_EQ(first_time_ns(line + " --set cluster.network.in.schedules=ring.csv"), 10e6);
  EXPECT_EQ(first_time_ns(line + " --set cluster.network.out.schedules=ring.csv"), 9e6);
}

TEST_F(OwnPhasesTest, AreRefusedIfNoPhaseTakesThem) {
  EXPECT_THAT(error_of("collective reduce-scatter --size 9MB --cluster two.yml --set "
                       "cluster.network.in.schedules=ring.csv"),
              HasSubstr("ring.csv: no phase"));
}

}  // namespace
}  // namespace astra::testing
