// --stack, and what a step's summary says of its accuracy.

#include <cmath>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "astra_core/io/document.hpp"
#include "simulation/accuracy/accuracy.hpp"
#include "simulation/accuracy/run_errors.hpp"
#include "simulation/settings/presets.hpp"
#include "tests/tools/run_astra.hpp"

namespace astra::testing {

using namespace simulation;

namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Stacks : public BesideExamples {
 protected:
  static Finished step(const std::string& flags) {
    return astra(
        "simulate --workload llama3-8b --set model.layers=2 --cluster dgx-h100 --npus 8 --tp 2 "
        "--global-batch 4 " +
        flags);
  }
  static Value json(const std::string& flags) {
    const Finished run = step(flags + " --json");
    EXPECT_EQ(run.err, "") << flags;
    return parse_json(run.out, "output");
  }
  static double time_ns(const std::string& flags) {
    return std::stod(json(flags).find("time_ns")->text);
  }
  static std::string why_outside(const std::string& flags) {
    const Value result = parse_json(step(flags + " --json").out, "output");
    const Value* reason = result.find("accuracy")->find("reason");
    return reason == nullptr ? "" : reason->text;
  }
};

TEST_F(Stacks, EachPresetSavedAsAFileGivesTheSameSettings) {
  for (const Preset& preset : stack_presets()) {
    const std::string name{preset.name};
    scratch_.write("saved.yml",
                   fmt::format("{}name: {}", astra("inspect --preset " + name).out, name));
    EXPECT_EQ(step("--json --stack saved.yml").out, step("--json --stack " + name).out) << name;
  }
}

TEST_F(Stacks, FlagsAndScenariosWinOverTheStackInAnyOrder) {
  scratch_.write("mine.yml", "base: selene\nstep_overhead: 1 s\n");
  scratch_.write("scenario.yml", "plan: {zero: 2}\n");

  EXPECT_THAT(step("--stack mine.yml").out, AllOf(HasSubstr("ZeRO 0"), HasSubstr("mine.yml")));
  EXPECT_THAT(step("--zero 3 --stack mine.yml").out, HasSubstr("ZeRO 3"));
  EXPECT_THAT(step("--scenario scenario.yml --stack mine.yml").out, HasSubstr("ZeRO 2"));
  EXPECT_NEAR(
      time_ns("--set stack.step_overhead=3s --stack mine.yml") - time_ns("--stack mine.yml"), 2e9,
      1);
  EXPECT_EQ(time_ns(""), time_ns("--stack Megatron-Bridge-26.02"));
}

TEST_F(Stacks, MistakesAreRefusedByName) {
  scratch_.write("typo.yml", "version: 1\nkernel_sped: 1\n");
  EXPECT_THAT(step("--stack nemo").err, HasSubstr("nemo-25.02"));
  EXPECT_THAT(step("--stack typo.yml").err,
              AllOf(HasSubstr("typo.yml:2"), HasSubstr("kernel_speed")));
  EXPECT_THAT(step("--stack examples/cluster.yml").err, HasSubstr("give it to --cluster"));
  EXPECT_THAT(step("--set stack.kernel_speed=0").err, HasSubstr("from 0.01"));
  EXPECT_THAT(astra("simulate --workload examples/mlp.txt --cluster dgx-h100 --stack mpt").err,
              HasSubstr("--stack applies to a model"));
}

TEST_F(Stacks, TheAccuracyIsThatOfTheMeasuredRunsOfTheKind) {
  double sum = 0;
  int count = 0;
  for (const RunError& run : run_errors()) {
    if (run.npu != "h100-sxm" || run.experts) continue;
    sum += std::abs(run.left_out_error);
    ++count;
  }
  const Value result = json("");

  EXPECT_EQ(result.find("accuracy")->find("runs")->text, std::to_string(count));
  EXPECT_NEAR(std::stod(result.find("accuracy")->find("left_out_error")->text), sum / count, 1e-9);
  EXPECT_THAT(step("").out, ::testing::ContainsRegex(fmt::format("{}\\s+measured\\s+runs", count)));
}

TEST_F(Stacks, WhatNoMeasuredRunSpeaksForIsSaidToBeOutside) {
  EXPECT_THAT(step("--cluster dgx-1").out, HasSubstr("outside what was validated"));
  EXPECT_THAT(why_outside("--set cluster.npu.efficiency.matmul=0.9"), HasSubstr("the NPU"));
  EXPECT_THAT(why_outside("--algorithm direct"), HasSubstr("NCCL"));
  EXPECT_THAT(why_outside("--set stack.launch_time=0us"), HasSubstr("the stack"));
  EXPECT_THAT(why_outside("--cluster dgx-h200"), HasSubstr("fitted for h100-sxm"));
  EXPECT_THAT(why_outside("--cluster dgx-a100 --set model.experts=4"), HasSubstr("no mixtures"));
  EXPECT_THAT(why_outside("--set cluster.network.rail.oversubscription=4"), HasSubstr("blocking"));
  EXPECT_THAT(why_outside("--cluster dgx-a100 --npus 2048 --global-batch 1024"),
              HasSubstr("had 512"));
  EXPECT_THAT(why_outside("--stack maxtext"), HasSubstr("none on GPUs"));
  EXPECT_THAT(why_outside("--set cluster.npu.power_limit=200W"), HasSubstr("rated power"));
  EXPECT_EQ(why_outside("--set cluster.npu.power_limit=500W"), "");
  EXPECT_EQ(why_outside("--stack nemo-24.12"), "");
}

TEST_F(Stacks, ANetworkFarFromTheMeasuredOnesIsOutsideIfTheJobUsesIt) {
  const std::string two_nodes = "--npus 16 --global-batch 8 --set cluster.network.";
  EXPECT_THAT(why_outside(two_nodes + "rail.bandwidth=80Gb/s"),
              HasSubstr("10 GB/s an NPU between"));
  EXPECT_THAT(why_outside(two_nodes + "rail.latency=50us"), HasSubstr("50 us of latency"));
  EXPECT_THAT(why_outside(two_nodes + "nvlink.bandwidth=32GB/s"), HasSubstr("had 450"));
  EXPECT_THAT(why_outside(two_nodes + "nvlink.size=2"), HasSubstr("2 NPUs in a node"));
  EXPECT_EQ(why_outside(two_nodes + "rail.bandwidth=200Gb/s"), "");
  EXPECT_EQ(why_outside("--set cluster.network.rail.bandwidth=1Gb/s"), "");
}

TEST_F(Stacks, TheRangeHoldsTheStepAndWidensWithEachWayOfLeavingWhatWasMeasured) {
  const auto width = [](const std::string& flags) {
    const Value result = parse_json(step(flags + " --json").out, "output");
    const double low = number(*result.find("accuracy"), "low_ns");
    const double high = number(*result.find("accuracy"), "high_ns");
    EXPECT_NEAR(std::sqrt(low * high) / number(result, "time_ns"), 1, 1e-9) << flags;
    return high / low;
  };
  const double measured = width("");
  const std::string two_nodes = "--npus 16 --global-batch 8 --set cluster.network.rail.bandwidth=";

  EXPECT_NEAR(measured, std::exp(2 * spreads_of(run_errors()).dense), 1e-6);
  EXPECT_GT(width("--set stack.launch_time=1us"), measured);
  EXPECT_GT(width("--cluster dgx-h200"), measured);
  EXPECT_GT(width("--set cluster.npu.efficiency.matmul=0.9"), width("--cluster dgx-h200"));
  EXPECT_GT(width("--cluster dgx-a100 --npus 1024 --global-batch 512"), measured);
  EXPECT_GT(width(two_nodes + "80Gb/s"), measured);
  EXPECT_GT(width(two_nodes + "40Gb/s"), width(two_nodes + "80Gb/s"));
  EXPECT_THAT(step("").out, HasSubstr("nine in ten real runs should take"));
}

TEST_F(Stacks, SequenceParallelismIsFasterAsItIsInMeasuredPairs) {
  const std::string plan = "--cluster dgx-a100 --stack megatron-lm --tp 8 --set plan.fused=norms ";
  EXPECT_LT(time_ns(plan), time_ns(plan + "--set plan.sequence_parallel=false"));
}

TEST_F(Stacks, APlanNearTheEdgeOfMemoryIsCalledSo) {
  const auto with_room = [&](double share) {
    return fmt::format("--set cluster.npu.memory={:.0f}",
                       share * number(json(""), "required_memory_bytes"));
  };
  EXPECT_THAT(step(with_room(1.05)).out, HasSubstr("fits, near the edge"));
  EXPECT_EQ(json(with_room(1.05)).find("near_memory_limit")->text, "true");
  EXPECT_EQ(json(with_room(1.2)).find("near_memory_limit")->text, "false");
}

TEST_F(Stacks, TheSearchSaysWhichPlansAreTooCloseToTheBestToTellApart) {
  const std::string search =
      "optimize parallelism --workload llama3-8b --set model.layers=2 --cluster dgx-h100 --npus 4 "
      "--global-batch 4 --zero 1 --recompute none --top 30";
  const Value result = json_of(search);
  int close = 0;
  for (const Value& plan : std::span{result.find("plans")->children}.subspan(1)) {
    const double gap = (number(plan, "time_ns") / number(result, "time_ns")) - 1;
    EXPECT_EQ(plan.find("too_close_to_tell")->text == "true", gap < least_telling_gap());
    close += gap < least_telling_gap() ? 1 : 0;
  }
  EXPECT_GT(close, 0);
  EXPECT_LT(close, std::ssize(result.find("plans")->children) - 1);
  EXPECT_GT(number(*result.find("accuracy"), "high_ns"), number(result, "time_ns"));
  EXPECT_THAT(astra(search).out, HasSubstr("Too close"));
}

TEST_F(Stacks, OneBelongsToItsOwnJob) {
  scratch_.write("model.yml",
                 "workload: llama3-8b\nmodel: {layers: 2}\nplan: {tp: 2, global_batch: 4}\n");
  const auto beside = [](const std::string& flags) {
    return json("--npus 16 --job-npus 8 " + flags).find("jobs")->children.at(1);
  };

  EXPECT_EQ(number(beside("--co-run model.yml --stack nemo-24.12"), "time_alone_ns"),
            number(json(""), "time_ns"));
  EXPECT_GT(number(beside("--co-run examples/neighbour.yml --stack nemo-24.12"), "time_ns"), 0);
}

TEST_F(Stacks, AJobOfAPowerOfTwoTakesSixtyFourNpusOfEachRack) {
  const std::string racks = "--cluster gb200-nvl72 --set model.experts=32 --global-batch 288 ";

  const Finished even = step(racks + "--npus 128 --ep 32 --global-batch 64");
  EXPECT_THAT(even.out, HasSubstr("64 of the 72"));
  EXPECT_THAT(even.out, ::testing::ContainsRegex("Expert parallel[^\n]* nvlink\n"));
  EXPECT_THAT(step(racks + "--npus 144 --ep 8").out, Not(HasSubstr("64 of")));
}

}  // namespace
}  // namespace astra::testing
