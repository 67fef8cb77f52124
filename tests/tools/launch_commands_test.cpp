// What the commands make of a launch: its checkpoints, and their own output about it.

#include <string>

#include <gmock/gmock.h>

#include "astra_core/io/file.hpp"
#include "tests/tools/run_astra.hpp"

namespace astra::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class LaunchCommands : public BesideExamples {
 protected:
  /// The flags for a small Megatron job that has these further arguments.
  std::string megatron(const std::string& more) {
    scratch_.write("job.args", arguments_ + more);
    return " --workload job.args --cluster dgx-h100 --npus 2 ";
  }
  std::string torchtitan(const std::string& checkpoint) {
    scratch_.write("job.toml", "[model]\nflavor = \"debugmodel\"\n[checkpoint]\n" + checkpoint);
    return " --workload job.toml --cluster dgx-h100 --npus 2 ";
  }
  static Value forecast(const std::string& flags) {
    return json_of("forecast --runs 1 --steps 5000 --failure-rate 0.1" + flags);
  }
  /// "blocking, 1000 steps"
  static std::string saves(const Value& run, std::string_view interval = "interval_ns") {
    const Value& checkpoint = *run.find("checkpoint");
    return fmt::format("{}, {:.0f} steps", checkpoint.find("method")->text,
                       number(checkpoint, interval) / number(run, "step_time_ns"));
  }

  const std::string arguments_ =
      "--num-layers 2 --hidden-size 1024 --num-attention-heads 16 --seq-length 512 "
      "--max-position-embeddings 512 --micro-batch-size 2 --global-batch-size 8 --vocab-size 50257 "
      "--bf16 --use-distributed-optimizer --overlap-grad-reduce --overlap-param-gather ";
};

TEST_F(LaunchCommands, AForecastSavesAsMegatronWould) {
  const auto with = [&](const std::string& more) { return forecast(megatron(more)); };
  EXPECT_EQ(saves(with("--save here --save-interval 1000")), "blocking, 1000 steps");
  EXPECT_EQ(saves(with("--save here --save-interval 900 --async-save")), "background, 900 steps");
  const Value local = with(
      "--save here --save-interval 4000 --non-persistent-save-interval 800 "
      "--non-persistent-ckpt-type local");
  EXPECT_EQ(saves(local), "local, 800 steps");
  EXPECT_EQ(saves(local, "durable_interval_ns"), "local, 4000 steps");
  // Megatron saves nothing without a folder.
  EXPECT_EQ(saves(with("--save-interval 1000")), saves(with("")));
  // An interval that stands for never does not make a short run endless.
  EXPECT_GT(number(*with("--save here --save-interval 100000000000000").find("goodput"), "mean"),
            0.9);
}

TEST_F(LaunchCommands, AForecastSavesAsTorchtitanWould) {
  const auto with = [&](const std::string& keys) { return saves(forecast(torchtitan(keys))); };
  EXPECT_EQ(with("enable = true\n"), "blocking, 500 steps");
  EXPECT_EQ(with("enable_checkpoint = true\ninterval = 700\nasync_mode = \"async\"\n"),
            "background, 700 steps");
  EXPECT_EQ(with("enable = false\ninterval = 700\n"), with(""));
}

TEST_F(LaunchCommands, TheUsersCheckpointFlagsWinOneByOne) {
  const std::string job = megatron("--save here --save-interval 1000");
  EXPECT_EQ(saves(forecast(job + "--checkpoint background")), "background, 1000 steps");
  EXPECT_EQ(saves(forecast(job + "--checkpoint-interval 250steps")), "blocking, 250 steps");
  EXPECT_THAT(
      astra("forecast --runs 1 --steps 9 --failure-rate 1 --checkpoint-interval best" + job).out,
      HasSubstr("steps, which is best)"));
  EXPECT_THAT(error_of("forecast --checkpoint-interval 250" + job), HasSubstr("write 250steps"));
}

TEST_F(LaunchCommands, AWrittenLaunchKeepsItsSavesAndIsReadWithoutAWarning) {
  for (const char* key : {"offload=optimizer", "optimizer_precision=bf16"}) {
    json_of(
        fmt::format("optimize parallelism --top 1 --tp 1 --pp 1 --zero 1 --set plan.{} "
                    "--set model.layers=3 --write-launch best.args{}",
                    key, megatron("--save here --save-interval 1000 --async-save")));
    EXPECT_THAT(read_text("best.args"),
                AllOf(HasSubstr("--use-precision-aware-optimizer"),
                      HasSubstr("--save here\n--save-interval 1000\n--async-save")));
    EXPECT_EQ(astra("simulate --workload best.args --cluster dgx-h100 --npus 2").err, "");
  }
  EXPECT_THAT(astra("simulate" + megatron("--use-precision-aware-optimizer")).err,
              HasSubstr("--use-precision-aware-optimizer is not modelled"));
}

TEST_F(LaunchCommands, ASearchPrintsALongLaunchOnceForAllItsPlans) {
  const std::string out = astra(
                              "optimize parallelism --top 2 --pp 1 --cluster dgx-h100 --npus 2 "
                              "--workload megatron -- " +
                              arguments_)
                              .out;
  EXPECT_EQ(out.find("--hidden-size"), out.rfind("--hidden-size"));
  EXPECT_THAT(out, AllOf(HasSubstr("--hidden-size"), HasSubstr("\n1  --"), HasSubstr("\n2  --")));
}

TEST_F(LaunchCommands, OurFlagsAmongMegatronsAreRefused) {
  const std::string launch = " --cluster dgx-h100 --npus 2 --workload megatron -- " + arguments_;
  for (const std::string& line :
       {"simulate" + launch + "--what-if", "forecast" + launch + "--checkpoint-interval=1h",
        "sweep --vary tp=1,2 --output it.csv" + launch + "--pp 2"}) {
    EXPECT_THAT(error_of(line), HasSubstr("move it before \"--\"")) << line;
  }
  EXPECT_THAT(astra("simulate" + launch + "--seed 1").err, Not(HasSubstr("seed")));
}

}  // namespace
}  // namespace astra::testing
