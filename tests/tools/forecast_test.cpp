// "astra forecast", and the energy of a step.

#include <fstream>
#include <iterator>
#include <string>

#include <gmock/gmock.h>

#include "tests/tools/run_astra.hpp"

namespace astra::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class ForecastCommand : public BesideExamples {
 protected:
  static std::string on_model(const std::string& command, const std::string& more) {
    return command +
           " --workload llama3-8b --set model.layers=2 --cluster dgx-h100 --npus 32 --tp 8 "
           "--global-batch 4 " +
           more;
  }
  static std::string of_model(const std::string& more) {
    return on_model("forecast --runs 40", more);
  }
  static std::string of_text(const std::string& more) {
    return "forecast --runs 5 --workload examples/mlp.txt " + more;
  }
  static std::string text_in(const std::string& path) {
    std::ifstream file{path};
    return {std::istreambuf_iterator<char>{file}, {}};
  }
};

TEST_F(ForecastCommand, WithNothingGoingWrongTakesTheDaysOfSimulate) {
  const Value step = json_of(on_model("simulate", "--tokens 10B"));
  const Value run = json_of(of_model("--tokens 10B --failure-rate 0"));
  EXPECT_DOUBLE_EQ(number(*run.find("days"), "p95"), number(*step.find("run"), "days"));
  EXPECT_EQ(number(*run.find("goodput"), "p5"), 1);
  EXPECT_NEAR(number(run, "tokens_per_joule") / number(step, "tokens_per_joule"), 1, 1e-9);
}

TEST_F(ForecastCommand, AFaultThatEndsIsNotChargedToEveryStep) {
  const auto days = [&](const std::string& faults) {
    const Value step = json_of(on_model("simulate", "--tokens 10B " + faults));
    const Value run = json_of(of_model("--tokens 10B --failure-rate 0 " + faults));
    EXPECT_DOUBLE_EQ(number(*run.find("days"), "p95"), number(*step.find("run"), "days"));
    return number(*step.find("run"), "days");
  };
  const double healthy = days("");
  EXPECT_NEAR(days("--fail-npu 3@1ms..500ms") / healthy, 1, 1e-9);
  EXPECT_NEAR(days("--slow-link 3:rail.leaf3=0.01@1ms..500ms") / healthy, 1, 1e-9);
  // A fault that never ends holds for the whole of each later step.
  EXPECT_NEAR(days("--slow-npu 3=0.5@20ms") / days("--slow-npu 3=0.5"), 1, 1e-3);
}

TEST_F(ForecastCommand, TheTimeThatIsKeptAndLostAddsUp) {
  const Value run = json_of(of_model("--days 400 --policy shrink --checkpoint blocking"));
  double whole = number(*run.find("goodput"), "mean");
  for (const Value& share : run.find("lost")->children) whole += std::stod(share.text);
  EXPECT_NEAR(whole, 1, 1e-9);
  double interruptions = 0;
  for (const Value& part : run.find("failures")->children)
    interruptions += number(part, "interruptions");
  EXPECT_NEAR(interruptions, number(*run.find("interruptions"), "mean"), 1e-9);
  EXPECT_GT(number(*run.find("lost"), "fewer_replicas"), 0);
  EXPECT_EQ(run.find("by_run")->find("goodput")->children.size(), 40);
}

TEST_F(ForecastCommand, GivesTheSameBytesOnAnyThreadsAndFromItsOwnSettings) {
  const std::string line = of_model("--days 400 --spares 8 --set cluster.faults.npu=2 --json");
  const Finished first = astra(line + " --threads 1");
  EXPECT_EQ(astra(line + " --threads 3").out, first.out);

  const std::size_t settings = first.out.find('{', first.out.find("\n  \"settings\""));
  scratch_.write("again.json",
                 first.out.substr(settings, first.out.find("\n  }", settings) + 4 - settings));
  EXPECT_EQ(number(*json_of("forecast --scenario again.json").find("goodput"), "mean"),
            number(*json_of(first).find("goodput"), "mean"));
}

TEST_F(ForecastCommand, SaysWhatWouldWinMostAndDrawsTheRun) {
  const Finished run = astra(of_model("--days 400 --policy wait --report run.html"));
  EXPECT_THAT(run.out, AllOf(HasSubstr("400 days give"), HasSubstr("Waiting for a repair"),
                             HasSubstr("spare NPUs"), HasSubstr("forecast.policy=swap")));
  EXPECT_THAT(text_in("run.html"),
              AllOf(HasSubstr("Work that is kept"), HasSubstr("Time lost so far"),
                    HasSubstr("Runs with at most this goodput")));
  // One run that nothing stops has hardly anything to draw.
  EXPECT_EQ(astra(of_model("--steps 1 --runs 1 --failure-rate 0 --report one.html")).status, 0);
  EXPECT_THAT(text_in("one.html"), HasSubstr("Runs that have finished by then"));
}

TEST_F(ForecastCommand, IsSweptAsAnyCommand) {
  const Finished run =
      astra("sweep " + of_model("--days 400 --vary spares=0,8 --output table.csv"));
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(text_in("table.csv"), AllOf(HasSubstr("goodput.mean"), Not(HasSubstr("by_run"))));
  const Value study =
      json_of("sweep " + of_model("--tokens 10T --vary spares=0,8 --output ranked.csv"));
  EXPECT_EQ(number(study.find("best_points")->children.front(), "spares"), 8);
}

TEST_F(ForecastCommand, RunsOfOneLengthCompareWhateverTheirBatches) {
  const Finished run = astra(
      "sweep forecast --workload llama3-8b --set model.layers=1 --cluster dgx-h100 --tp 8 --runs 1 "
      "--tokens 1B --vary npus=8,16 --output sizes.csv");
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.err, Not(HasSubstr("different batches")));
}

TEST_F(ForecastCommand, RanksShareStorageWhateverTheBackend) {
  const Value run =
      json_of(of_text("--cluster examples/cluster.yml --backend analytical --days 9 "
                      "--checkpoint-size 80GB --checkpoint-bandwidth 4GB/s"));
  EXPECT_NEAR(number(*run.find("checkpoint"), "lag_ns"), 20e9, 10);
}

TEST_F(ForecastCommand, TakesATextWorkloadUnderAstraSimsConventions) {
  const Value run =
      json_of(of_text("--network examples/astra-sim/network.yml --system "
                      "examples/astra-sim/system.json --steps 1e6 --checkpoint-time 5s"));
  EXPECT_NEAR(number(*run.find("steps"), "mean"), 1e6, 1e-3);
  EXPECT_EQ(run.find("tokens"), nullptr);
}

TEST_F(ForecastCommand, NamesWhatIsMissingOrWrong) {
  const std::string text = of_text("--cluster examples/cluster.yml ");
  EXPECT_THAT(error_of(text + "--checkpoint-size 1GB"), HasSubstr("--days or --steps"));
  EXPECT_THAT(error_of(text + "--days 1"), HasSubstr("--checkpoint-size"));
  EXPECT_THAT(error_of(text + "--days 1 --checkpoint-size 0"), HasSubstr("not above zero"));
  EXPECT_THAT(error_of(of_model("--days 1 --tokens 1T")), HasSubstr("cannot go with"));
  EXPECT_THAT(error_of(of_model("--policy shrnk")), HasSubstr("shrink"));
  EXPECT_THAT(error_of(of_model("--set cluster.prices.electricity=0.1")), HasSubstr("USD per kWh"));
  EXPECT_THAT(error_of(of_model("--set cluster.power.nic=25")), HasSubstr("no unit"));
  EXPECT_THAT(error_of(of_model("--set cluster.rack_npus=12")), HasSubstr("whole servers"));
}

TEST_F(ForecastCommand, AStepDrawsBetweenIdleAndFullPower) {
  const Value step = json_of(on_model("simulate", "--set cluster.prices.npu=30000USD"));
  const double watts = number(step, "energy_joules") / number(step, "time_ns") * 1e9;
  EXPECT_GT(watts, number(*step.find("hardware"), "idle_power_watts"));
  EXPECT_LT(watts, number(*step.find("hardware"), "power_watts"));
  // 32 NPUs of $30,000 over five years.
  EXPECT_NEAR((number(step, "running_cost_dollars") - number(step, "electricity_dollars")) /
                  number(step, "time_ns") * 1e9,
              960'000.0 / (5 * 365 * 86'400), 1e-9);
}

}  // namespace
}  // namespace astra::testing
