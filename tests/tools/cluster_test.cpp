#include <fstream>
#include <sstream>
#include <string>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "astra_core/io/file.hpp"
#include "tests/tools/run_astra.hpp"

namespace astra::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

/// Nodes of two NPUs at $1,000 each. A GB/s between nodes costs $10 for each NPU.
class OptimizeCluster : public BesideExamples {
 protected:
  OptimizeCluster() {
    scratch_.write("shop.yml", R"(
npu: h100-sxm
network:
  - {name: node, topology: switch, size: 2, bandwidth: 450 GB/s}
  - {name: net, topology: switch, size: 2, bandwidth: 16 GB/s}
prices: {npu: 1000 USD, nic: 10 USD per GB/s, switch: 0 USD, transceiver: 0 USD, cable: 0 USD}
)");
    scratch_.write("job.yml", R"(
workload: gpt3-175b
device_scale: 300
model: {layers: 2, hidden: 1024, feed_forward: 4096, heads: 4, vocabulary: 4096}
plan: {seq_len: 512, global_batch: 4, cp: 1, pp: 1, micro_batch: 1, recompute: none, zero: 1}
)");
  }

  static nlohmann::json result_of(const std::string& line) {
    const Finished run = astra(line + " --json");
    EXPECT_EQ(run.status, 0) << run.err;
    return nlohmann::json::parse(run.out);
  }
  static std::string content_of(const std::string& path) {
    return (std::ostringstream{} << std::ifstream{path}.rdbuf()).str();
  }

  const std::string search_ = "optimize cluster --scenario job.yml --cluster shop.yml ";
  const std::string grid_ =
      search_ + "--vary npus=2,4 --vary cluster.network.net.bandwidth=4GB/s..64GB/s:x4 ";
};

TEST_F(OptimizeCluster, WritesAClusterAndACommandThatGiveItsTime) {
  const auto result = result_of(search_ +
                                "--vary npus=2,4,8 --free net --budget 4500USD "
                                "--output best.yml");
  EXPECT_EQ(result["npus"], 4);
  EXPECT_NEAR(result["bandwidths_GBps"][1], 12.5, 0.002);
  EXPECT_NEAR(result["hardware"]["cost_dollars"], 4499.9, 0.1);
  const auto again =
      result_of("optimize parallelism --scenario job.yml --cluster best.yml --top 1");
  EXPECT_EQ(again["time_ns"], result["time_ns"]);
  EXPECT_EQ(again["hardware"], result["hardware"]);
  std::string line = "simulate";
  for (const auto& word : result["workloads"][0]["command"]) line += ' ' + word.get<std::string>();
  EXPECT_EQ(result_of(line)["time_ns"], result["time_ns"]);
}

TEST_F(OptimizeCluster, KeepsWithinThePowerOnAnyNumberOfThreads) {
  const double four = result_of("inspect --cluster shop.yml")["hardware"]["power_watts"];
  const std::string line = grid_ + "--power " + std::to_string(0.9 * four) + "W ";
  const auto result = result_of(line + "--threads 1");
  EXPECT_EQ(result["npus"], 2);
  EXPECT_EQ(result_of(line + "--threads 3"), result);
}

TEST_F(OptimizeCluster, WithoutChoicesSearchesAroundTheClusterAtItsOwnCost) {
  const Finished run = astra(search_ + "--top 1 --work-limit 0.05");
  EXPECT_THAT(run.out, AllOf(HasSubstr("within $4,640"),
                             HasSubstr("--vary cluster.network.net.bandwidth=32Gb/s..512Gb/s:x2")));
  EXPECT_THAT(run.err, HasSubstr("the budget is what shop.yml costs"));
  // The space has oversubscribed single switches, which are no fault of the user's.
  EXPECT_THAT(run.err, Not(HasSubstr("cannot be built")));
  EXPECT_THAT(astra(search_ + "--vary cluster.network.net.oversubscription=1,2").err,
              HasSubstr("cannot be built"));
}

TEST_F(OptimizeCluster, CountsSparesInTheCostAndInTheClustersOwnBudget) {
  const Finished run = astra(search_ + "--spares 2 --top 1 --work-limit 0.05");
  EXPECT_THAT(run.out, AllOf(HasSubstr("within $6,960"), HasSubstr("2 more NPUs")));
  EXPECT_THAT(run.err, Not(HasSubstr("no effect")));
}

TEST_F(OptimizeCluster, SaysThatARivalsPlanLeavesNpusIdle) {
  // A batch of four does not divide among three nodes.
  const auto result = result_of(search_ + "--tp 2 --vary npus=6,8");
  EXPECT_THAT(result["rivals"][0]["reason"].get<std::string>(),
              HasSubstr("on 4 fewer NPUs (its best plan uses only 4 of its 6)"));
}

TEST_F(OptimizeCluster, GoesOnFromATableThatWasCutShortOrHadAnotherBudget) {
  const std::string line = grid_ + "--table t.csv --budget 5000USD";
  const auto whole = result_of(line);
  const std::string table = content_of("t.csv");
  EXPECT_EQ(result_of(line)["work"], 0);
  EXPECT_EQ(content_of("t.csv"), table);

  scratch_.write("t.csv", table.substr(0, table.size() - 200));
  EXPECT_EQ(result_of(line)["time_ns"], whole["time_ns"]);
  const auto poorer = result_of(grid_ + "--table t.csv --budget 4200USD");
  EXPECT_EQ(poorer["time_ns"], result_of(grid_ + "--budget 4200USD")["time_ns"]);
  EXPECT_THAT(error_of(line + " --seq-len 256"), HasSubstr("give --table another name"));
}

TEST_F(OptimizeCluster, ADesignThatTheForecastRefusesStillWinsByItsStep) {
  const std::string line = search_ + "--vary npus=2,4 --checkpoint neighbour --table t.csv ";
  EXPECT_THAT(result_of(line + "--objective time-to-train --tokens 1e9")["warnings"].dump(),
              HasSubstr("has no neighbour"));
  EXPECT_EQ(result_of(line + "--budget 3000USD --tokens 1e9")["npus"], 2);
}

TEST_F(OptimizeCluster, PartsAndTheirMergeFindTheSameWinner) {
  const std::string line = grid_ + "--budget 5000USD ";
  std::filesystem::create_directory("parts");
  EXPECT_EQ(astra(line + "--part 1/2 --table parts/1.csv").status, 0);
  EXPECT_EQ(astra(line + "--part 2/2 --table parts/2.csv").status, 0);
  const auto merged = result_of(line + "--merge parts");
  const auto whole = result_of(line);
  EXPECT_EQ(merged["choices"], whole["choices"]);
  EXPECT_EQ(merged["time_ns"], whole["time_ns"]);
  EXPECT_LT(merged["work"], whole["work"]);
  EXPECT_THAT(error_of(line + "--merge parts --seq-len 256"), HasSubstr("this part is"));
}

TEST_F(OptimizeCluster, ReadsAStudyAndDrawsItsCasesAsText) {
  scratch_.write("study.yml", R"(
set: {scenario: job.yml, cluster: shop.yml, budget: 100 USD, objective: perf-per-cost}
vary:
  kind:
    <b>thin: {cluster.network.net.bandwidth: 1 GB/s}
    ring: {cluster.network.net: {topology: ring, bandwidth: 64 GB/s}}
)");
  EXPECT_THAT(error_of("optimize cluster --study study.yml"), HasSubstr("budget of $100 buys no"));
  const auto result =
      result_of("optimize cluster --study study.yml --budget 9000USD --report r.html");
  EXPECT_EQ(result["objective"], "perf-per-cost");
  EXPECT_THAT(result["rivals"][0]["reason"].get<std::string>(), HasSubstr("it costs"));
  EXPECT_THAT(content_of("r.html"),
              AllOf(HasSubstr("Time against cost"), HasSubstr("How far each price may rise"),
                    HasSubstr("&lt;b&gt;thin"), Not(HasSubstr("<b>thin"))));
}

TEST_F(OptimizeCluster, GivesAllSizesTheBatchOfTheLargest) {
  const auto result = result_of(search_ + "--set plan.global_batch=auto --tp 2 --vary npus=2,4");
  EXPECT_THAT(result["warnings"].dump(), HasSubstr("as the largest would"));
  EXPECT_GT(result["rivals"][0]["time_ns"], 1.5 * result["time_ns"].get<double>());
}

TEST_F(OptimizeCluster, AFreeBandwidthDoesNotStayThinBecauseItWasGivenThin) {
  // On so thin a network the best plan leaves the second node idle.
  const auto result = result_of(search_ +
                                "--vary npus=4 --free net --objective perf-per-cost --top 1 "
                                "--set cluster.network.net.bandwidth=1MB/s");
  EXPECT_EQ(result["workloads"][0]["npus"], 4);
  EXPECT_GT(result["bandwidths_GBps"][1], 0.5);
}

TEST_F(OptimizeCluster, RefusesWhatHasNoAnswer) {
  scratch_.write("gift.yml", "base: dgx-h100\nprices: {nic: 10 USD per GB/s}\n");
  for (const auto& [flags, message] : {
           std::pair{"--budget 5000", "is not a sum of dollars"},
           {"--vary npus=4 --power 1W", "no design is within the limit on power of 1 W"},
           {"--vary npus=4 --free net", "add --budget or --power"},
           {"--vary npus=4 --free node --budget 9000USD", "nothing limits the bandwidth of"},
           {"--vary npus=4 --free nett --budget 9000USD", "did you mean \"net\""},
           {"--vary budget=1USD,2USD", "is no part of a design"},
           {"--vary npus=4 --weight 1 --weight 2", "give each workload its --weight"},
           {"--vary npus=4 --slurm", "--slurm needs a table"},
           {"--vary npus=4 --output shop.yml", "replace an input"},
           {"--vary npus=4 --workload examples/mlp.txt", "applies to a model"},
           {"--vary cluster=shop.yml,gift.yml --budget 9000USD", "their costs do not compare"},
           {"--vary npus=4 --cluster dgx-h100 --budget 1e9USD", "a budget needs prices"},
       }) {
    EXPECT_THAT(error_of(search_ + flags), HasSubstr(message)) << flags;
  }
}

TEST_F(OptimizeCluster, OptimizeBandwidthCountsEveryRoundOfALoop) {
  const std::string job =
      " --scenario job.yml --cluster shop.yml --tp 2 --set model.layers=12 --global-batch 16 "
      "--set plan.offload=optimizer";
  const double compute = result_of("simulate" + job)["breakdown"]["compute_ns"];
  const auto result = result_of("optimize bandwidth --effort fast --budget 1000TB/s" + job);
  EXPECT_NEAR(result["time_ns"], compute, 0.02 * compute);
}

TEST_F(OptimizeCluster, OptimizeBandwidthCountsTheExchangeBetweenSites) {
  const auto job = [](int local_steps) {
    return " --scenario job.yml --cluster shop.yml --tp 2 --zero 0 --set plan.local_steps=" +
           std::to_string(local_steps);
  };
  const auto bytes_between_sites = [](const nlohmann::json& result) {
    double bytes = 0;
    for (const auto& phase : result["phases"]) bytes += phase["traffic_bytes"][1].get<double>();
    return bytes;
  };
  const auto result = result_of("optimize bandwidth --budget 2GB/s --output best.yml" + job(4));
  const double time = result["time_ns"];
  EXPECT_NEAR(result_of("simulate" + job(4) + " --cluster best.yml")["time_ns"], time, 1e-6 * time);
  const double bytes = bytes_between_sites(result);
  EXPECT_GT(bytes, 0);
  EXPECT_NEAR(bytes_between_sites(result_of("optimize bandwidth --effort fast" + job(8))),
              bytes / 2, 1e-3 * bytes);
}

TEST_F(OptimizeCluster, OptimizeBandwidthLeavesAPlanThatSuitsOnlyTheClusterAsGiven) {
  // So thin a network makes the first plan stay within one node, and that plan wants no network.
  const std::string job =
      " --scenario job.yml --set plan.cp=auto --set plan.pp=auto --cluster shop.yml";
  const std::string line =
      "optimize bandwidth --set cluster.network.net.bandwidth=1MB/s --budget 450GB/s" + job;
  const auto result = result_of(line + " --output best.yml");
  EXPECT_GT(result["splits"]["fixed_plan"]["simulated_time_ns"],
            1.3 * result["time_ns"].get<double>());
  EXPECT_NEAR(result_of("simulate" + job + " --cluster best.yml")["time_ns"], result["time_ns"],
              0.02 * result["time_ns"].get<double>());
}

}  // namespace
}  // namespace astra::testing
