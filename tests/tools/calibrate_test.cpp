#include <fmt/core.h>
#include <gmock/gmock.h>

#include "astra_core/io/document.hpp"
#include "tests/tools/run_astra.hpp"

namespace astra::testing {
namespace {

using ::testing::HasSubstr;

class Calibrate : public BesideExamples {
 protected:
  static Value json_of(const std::string& line) {
    const Finished run = astra(line + " --json");
    EXPECT_EQ(run.status, 0) << run.err;
    return parse_json(run.out, "out");
  }
  static double number(const Value& map, std::string_view key) {
    return std::stod(map.find(key)->text);
  }
  static double first_time_ns(const std::string& flags) {
    return number(json_of("collective " + flags).find("rows")->children[0], "time_ns");
  }
  static std::string error_of(const std::string& line) {
    const Finished run = astra(line);
    EXPECT_NE(run.status, 0);
    return run.err;
  }
};

TEST_F(Calibrate, FindsTheLinksBehindTimesFromPaperDespiteAnOutlier) {
  // A one-way ring of 4 on links of 30 GB/s and 3 us takes 6 (3 us + S / 4 / 30 GB/s).
  std::string table = "size_bytes,time_ns\n";
  for (std::int64_t size = 1024; size <= 1 << 30; size *= 4) {
    const double spike = size == 1 << 20 ? 5 : 1;
    table += fmt::format("{},{}\n", size, spike * 6 * (3000 + (static_cast<double>(size) / 120)));
  }
  scratch_.write("times.csv", table);
  scratch_.write("ring.yml",
                 "network: [{topology: ring, size: 4, link_bandwidth: 50 GB/s, latency: 1 us}]\n"
                 "collectives: {algorithm: one-way-ring, chunks: 1}\n");

  const Value fit = json_of("calibrate times.csv --cluster ring.yml --output fitted.yml");

  EXPECT_GT(number(fit, "mean_error_before"), 0.4);
  EXPECT_NEAR(first_time_ns("all-reduce --size 0 --cluster fitted.yml"), 18'000, 500);
  EXPECT_NEAR(first_time_ns("all-reduce --size 12GB --cluster fitted.yml"), 6e8, 1e7);
}

TEST_F(Calibrate, WritesAClusterThatGivesTheFittedTimes) {
  const Value fit = json_of(
      "calibrate examples/all-reduce.csv --cluster dgx-h100 --npus 16 --output mine.yml "
      "--report fit.html");

  EXPECT_LT(number(fit, "mean_error_after"), number(fit, "mean_error_before") / 2);
  for (const Value& point : fit.find("measurements")->children[0].find("points")->children) {
    const double time =
        first_time_ns("all-reduce --cluster mine.yml --size " + point.find("size_bytes")->text);
    EXPECT_NEAR(time / number(point, "after_ns"), 1, 1e-6);
  }
}

TEST_F(Calibrate, TakesTheClusterAndTheHostsFromALog) {
  scratch_.write("two.log", R"(# Collective test starting: all_gather_perf
#  Rank 0 Group 0 Pid 7 on a device 0 [0x07] NVIDIA A100-SXM4-80GB
#  Rank 1 Group 0 Pid 8 on b device 0 [0x07] NVIDIA A100-SXM4-80GB
 4000000000 1 float none -1 100000 40.00 20.00 0 100000 40.00 20.00 0
)");
  const Finished run = astra("calibrate two.log");
  EXPECT_THAT(run.err, HasSubstr("dgx-a100"));
  // 20 GB/s on one NIC of 25.
  EXPECT_THAT(run.out, ::testing::ContainsRegex("network_efficiency +0.93 +0.8[01]"));
}

TEST_F(Calibrate, SaysWhatIsMissing) {
  scratch_.write("bare.log", "1000000 1 float none -1 100.0 10.00 9.99 0\n");
  scratch_.write("zero.csv", "size_bytes,time_ns\n8,0\n");
  const std::string cluster = " --cluster dgx-h100";
  EXPECT_THAT(error_of("calibrate" + cluster), HasSubstr("no measurements"));
  EXPECT_THAT(error_of("calibrate examples/cluster.yml" + cluster), HasSubstr("size_bytes"));
  EXPECT_THAT(error_of("calibrate zero.csv" + cluster), HasSubstr("zero.csv:2"));
  EXPECT_THAT(error_of("calibrate bare.log" + cluster), HasSubstr("--collective"));
  EXPECT_THAT(error_of("calibrate bare.log --collective all-gather" + cluster),
              HasSubstr("--npus"));
  EXPECT_THAT(
      error_of("calibrate examples/all-reduce.csv --output examples/all-reduce.csv" + cluster),
      HasSubstr("all-reduce.csv"));
}

TEST_F(Calibrate, ValidatePredictsAnUnknownSystemAsCollectiveDoesAndIgnoresItsTimes) {
  std::filesystem::create_directory("mine");
  scratch_.write("mine/systems.csv", "system,gpu,gpus_per_node\nours,H100,8\n");
  scratch_.write("mine/collectives.csv",
                 "dataset,system,nodes,gpus_per_node,collective,size_bytes,time_us\n"
                 "it,ours,2,8,all_gather,1048576,1\n");
  const Finished run = astra("validate collectives --measurements mine --json");

  EXPECT_EQ(run.status, 1);
  EXPECT_NEAR(number(parse_json(run.out, "out").find("collectives")->children[0], "predicted_ns"),
              first_time_ns("all-gather --size 1MiB --cluster dgx-h100 --npus 16"), 1e-3);
}

TEST_F(Calibrate, RefitFindsANetworksEfficiencyAndForgetsItWithItsOnlyCurve) {
  std::filesystem::create_directory("mine");
  scratch_.write("mine/systems.csv", "system,gpu,gpus_per_node\nours,H100,8\n");
  // Half of the buffer crosses one NIC of 50 GB/s, at 40 GB/s.
  scratch_.write("mine/collectives.csv",
                 "dataset,system,nodes,gpus_per_node,collective,size_bytes,time_us\n"
                 "it,ours,2,1,all_gather,8000000000,100000\n");
  const Value refit = json_of("validate collectives --refit --measurements mine");

  EXPECT_THAT(refit.find("files")->children[0].text,
              ::testing::ContainsRegex("ours,network_efficiency,0.8[01]"));
  EXPECT_NEAR(number(refit.find("fits")->children[0], "left_out_error"), 1 - (0.8 / 0.93), 0.002);
}

}  // namespace
}  // namespace astra::testing
