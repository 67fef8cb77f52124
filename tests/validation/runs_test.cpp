// The measured training runs, and the constants that are fitted to them.

#include <algorithm>
#include <cmath>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "astra_core/io/file.hpp"
#include "simulation/accuracy/run_errors.hpp"
#include "simulation/load_job.hpp"
#include "simulation/settings/presets.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/source_tree.hpp"
#include "validation/runs/calibrate.hpp"
#include "validation/runs/preset_constants.hpp"
#include "validation/suite.hpp"

namespace astra::testing {

using namespace workloads;
using namespace simulation;
using namespace validation;

namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;

const std::vector<runs::MeasuredRun>& shipped_runs() {
  static const std::vector<runs::MeasuredRun> all = [] {
    Warnings warnings;
    std::vector<runs::MeasuredRun> read = runs::read_runs({}, "runs", warnings);
    EXPECT_EQ(warnings.list(), std::vector<std::string>{});
    return read;
  }();
  return all;
}

/// A small dense model under plans that lean on different constants.
std::string runs_table(std::span<const double> seconds) {
  constexpr std::array kPlans{"1,2048,bf16", "2,2048,fp8", "1,32768,bf16", "8,512,bf16",
                              "4,8192,fp8"};
  std::string text =
      "run,stack,workload,set,cluster,npus,global_batch,tp,seq_len,precision,"
      "seconds_per_step\n";
  for (std::size_t run = 0; run < seconds.size(); ++run) {
    text += fmt::format("r{},nemo-24.12,llama3-8b,model.layers=2,dgx-h100,8,32,{},{}\n", run,
                        kPlans.at(run), seconds[run]);
  }
  return text;
}

std::vector<runs::MeasuredRun> runs_in(const std::string& text, std::vector<Option> common = {}) {
  return runs::read_step_times(CsvTable{text, "steps.csv", {&runs::kStepTimeColumn, 1}}, common);
}

std::vector<double> runs_seconds_with(const std::string& change) {
  std::vector<double> seconds;
  for (const auto& run : runs_in(runs_table(std::vector(5, 1.0)), {{"set", change}})) {
    seconds.push_back(runs::predict(run, run.settings).seconds);
  }
  return seconds;
}

// This guards against drift, and is no evidence of accuracy: the table of errors that summaries
// quote must follow the model. The large steps are left to "astra validate runs --check-fit".
TEST(QuotedErrors, AreThoseOfTheShippedConstants) {
  ASSERT_EQ(run_errors().size(), shipped_runs().size());
  int checked = 0;
  for (std::size_t index = 0; index < shipped_runs().size(); ++index) {
    const runs::MeasuredRun& run = shipped_runs()[index];
    EXPECT_EQ(run_errors()[index].run, run.name);
    if (run.settings.npus > 8 || run.settings.jobs.front().training.value().plan.pp > 2) continue;
    const runs::Prediction prediction = runs::predict(run, run.settings);
    EXPECT_TRUE(is_quoted(run.name, (prediction.seconds / run.seconds) - 1))
        << run.name << ": run \"astra validate runs --refit --output .\"";
    EXPECT_GT(prediction.planned.accuracy.runs, 0) << run.name;
    ++checked;
  }
  EXPECT_GT(checked, 25);
}

TEST(MeasuredPlans, FitInMemorySinceTheyRanButForFiveKnownErrors) {
  std::vector<std::string> refused;
  for (const runs::MeasuredRun& run : shipped_runs()) {
    const Job& job = run.settings.jobs.front();
    Warnings warnings;
    const Machine machine{run.settings.cluster.npu, run.settings.npus, 8};
    const Model model = load_model(job, nullptr, warnings);
    if (!resolve_plan(model, job.training.value().plan, machine, warnings).fits) {
      refused.push_back(run.name);
    }
  }
  // These ran too, so refusing them is a known error of the memory model. No other may join them.
  EXPECT_THAT(refused,
              ::testing::IsSubsetOf({"titan-8b-x8-eager", "deepseek-v3-h800-x2048",
                                     "recipes-v6e-llama3-8b-x8", "recipes-v6e-llama3-8b-x64",
                                     "recipes-v6e-gpt3-175b-x256"}));
}

TEST(FittedConstants, AreMarkedInThePresetsThatShareThemAndAllHaveRuns) {
  const std::vector<runs::PresetConstant> constants = runs::preset_constants();
  const std::vector<runs::Constant> bound = runs::bind_to_runs(constants, shipped_runs());
  std::size_t holders = 0;
  for (std::size_t index = 0; index < bound.size(); ++index) {
    EXPECT_FALSE(bound[index].runs.empty()) << constants[index].knob->key;
    holders += constants[index].presets.size();
  }
  // Written back, the shipped values change no file, so all presets that share one agree.
  std::size_t marks = 0;
  for (const auto& [path, text] : runs::preset_files(constants, bound)) {
    EXPECT_EQ(text, read_text(source_path(path))) << path;
  }
  for (const auto presets : {stack_presets(), npu_presets()}) {
    for (const Preset& preset : presets) {
      for (std::size_t at = 0; (at = preset.text.find("# fitted", at + 1)) < preset.text.size();) {
        ++marks;
      }
    }
  }
  EXPECT_EQ(marks, holders);
}

TEST(Spreads, HoldNineInTenRunsWithEachSourceCountingAlike) {
  // One source has 100 runs that are exact. Of another's ten, each is e^0.01 worse than the last.
  std::vector<RunError> errors;
  for (std::uint32_t run = 0; run < 110; ++run) {
    const double residual = run < 100 ? 0 : 0.01 * (run - 99);
    errors.push_back({.publisher = run < 100 ? "large" : "small",
                      .job = run < 100 ? run : 100 + (run % 2),
                      .left_out_error = std::expm1(residual)});
  }
  const Spreads spreads = spreads_of(errors);
  EXPECT_NEAR(spreads.dense, 0.08, 1e-9);
  // Of the 20 pairs in two jobs, 8, 6, 4 and 2 differ by 0.02, 0.04, 0.06 and 0.08.
  EXPECT_NEAR(spreads.between_plans, 0.06, 1e-9);
}

TEST(RunsSuite, PredictsWithoutTheMeasuredTimesAndTakesDefaultsForUnknownNames) {
  const Scratch scratch;
  const auto predicted = [&](std::string_view family, std::string_view gpu, double seconds) {
    scratch.write(
        "training-runs.csv",
        fmt::format("run,family,layers,hidden,ffn_hidden,heads,vocab,seq_len,global_batch,"
                    "micro_batch,tp,pp,dp,interleave,sequence_parallel,sharding,recompute,"
                    "flash_attention,precision,gpu,gpus,gpus_per_node,seconds_per_iteration\n"
                    "a,{},2,1024,4096,8,4096,512,8,1,2,1,4,1,0,none,full,0,amp_bf16,{},8,4,{}\n",
                    family, gpu, seconds));
    SuiteRun run{Measurements{scratch.folder()}};
    const double time = runs_suite().compare(run).at(0).sets.at(0).samples.at(0).predicted;
    return std::pair{time, run.warnings.list()};
  };
  const auto [known, quiet] = predicted("megatron-bridge-26.02", "H100-80GB", 1);
  const auto [unknown, warnings] = predicted("homemade", "X9", 7);

  EXPECT_EQ(known, unknown);
  EXPECT_TRUE(quiet.empty());
  EXPECT_THAT(warnings, AllOf(Contains(HasSubstr("homemade")), Contains(HasSubstr("X9"))));
  // Selene's stack overlaps no gradient traffic.
  EXPECT_GT(predicted("selene", "H100-80GB", 1).first, known);
  EXPECT_EQ(predicted("selene", "NVIDIA A100-SXM4-40GB", 1), predicted("selene", "A100-40GB", 1));
  // The A100 of 40 GB has the slower memory.
  EXPECT_GT(predicted("selene", "A100-40GB", 1).first, predicted("selene", "A100-80GB", 1).first);
}

TEST(RunsRefit, FindsAConstantAndForgetsItWithItsOnlySource) {
  const Scratch scratch;
  scratch.write("runs.csv", runs_table(runs_seconds_with("cluster.npu.efficiency.matmul=0.5")));
  SuiteRun run{Measurements{scratch.folder()}};
  const Refit refit = runs_suite().refit(run);

  const auto h100 = std::ranges::find(refit.files, "simulation/settings/presets/npus/h100-sxm.yml",
                                      &Refit::File::path);
  ASSERT_NE(h100, refit.files.end());
  EXPECT_THAT(h100->text, AllOf(::testing::ContainsRegex(" matmul: 0\\.5[0-6][0-9]?  # fitted\n"),
                                HasSubstr("989 TFLOP/s")));
  EXPECT_LT(refit.scores.at(0).mean, 0.03);
  // Without its runs the prior of 0.7 is left, and GEMMs are most of these steps.
  EXPECT_GT(refit.scores.at(0).leave_one_out.value(), 0.1);
  EXPECT_THAT(runs_suite().check(run).stale, HasSubstr("a fit moves"));
}

TEST(StepCalibration, FindsTheEfficiencyThatMadeTheTimes) {
  const auto measured = runs_in(runs_table(runs_seconds_with("cluster.npu.efficiency.matmul=0.4")));
  Warnings warnings;
  const Calibration fitted = runs::calibrate(measured, 1, no_progress, warnings);

  // It starts near 0.7, and five runs take it more than half of the way.
  EXPECT_THAT(fitted.cluster.npu.efficiency.matmul,
              AllOf(::testing::Gt(0.39), ::testing::Lt(0.55)));
  EXPECT_EQ(fitted.cluster.npu.calibration.runs, 5);
  EXPECT_GT(score_of("", fitted.before).mean, 0.1);
  EXPECT_LT(score_of("", fitted.after).mean, 0.015);
}

TEST(StepTimes, MistakesAreRefusedWithTheirRow) {
  const auto error = [](const std::string& text) {
    return refusal([&] {
      Warnings warnings;
      return runs::calibrate(
          runs_in(text, {{"cluster", "dgx-h100"}, {"npus", "8"}, {"workload", "llama2-7b"}}), 1,
          no_progress, warnings);
    });
  };
  const std::string header = "tp,global_batch,seconds_per_step\n";
  EXPECT_THAT(error(header + "8,1,0.2\n3,1,0.2\n"), AllOf(HasSubstr("csv:3"), HasSubstr("heads")));
  EXPECT_THAT(error(header + "8,1,200\n"), AllOf(HasSubstr("csv:2"), HasSubstr("in seconds")));
  EXPECT_THAT(error(header + "8,1,0\n"), HasSubstr("is zero"));
  EXPECT_THAT(error(header + "8,,1\n"), HasSubstr("no global batch"));
  EXPECT_THAT(error("micro_bach,seconds_per_step\n2,1\n"), HasSubstr("did you mean"));
  EXPECT_THAT(error("cluster,global_batch,seconds_per_step\n,8,1\ndgx-b200,8,1\n"),
              HasSubstr("another cluster"));
}

}  // namespace
}  // namespace astra::testing
