#include <fmt/core.h>
#include <gmock/gmock.h>

#include "astra_core/io/document.hpp"
#include "astra_core/io/file.hpp"
#include "tests/tools/run_astra.hpp"

namespace astra::testing {
namespace {

using ::testing::HasSubstr;

using Calibrate = BesideExamples;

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
  // It is still the preset's 32 nodes, and not the two that were measured.
  EXPECT_EQ(number(json_of("collective all-reduce --size 8 --cluster mine.yml"), "npus"), 256);
  for (const Value& point : fit.find("measurements")->children[0].find("points")->children) {
    const double time = first_time_ns("all-reduce --cluster mine.yml --npus 16 --size " +
                                      point.find("size_bytes")->text);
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

TEST_F(Calibrate, TakesSeveralFilesAndPredictsEachFromTheOthers) {
  scratch_.write("a.csv", "size_bytes,time_ns,npus\n1000000000,5000000,2\n");
  scratch_.write("b.csv", "size_bytes,time_ns,npus\n1000000000,7500000,4\n");
  const Value fit = json_of(
      "calibrate a.csv --cluster dgx-h100 b.csv --collective all-reduce --set "
      "cluster.collectives.nccl.algorithm=ring");

  // Both are rings at 200 GB/s.
  EXPECT_EQ(fit.find("measurements")->children.size(), 2);
  EXPECT_GT(number(fit, "mean_error_before"), 0.3);
  EXPECT_LT(number(fit, "left_out_error"), 0.05);
}

TEST_F(Calibrate, FitsAnNpuToStepTimesAndThenPredictsAnotherPlan) {
  const std::string job = " --workload llama3-8b --set model.layers=2 --npus 8 --global-batch 32 ";
  const auto step_ns = [&](const std::string& flags) {
    return number(json_of("simulate" + job + flags), "time_ns");
  };
  const std::string slow = "--cluster dgx-h100 --set cluster.npu.efficiency.matmul=0.4";
  std::string table = "TP;Seconds per step\r\n";
  for (const int tp : {1, 2, 8}) {
    table += fmt::format("{};{}\r\n", tp, step_ns(fmt::format("{} --tp {}", slow, tp)) / 1e9);
  }
  scratch_.write("steps.csv", table);
  const Value fit =
      json_of("calibrate steps.csv --cluster dgx-h100 --output mine.yml --report fit.html" + job);

  EXPECT_GT(number(fit, "mean_error_before"), 0.15);
  EXPECT_NEAR(step_ns("--cluster mine.yml --tp 4") / step_ns(slow + " --tp 4"), 1, 0.02);
  EXPECT_THAT(error_of("calibrate steps.csv examples/all-reduce.csv --cluster dgx-h100" + job),
              HasSubstr("collectives first"));
  EXPECT_THAT(error_of("calibrate steps.csv --cluster mine.yml --output mine.yml" + job),
              HasSubstr("mine.yml"));
}

TEST_F(Calibrate, TakesTheJobAndItsMedianStepFromAMegatronLogAndNarrowsTheRange) {
  std::string log = "------------------------ arguments ------------------------\n";
  for (const char* argument :
       {"bf16 .. True", "global_batch_size .. 64", "hidden_size .. 4096", "micro_batch_size .. 1",
        "num_attention_heads .. 32", "num_layers .. 4", "padded_vocab_size .. 32000",
        "seq_length .. 4096", "world_size .. 8"}) {
    log += fmt::format("  {}\n", argument);
  }
  log += "-------------------- end of arguments ---------------------\n";
  scratch_.write("train.log", log);
  const std::string step = "simulate --workload train.log --cluster ";
  const Value before = json_of(step + "dgx-h100");
  const double measured = 1.2 * number(before, "time_ns");
  EXPECT_THAT(error_of("calibrate train.log --cluster dgx-h100"), HasSubstr("first step"));
  // The first step starts the job, and the third saves a checkpoint.
  for (const double factor : {50.0, 0.99, 7.0, 1.0}) {
    log += fmt::format(" iteration 1/ 9 | elapsed time per iteration (ms): {:.4f} | lm loss: 1 |\n",
                       factor * measured / 1e6);
  }
  scratch_.write("train.log", log);
  json_of("calibrate train.log --cluster dgx-h100 --output mine.yml");
  const Value after = json_of(step + "mine.yml");

  const auto width = [](const Value& result) {
    return number(*result.find("accuracy"), "high_ns") / number(*result.find("accuracy"), "low_ns");
  };
  EXPECT_NEAR(number(after, "time_ns") / measured, 1, 0.015);
  EXPECT_EQ(after.find("accuracy")->find("calibrated")->text, "true");
  EXPECT_LT(width(after), width(before));
  EXPECT_THAT(astra(step + "mine.yml --stack nemo-24.12").out, HasSubstr("another stack"));
  EXPECT_THAT(
      astra(step + "mine.yml --npus 16 --set cluster.network.rail.bandwidth=1Gb/s --json").out,
      HasSubstr("an NPU between nodes"));

  // A batch that is still ramping up, at a quarter and then half of the arguments' 64.
  const double half = number(json_of(step + "dgx-h100 --global-batch 32"), "time_ns");
  log.erase(log.find(" iteration"));
  for (const int batch : {16, 16, 16, 16, 32, 32}) {
    log += fmt::format(" elapsed time per iteration (ms): {:.4f} | global batch size: {:5} |\n",
                       half * batch / 32 / 1e6, batch);
  }
  scratch_.write("ramp.log", log);
  EXPECT_LT(number(json_of("calibrate ramp.log --cluster dgx-h100"), "mean_error_before"), 1e-3);
}

TEST_F(Calibrate, WarnsOfAnIgnoredColumnAndOfATimeThatSuggestsAnotherJob) {
  const std::string job =
      " --cluster dgx-h100 --workload llama3-8b --set model.layers=1 --npus 8 --tp 1 "
      "--global-batch 8";
  const double seconds = number(json_of("simulate" + job), "time_ns") / 1e9;
  scratch_.write("steps.csv", fmt::format("nodes,note,seconds_per_step\n2,a,{}\n", 3 * seconds));
  const std::string warnings = astra("calibrate steps.csv" + job).err;

  EXPECT_THAT(warnings, HasSubstr("\"nodes\" is ignored"));
  EXPECT_THAT(warnings, ::testing::Not(HasSubstr("\"note\"")));
  EXPECT_THAT(warnings, HasSubstr("far from the predicted"));
}

TEST_F(Calibrate, TakesAStepFromAProfileIfTheModelIsNamed) {
  const Value fit = json_of(
      "calibrate examples/profile --cluster dgx-h100 --workload llama2-7b --set model.layers=1 "
      "--tp 4 --global-batch 1 --seq-len 512 --set stack.step_overhead=1ms");
  const Value& run = fit.find("measurements")->children.at(0);

  EXPECT_EQ(run.find("name")->text, "profile");
  // Its host marks two steps, of 13.78 and 13.68 ms.
  EXPECT_NEAR(number(run.find("points")->children.at(0), "measured_ns"), 13.73e6, 0.2e6);
}

TEST_F(Calibrate, SaysWhenAFitIsNotToBeTrusted) {
  const auto fit = [&](const std::string& rows, const std::string& flags = "") {
    scratch_.write("it.csv", "npus,size_bytes,time_ns\n" + rows);
    return astra("calibrate it.csv --cluster dgx-h100 --collective all-gather " + flags).err;
  };
  // Two GPUs gather 1 GB in about 1.7 ms, and 8 B in 6 us.
  EXPECT_THAT(fit("2,1000000000,1700\n"), HasSubstr("it.csv:2: the times of all-gather on 2"));
  EXPECT_THAT(fit("2,8,1e300\n"), HasSubstr("nanoseconds"));
  EXPECT_THAT(fit("2,4000000,200000\n2,1000000000,1900000\n"), HasSubstr("large sizes alone"));
  EXPECT_THAT(fit("2,8,3000\n4,8,15000\n"), HasSubstr("worse than the cluster did"));
  EXPECT_THAT(fit("1000000,8,6000\n"), HasSubstr("measure on fewer"));
  EXPECT_THAT(fit("2,8,6000\n", "--tp 2"), HasSubstr("--tp applies to step times"));
}

TEST_F(Calibrate, WritesNoFitThatPredictsFarWorseThanTheClusterDid) {
  // Two GPUs are ten times slower than the preset, and four are as fast. Other constants can bend
  // to both, but neither tells of the other.
  const auto predicted = [](int npus, const char* size) {
    return first_time_ns(
        fmt::format("all-gather --cluster dgx-h100 --npus {} --size {}", npus, size));
  };
  scratch_.write("it.csv", fmt::format("npus,size_bytes,time_ns\n2,1000000000,{}\n4,3000000,{}\n",
                                       10 * predicted(2, "1GB"), predicted(4, "3MB")));
  const std::string line = "calibrate it.csv --cluster dgx-h100 --collective all-gather";
  const Finished run = astra(line + " --output bent.yml");

  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("without a fit, so no cluster file is written"));
  EXPECT_FALSE(std::filesystem::exists("bent.yml"));
  EXPECT_THAT(run.out + astra(line).out, ::testing::Not(HasSubstr("--output")));
}

TEST_F(Calibrate, TakesTheJobOfALogsTailFromTheWorkload) {
  scratch_.write("job.args",
                 "--num-layers 2 --hidden-size 1024 --num-attention-heads 16 --seq-length 512 "
                 "--max-position-embeddings 512 --micro-batch-size 2 --vocab-size 50257 --bf16");
  const std::string cluster = " --cluster dgx-h100 --npus 2";
  const double step = number(json_of("simulate --workload job.args" + cluster), "time_ns");
  const std::string row = fmt::format(
      " iteration 7/ 9 | elapsed time per iteration (ms): {} | loss: 1 |\n", 1.25 * step / 1e6);
  scratch_.write("tail.log", row + row);

  const Value fit = json_of("calibrate tail.log --workload job.args" + cluster);
  EXPECT_NEAR(number(fit, "mean_error_before"), 0.2, 1e-6);
  EXPECT_THAT(error_of("calibrate tail.log" + cluster), HasSubstr("add --workload"));
  EXPECT_THAT(error_of("simulate --workload tail.log" + cluster),
              HasSubstr("not the job's arguments"));
}

TEST_F(Calibrate, SaysWhatIsMissing) {
  scratch_.write("bare.log", "1000000 1 float none -1 100.0 10.00 9.99 0\n");
  scratch_.write("zero.csv", "size_bytes,time_ns\n8,0\n");
  const std::string cluster = " --cluster dgx-h100";
  EXPECT_THAT(error_of("calibrate" + cluster), HasSubstr("FILE... is missing"));
  EXPECT_THAT(error_of("calibrate examples/cluster.yml" + cluster), HasSubstr("size_bytes"));
  scratch_.write("steps.csv", "tp,step\n8,1\n");
  EXPECT_THAT(error_of("calibrate steps.csv --workload llama3-8b" + cluster),
              HasSubstr("seconds_per_step"));
  EXPECT_THAT(error_of("calibrate zero.csv" + cluster), HasSubstr("zero.csv:2"));
  EXPECT_THAT(error_of("calibrate bare.log" + cluster), HasSubstr("--collective"));
  scratch_.write("slip.csv", "size_bytes,time_ns,colective\n8,9000,all-gather\n");
  EXPECT_THAT(error_of("calibrate slip.csv" + cluster), HasSubstr("mean \"collective\""));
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

TEST_F(Calibrate, KeepsOneRowsNetworkOutOfTheFittedCluster) {
  std::filesystem::create_directory("runs");
  scratch_.write("runs/small.yml", "base: llama3-8b\nlayers: 2");
  scratch_.write("runs/steps.csv",
                 "workload,routing,set,seconds_per_step\n"
                 "small.yml,ecmp,cluster.network.rail.bandwidth=100Gb/s,0.2\nsmall.yml,,,0.2\n");
  json_of(
      "calibrate runs/steps.csv --cluster dgx-h100 --npus 8 --tp 1 --global-batch 8 --output "
      "mine.yml");
  EXPECT_THAT(astra("inspect --cluster mine.yml").out, HasSubstr("PXN, 50 GB/s per NPU"));
  EXPECT_THAT(read_text("mine.yml"), ::testing::Not(HasSubstr("ecmp")));
}

TEST_F(Calibrate, KeepsTheBaseOfAClusterFileUnlessItsChangesCannotSayAll) {
  scratch_.write("times.csv", "size_bytes,time_ns\n1000000000,5000000\n");
  const auto fitted_from = [&](const std::string& cluster) {
    scratch_.write("first.yml", cluster);
    json_of(
        "calibrate times.csv --collective all-reduce --npus 2 --cluster first.yml --output b.yml");
    return read_text("b.yml");
  };
  EXPECT_THAT(fitted_from("base: dgx-h100\nnetwork: {rail: {bandwidth: 25 GB/s}}\n"),
              ::testing::AllOf(HasSubstr("base: dgx-h100"), HasSubstr("25 GB/s"),
                               ::testing::Not(HasSubstr("matmul"))));
  // A list replaces the base's dimensions, here by two that have their names and no prices.
  static_cast<void>(
      fitted_from("base: dgx-h100\nnetwork: [{name: nvlink, size: 8, bandwidth: 450 GB/s}, {name: "
                  "rail, size: 2}]\n"));
  const auto hardware = [](const std::string& file) {
    const std::string out = astra("inspect --json --cluster " + file).out;
    return out.substr(out.find("\"hardware\""));
  };
  EXPECT_EQ(hardware("b.yml"), hardware("first.yml"));
}

TEST_F(Calibrate, TakesATablesRanksFromAColumnOfGpus) {
  scratch_.write("times.csv", "gpus,size_bytes,time_ns\n16,1000000000,4500000\n");
  EXPECT_THAT(astra("calibrate times.csv --cluster dgx-h100").out, HasSubstr("all-reduce on 16"));
}

}  // namespace
}  // namespace astra::testing
