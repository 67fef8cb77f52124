// A model by name, from the command line.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "astra_core/io/document.hpp"
#include "astra_core/io/file.hpp"
#include "tests/support/sanitizers.hpp"
#include "tests/tools/run_astra.hpp"

namespace astra::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class Models : public BesideExamples {
 protected:
  Models() {
    scratch_.write("tiny.yml",
                   "layers: 4\nhidden: 1024\nheads: 8\nvocabulary: 4096\ngated: false\n"
                   "global_batch: 16\nseq_len: 512\n");
  }

  static double figure(const Value& result, std::initializer_list<std::string_view> path) {
    const Value* value = &result;
    for (const std::string_view key : path) {
      value = value->find(key);
      if (value == nullptr) throw std::out_of_range{std::string{key}};
    }
    return std::stod(value->text);
  }

  static double step_ns(const std::string& line) { return figure(json_of(line), {"time_ns"}); }

  static std::string error_of(const std::string& line) {
    const Finished run = astra(line);
    EXPECT_EQ(run.status, 1) << line;
    EXPECT_EQ(run.out, "");
    return run.err;
  }

  const std::string cluster_ = " --cluster dgx-h100 --npus 8 ";
  const std::string tiny_ = "simulate --workload tiny.yml" + cluster_;
};

TEST_F(Models, APresetWithNoDegreeGetsAPlanThatFitsAndAShortSummary) {
  const Finished run = astra("simulate --workload llama3-8b --cluster dgx-h100 --npus 16");

  EXPECT_EQ(run.err, "");
  EXPECT_THAT(run.out, AllOf(HasSubstr("Llama 3 8B on 16 NPUs"), HasSubstr("Plan (chosen)  TP "),
                             ContainsRegex("tokens/s/NPU.*MFU [1-6][0-9]"),
                             ContainsRegex("of 80 GiB .*: fits"), HasSubstr("1T tokens"),
                             ContainsRegex("Data parallel .*nvlink"),
                             HasSubstr("No degree was given"), ContainsRegex("measured\\s+runs")));
  EXPECT_LE(std::ranges::count(run.out, '\n'), 30);
}

TEST_F(Models, MfuAndTheLengthOfARunFollowFromTheStepTime) {
  const Value result = json_of(tiny_ + "--tp 2 --pp 2 --tokens 8.192B");
  const double seconds = figure(result, {"time_ns"}) / 1e9;

  // A token meets 12 h^2 weights a layer and the logits' h V, and on average half of the keys.
  const double weights = (4 * 12 * 1024.0 * 1024) + (1024 * 4096);
  const double flops = 16 * 512 * ((6 * weights) + (6.0 * 4 * 1024 * 512));
  EXPECT_NEAR(figure(result, {"mfu"}) * seconds * 8 * 989e12 / flops, 1, 1e-3);
  EXPECT_NEAR(figure(result, {"tokens_per_second"}) * seconds, 8192, 1e-6);
  EXPECT_NEAR(figure(result, {"run", "npu_hours"}), 1e6 * seconds * 8 / 3600, 1e-3);
  EXPECT_EQ(figure(result, {"plan", "dp"}), 2);
  EXPECT_EQ(figure(result, {"plan", "micro_batches"}), 8);
}

TEST_F(Models, AFailureRateGivesACheckpointIntervalNearYoungs) {
  // 8 NPUs that each fail 45.625 times a year fail once a day; sqrt(2 x 2 s x 86,400 s) is 588 s.
  const std::string line =
      tiny_ + "--dp 8 --failure-rate 45.625 --checkpoint-time 2s --restart-time 0s";
  const Value result = json_of(line);

  EXPECT_NEAR(figure(result, {"run", "with_failures", "checkpoint_interval_ns"}), 588e9, 2e9);
  EXPECT_NEAR(figure(result, {"run", "with_failures", "goodput"}), 1 - (2 * 2 / 588.0), 1e-4);
  EXPECT_THAT(astra(line).out, AllOf(HasSubstr("goodput 99.3%"), HasSubstr("one every 24 h")));
}

TEST_F(Models, TheResolvedSettingsRepeatTheRun) {
  scratch_.write("other.yml", "workload: tiny.yml\nnpus: 4\nplan: {tp: 4, zero: 3}\n");
  const Finished first = astra(
      "simulate --workload llama2-7b --cluster dgx-h100 --npus 16 --job-npus 8 --pp 2 --seq-len "
      "512 "
      "--set model.layers=4 --set plan.overlap_gradients=false --co-run other.yml --json");
  ASSERT_EQ(first.status, 0) << first.err;
  const std::size_t start = first.out.find('{', first.out.find("\n  \"settings\""));
  scratch_.write("again.json", first.out.substr(start, first.out.find("\n  }", start) + 4 - start));

  EXPECT_EQ(astra("simulate --scenario again.json --json").out, first.out);
}

TEST_F(Models, AScenariosChangesHoldForAModelThatAFlagNames) {
  scratch_.write("short.yml", "cluster: dgx-h100\nnpus: 8\ntp: 2\nmodel: {layers: 1}\n");
  const Value result = json_of("simulate --scenario short.yml --workload tiny.yml --tp 4");

  EXPECT_EQ(figure(result, {"plan", "tp"}), 4);
  EXPECT_NEAR(figure(result, {"model", "parameters"}), (12 + 8) * 1024 * 1024, 4096);
}

TEST_F(Models, AHuggingFaceConfigIsTheModelThatItDescribes) {
  scratch_.write("config.json", R"({"model_type": "llama", "num_hidden_layers": 32,
    "hidden_size": 4096, "intermediate_size": 11008, "num_attention_heads": 32,
    "vocab_size": 32000, "max_position_embeddings": 4096})");
  const std::string plan = cluster_ + "--tp 2 --global-batch 4";

  EXPECT_EQ(step_ns("simulate --workload config.json" + plan),
            step_ns("simulate --workload llama2-7b" + plan));
  EXPECT_EQ(step_ns("simulate --workload ." + plan),
            step_ns("simulate --workload config.json" + plan));
  EXPECT_THAT(error_of("generate --workload config.json --output config" + plan),
              HasSubstr("also an input"));
  EXPECT_THAT(read_text("config.json"), HasSubstr("model_type"));
}

TEST_F(Models, APlanThatDoesNotFitIsSimulatedWithAWarning) {
  const Finished run = astra("simulate --workload llama3-70b --tp 8 --global-batch 1" + cluster_);

  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.out, HasSubstr("DOES NOT FIT"));
  EXPECT_THAT(run.err, HasSubstr("warning: the plan does not fit in memory"));
}

TEST_F(Models, MistakesAreRefusedByName) {
  EXPECT_THAT(error_of("simulate --workload lama3-70b --tp 8" + cluster_),
              HasSubstr("did you mean llama3-70b?"));
  EXPECT_THAT(error_of("simulate --workload Mixtral" + cluster_), HasSubstr("mean mixtral-8x"));
  EXPECT_THAT(error_of(tiny_ + "--tp 3"), HasSubstr("heads"));
  EXPECT_THAT(error_of(tiny_ + "--set model.layer=2"), HasSubstr("model.layers"));
  EXPECT_THAT(error_of(tiny_ + "--passes 2"), HasSubstr("--passes does not apply to a model"));
  // Even a flag that repeats the default.
  EXPECT_THAT(error_of("simulate --workload examples/mlp.txt --zero 1" + cluster_),
              HasSubstr("--zero applies to a model"));
  EXPECT_THAT(error_of("generate --workload examples/mlp.txt --output out" + cluster_),
              HasSubstr("only a model"));
}

TEST_F(Models, GeneratedTracesTakeTheTimeOfTheModel) {
  const std::string plan = cluster_ + "--tp 2 --pp 2 --vpp 2";
  const Value written = json_of("generate --workload tiny.yml --output new/step" + plan);

  EXPECT_EQ(figure(written, {"ranks"}), 8);
  EXPECT_NEAR(step_ns("simulate --workload new/step --groups new/step.json" + cluster_),
              step_ns("simulate --workload tiny.yml" + plan), 10);
}

TEST_F(Models, GenerateRefusesAHugeTraceBeforeItWritesAnything) {
  EXPECT_THAT(error_of("generate --workload tiny.yml --cluster dgx-h100 --npus 20000 --tp 8 "
                       "--output big/step"),
              HasSubstr("20,000 files"));
  EXPECT_FALSE(std::filesystem::exists("big"));
}

TEST_F(Models, ATextWorkloadWhoseRanksDriftApartStillFinishes) {
  const std::string line =
      "simulate --workload examples/mlp.txt --network examples/astra-sim/network.yml "
      "--slow-npu 1=0.5 ";
  const Value result = json_of(line);

  EXPECT_EQ(figure(result, {"time_ns"}), step_ns(line + "--set in_program_order=true"));
  EXPECT_THAT(astra(line).err, HasSubstr("in the order of their start"));
}

TEST_F(Models, TheBottleneckIsTheHostWhereLaunchesAreSlow) {
  const std::string line =
      "simulate --workload llama3-8b --set model.layers=4 --cluster dgx-h100 --npus 8 --tp 1 "
      "--global-batch 64 --set stack.step_overhead=0s --set stack.launch_time=";
  const Value slow = json_of(line + "5ms");
  const Value free = json_of(line + "0s");
  EXPECT_EQ(slow.find("bottleneck")->find("cause")->text, "host");
  EXPECT_EQ(figure(free, {"critical_path", "host_ns"}), 0);
  // The step grows by the time that the host takes, but for traffic that now hides behind it.
  const double growth = figure(slow, {"time_ns"}) - figure(free, {"time_ns"});
  EXPECT_NEAR(figure(slow, {"critical_path", "host_ns"}), growth, 0.02 * growth);
}

TEST_F(Models, AccuracyIsNotClaimedForATimingThatSetsTheModelAside) {
  EXPECT_THAT(
      astra("simulate --workload llama3-8b --cluster dgx-h100 --npus 8 --timing roofline").out,
      HasSubstr("sets aside"));
}

TEST_F(Models, TheBottleneckNamesAnOverloadedStage) {
  const Value result = json_of(
      "simulate --workload llama3-8b --cluster dgx-h100 --npus 4 --pp 4 --global-batch 128 "
      "--set plan.first_chunk_layers=2 --set plan.last_chunk_layers=20");
  EXPECT_THAT(result.find("bottleneck")->find("sentence")->text, HasSubstr("Rank 3 has"));
}

TEST_F(Models, GoodputNeedsAFailureRate) {
  EXPECT_THAT(
      astra("simulate --workload llama3-8b --cluster dgx-h100 --npus 8 --restart-time 1h").err,
      HasSubstr("without --failure-rate"));
}

TEST_F(Models, TheChosenPlanForManySmallExpertsRivalsTheirMakersOwn) {
  if (kIsSanitized) GTEST_SKIP() << "the search takes minutes, and smaller ones run its code";
  // DeepSeek trained with a pipeline, wide expert groups and no tensor parallelism. Two expert
  // layers on 64 GPUs leave each as many weights as its 58 on 2,048.
  const std::string job =
      "simulate --workload deepseek-v3 --cluster dgx-h100 --npus 64 --global-batch 64 "
      "--micro-batch 1 --set model.layers=3 --set model.dense_layers=1";
  const double theirs = figure(json_of(job + " --pp 2 --ep 32"), {"time_ns"});
  EXPECT_LT(figure(json_of(job), {"time_ns"}), 1.1 * theirs);
}

TEST_F(Models, TheTableShowsTheBusiestStageWhereTheFirstIsLight) {
  EXPECT_THAT(
      astra("simulate --workload llama3-8b --cluster dgx-h100 --npus 4 --pp 4 --global-batch 128 "
            "--set plan.first_chunk_layers=2 --set plan.last_chunk_layers=20")
          .out,
      AllOf(HasSubstr("Where it goes on rank 3"), ContainsRegex("Compute .* 9[0-9]\\.[0-9]%")));
}

TEST_F(Models, TheChosenPlanUnderZero3RivalsPlainFsdp) {
  const std::string job =
      "simulate --workload gpt3-175b --cluster dgx-h100 --npus 64 --global-batch 64 --zero 3";
  const double plain = figure(json_of(job + " --dp 64 --recompute full"), {"time_ns"});
  EXPECT_LT(figure(json_of(job), {"time_ns"}), 1.25 * plain);
}

TEST_F(Models, MemoryAdviceKeepsTpWithinANode) {
  EXPECT_THAT(astra("inspect --workload llama3-70b --cluster dgx-h100 --npus 64 --tp 8 --seq-len "
                    "131072 --global-batch 8")
                  .err,
              AllOf(HasSubstr("does not fit"), ::testing::Not(HasSubstr("--tp"))));
}

}  // namespace
}  // namespace astra::testing
