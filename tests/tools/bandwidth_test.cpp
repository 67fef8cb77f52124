#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "astra_core/io/file.hpp"
#include "tests/tools/run_astra.hpp"

namespace astra::testing {
namespace {

using ::testing::AllOf;
using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

/// 4 x 8 NPUs. A step is 1 ms of compute and an all-reduce of 640 MB, of which an NPU sends 960 MB
/// in the first dimension and 280 MB in the second.
class OptimizeBandwidth : public BesideExamples {
 protected:
  OptimizeBandwidth() {
    scratch_.write("net.yml",
                   "Topology: [Ring, Switch]\nNpusCount: [4, 8]\nCostDimension: [In, Out]\n");
    scratch_.write("prices.yml", "In: {Link: 1}\nOut: {Link: 2, Nic: 3, Switch: 5}\n");
    scratch_.write("all.yml", "Forward: [-1, -1]\nInputGrad: [1, 1]\nWeightGrad: [4, 8]\n");
    scratch_.write("step.txt", "a -1 1000000 NONE 0 0 NONE 0 0 ALLREDUCE 640000000 10\n");
  }

  static nlohmann::json result_of(const std::string& line) {
    const Finished run = astra(line + " --json");
    EXPECT_EQ(run.status, 0) << run.err;
    return nlohmann::json::parse(run.out);
  }
  static std::vector<double> split_in(const nlohmann::json& result) {
    return result.at("bandwidths_GBps");
  }

  const std::string libra_ =
      "optimize bandwidth --network net.yml --cost-model prices.yml --workload step.txt "
      "--communicator all.yml ";
  /// Many chunks and no latency are what the formula assumes.
  const std::string ideal_ =
      " --effort normal --chunks 128 --set cluster.network.B1.latency=0ns "
      "--set cluster.network.B2.latency=0ns";
};

TEST_F(OptimizeBandwidth, SolvesLibrasFilesBesideTheEqualSplit) {
  const auto result = result_of(libra_ + "--constraint \"total == 124; B2 <= 100\"");
  EXPECT_THAT(split_in(result), Pointwise(DoubleNear(1e-6), {96, 28}));
  EXPECT_NEAR(result["time_ns"], 11e6, 0.1);
  EXPECT_NEAR(result["cost_dollars"], 32 * (96 + 280), 1e-3);
  EXPECT_NEAR(result["equal_time_ns"], 1e6 + (960e6 / 62), 0.1);
  EXPECT_LT(result["optimality_gap"], 1e-8);
  EXPECT_EQ(result["phases"][0]["limited_by"], nlohmann::json::array({"B1", "B2"}));
  EXPECT_EQ(result["constraints"][0]["binds"], true);
  EXPECT_NEAR(result["constraints"][1]["slack"], 72, 1e-6);
}

TEST_F(OptimizeBandwidth, WeighsWorkloads) {
  scratch_.write("inner.yml", "Forward: [1, 1]\nInputGrad: [1, 1]\nWeightGrad: [2, 1]\n");
  scratch_.write("outer.yml", "Forward: [1, 1]\nInputGrad: [1, 1]\nWeightGrad: [1, 2]\n");
  const auto result = result_of(
      "optimize bandwidth --network net.yml --budget 100GB/s --workload step.txt --communicator "
      "inner.yml --weight 9 --workload step.txt --communicator outer.yml --weight 1");
  EXPECT_THAT(split_in(result), Pointwise(DoubleNear(1e-4), {75, 25}));
  EXPECT_TRUE(result["cost_dollars"].is_null());
}

TEST_F(OptimizeBandwidth, AgreesWithTheSimulatorWhereTheFormulasAssumptionsHold) {
  const auto result = result_of(libra_ + "--budget 124GB/s" + ideal_);
  EXPECT_NEAR(result["optimum_simulated_time_ns"], 11e6, 0.15e6);
}

TEST_F(OptimizeBandwidth, AgreesWithTheSimulatorOnReductionInTheSwitch) {
  // An NPU now sends 9/8 of its 160 MB to the switch.
  const auto result = result_of(
      libra_ + "--budget 114GB/s --set cluster.network.B2.in_network_reduction=true" + ideal_);
  EXPECT_THAT(split_in(result["splits"]["optimum"]), Pointwise(DoubleNear(1e-6), {96, 18}));
  EXPECT_NEAR(result["optimum_formula_time_ns"], 11e6, 0.1);
  EXPECT_NEAR(result["optimum_simulated_time_ns"], 11e6, 0.15e6);
}

TEST_F(OptimizeBandwidth, RefinesWhereAGroupCanUseOnlySomeOfItsLinks) {
  // A pair reaches each other over 1 of 4 links, so the first dimension counts four times.
  scratch_.write("net.yml", "Topology: [FullyConnected, Switch]\nNpusCount: [5, 2]\n");
  scratch_.write("pairs.yml", "Forward: [2, 1]\nInputGrad: [1, 1]\nWeightGrad: [1, 2]\n");
  scratch_.write("step.txt", "a -1 0 ALLREDUCE 900000000 0 NONE 0 0 ALLREDUCE 900000000 0\n");
  const auto result = result_of(
      "optimize bandwidth --network net.yml --workload step.txt --communicator pairs.yml "
      "--budget 90GB/s --effort normal");
  EXPECT_NEAR(result["optimum_formula_time_ns"], 40e6, 1);
  EXPECT_NEAR(result["optimum_simulated_time_ns"], 100e6, 1e5);
  EXPECT_NEAR(result["time_ns"], 90e6, 1e5);
  EXPECT_THAT(split_in(result), Pointwise(DoubleNear(1), {60, 30}));
}

TEST_F(OptimizeBandwidth, DerivesTrafficAndCostFromAClusterAndKeepsItsTotal) {
  // Four NPUs share an uplink, which carries the 280 MB of each.
  scratch_.write("c.yml", R"(
network:
  - {size: 4, bandwidth: 24 GB/s, cabling: copper, prices: {nic: 2 USD per GB/s}}
  - {size: 8, shared_bandwidth: 400 GB/s, cabling: copper, prices: {nic: 8 USD per GB/s}}
prices: {npu: 100 USD}
)");
  scratch_.write("data.txt", "DATA\n1\na -1 1000000 NONE 0 0 NONE 0 0 ALLREDUCE 640000000 0\n");
  const auto result =
      result_of("optimize bandwidth --cluster c.yml --workload data.txt --effort fast");
  EXPECT_THAT(split_in(result), Pointwise(DoubleNear(1e-3), {96, 28}));
  EXPECT_NEAR(result["time_ns"], 11e6, 100);
  EXPECT_NEAR(result["cost_dollars"], 32 * (100 + (2 * 96) + (8 * 28)), 0.1);
}

TEST_F(OptimizeBandwidth, WritesAClusterThatSimulatesToTheRefinedTime) {
  for (const std::string job : {"--workload examples/mlp.txt",
                                "--workload examples/trace/step --groups examples/trace/step.json "
                                "--placement examples/placement.csv"}) {
    const std::string line = "optimize bandwidth --cluster examples/cluster.yml " + job;
    const auto result = result_of(line + " --output best.yml --threads 1");
    EXPECT_LE(result["time_ns"], result["optimum_simulated_time_ns"]);
    EXPECT_LE(result["time_ns"], result["splits"]["given"]["simulated_time_ns"]);
    EXPECT_NEAR(split_in(result)[0] + split_in(result)[1], 500, 1e-6);
    EXPECT_EQ(result_of("simulate --cluster best.yml " + job)["time_ns"], result["time_ns"]);
    EXPECT_EQ(result_of(line + " --threads 3"), result);
  }
}

TEST_F(OptimizeBandwidth, DrawsARangeOfBudgetsAndLeavesOutThoseWithNoAnswer) {
  scratch_.write("<b>.txt", read_text("step.txt"));
  const auto result = result_of(
      "optimize bandwidth --network net.yml --cost-model prices.yml --workload <b>.txt "
      "--communicator all.yml --constraint B1>=90 --budget 62GB/s..248GB/s:62GB/s --report r.html");
  ASSERT_EQ(result["curve"].size(), 3);
  EXPECT_NEAR(result["curve"][0]["time_ns"], 11e6, 0.1);
  EXPECT_NEAR(result["time_ns"], 6e6, 0.1);
  EXPECT_THAT(result["warnings"][0].get<std::string>(), HasSubstr("the budget 62 GB/s is omitted"));
  EXPECT_THAT((std::ostringstream{} << std::ifstream{"r.html"}.rdbuf()).str(),
              AllOf(HasSubstr("Time against cost"), HasSubstr("<svg"), HasSubstr("&lt;b&gt;.txt")));
}

TEST_F(OptimizeBandwidth, ABudgetIsABandwidthOrACostAndSaysWhich) {
  EXPECT_EQ(result_of(libra_ + "--budget 992Gb/s")["budget_GBps"], 124);
  // 32 NPUs with 96 GB/s at $1 and 28 at $10.
  const auto result = result_of(libra_ + "--budget 6016USD,12032USD");
  EXPECT_EQ(result["budget_dollars"], 12032);
  EXPECT_THAT(split_in(result), Pointwise(DoubleNear(1e-6), {96, 28}));
  EXPECT_THAT(split_in(result["curve"][0]), Pointwise(DoubleNear(1e-6), {48, 14}));

  for (const std::string bare : {"124", "100..200:50", "124GB"}) {
    EXPECT_THAT(error_of(libra_ + "--budget " + bare), HasSubstr("has no unit"));
  }
  EXPECT_THAT(error_of(libra_ + "--budget 124GB/s,9USD"), HasSubstr("only bandwidths"));
  EXPECT_THAT(error_of(libra_ + "--budget 124GB/s --constraint cost<=budget"),
              HasSubstr("compares a bandwidth with a cost"));
}

TEST_F(OptimizeBandwidth, IgnoresIpoptsOptionsFileAndLetsItPrintNothing) {
  scratch_.write("ipopt.opt", "max_iter 0\noutput_file stray.log\nprint_level 5\n");
  ::testing::internal::CaptureStdout();
  const auto result = result_of(libra_ + "--budget 124GB/s");
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), "");
  EXPECT_LT(result["optimality_gap"], 1e-8);
  EXPECT_FALSE(std::filesystem::exists("stray.log"));
}

TEST_F(OptimizeBandwidth, NamesTheFaultInAFile) {
  const std::string passes = "Forward: [1, 1]\nInputGrad: [1, 1]\n";
  const std::vector<std::array<std::string, 3>> cases{
      {"all.yml", passes + "WeightGrad: [8, 8]",
       "all.yml:3: WeightGrad \"8\" does not fit dimension B1"},
      {"all.yml", passes + "WeightGrad: [4, 0]",
       "\"0\" does not fit dimension B2, whose size is 8"},
      {"all.yml", passes + "WeightGrad: [4, 2, 4]", "lists 3, and the network has 2 dimensions"},
      {"all.yml", passes, "WeightGrad is missing"},
      {"prices.yml", "In: {Link: 1}\nOut: {Link: 2, Switch: 5}",
       "prices.yml:2: Out has no Nic price"},
      {"prices.yml", "In: {Link: 1}", "there are no prices for \"Out\""},
      {"net.yml", "Topology: [Ring, Torus]\nNpusCount: [4, 8]", "net.yml:1: Topology \"Torus\""},
      {"step.txt", "\na -1 5 NONE 0", "step.txt:2: a layer has 12 fields, and this line has 5"},
  };
  for (const auto& [file, text, message] : cases) {
    const std::string sound = read_text(file);
    scratch_.write(file, text);
    EXPECT_THAT(error_of(libra_ + "--budget 100GB/s"), HasSubstr(message));
    scratch_.write(file, sound);
  }
}

TEST_F(OptimizeBandwidth, RefusesFlagsThatDoNotGoTogether) {
  EXPECT_THAT(error_of(libra_ + "--budget 9GB/s --workload step.txt"),
              HasSubstr("its --communicator"));
  EXPECT_THAT(error_of(libra_ + "--budget 9GB/s --output all.yml"), HasSubstr("replace an input"));
  EXPECT_THAT(error_of(libra_ + "--budget 9GB/s..1GB/s:x2"), HasSubstr("goes down"));
  EXPECT_THAT(error_of("optimize bandwidth --network net.yml --workload step.txt --budget 9GB/s"),
              HasSubstr("add --communicator"));
  const std::string cluster =
      "optimize bandwidth --cluster examples/cluster.yml --workload examples/mlp.txt ";
  EXPECT_THAT(error_of(cluster + "--objective perf-per-cost"), HasSubstr("needs prices"));
  EXPECT_THAT(error_of(cluster + "--loop compute"), HasSubstr("which the loop omits"));
}

TEST_F(OptimizeBandwidth, TakesATextWorkloadInProgramOrderWhereRanksDriftApart) {
  scratch_.write("line.csv",
                 "src,dst,bandwidth_GBps,latency_ns\n"
                 "0,1,10,500\n1,0,10,500\n1,2,20,500\n2,1,20,500\n2,3,20,900\n3,2,20,900\n");
  const std::string line =
      "optimize bandwidth --workload examples/mlp.txt --network line.csv --budget 100GB/s "
      "--algorithm ring";
  const nlohmann::json result = result_of(line);
  EXPECT_THAT(result.at("warnings").dump(), HasSubstr("in_program_order"));
  EXPECT_EQ(result.at("time_ns"), result_of(line + " --set in_program_order=true").at("time_ns"));
}

}  // namespace
}  // namespace astra::testing
