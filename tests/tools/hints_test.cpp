// Likely mistakes get a hint that leads on, and a summary says nothing that puzzles.

#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include "tests/tools/run_astra.hpp"

namespace astra::testing {
namespace {

using ::testing::HasSubstr;

class Hints : public BesideExamples {
 protected:
  static void expect_hints(const std::vector<std::pair<std::string, std::string>>& cases) {
    for (const auto& [line, hint] : cases) EXPECT_THAT(error_of(line), HasSubstr(hint)) << line;
  }

  const std::string model_ =
      "simulate --workload llama3-8b --set model.layers=2 --cluster dgx-h100 --npus 2 --tp 1 "
      "--global-batch 2 ";
};

TEST_F(Hints, LeadFromAstraSimsFlagsToOursAndBack) {
  const std::string stand_in = "--workload-configuration=examples/trace/step ";
  expect_hints({
      {"simulate --workload-configuration=step", "did you mean --workload?"},
      {"simulate --comm-group-configuration=a.json", "did you mean --groups?"},
      {"sweep --vary chunks=1,2 --output a.csv --network-configuration=a", "mean --network?"},
      {"sweep --vary system-configuration=a,b --output a.csv", "did you mean --system?"},
      {"simulate --num-queues-per-dim=2", "astra help astra-sim"},
      {stand_in + "--what-if", "\"astra simulate\" takes it"},
      {stand_in + "--report=a.html", "\"astra simulate\" takes it"},
      {stand_in + "--num-passes=2", "did you mean --passes?"},
      {"simulate --workload examples/trace/step --cluster examples/astra-sim/network.yml "
       "--system examples/astra-sim/system.json",
       "to --network, in place of --cluster"},
  });
}

TEST_F(Hints, SayHowToGiveWhatWasMeant) {
  scratch_.write("top.yml", "base: dgx-h100\nnics: 4\n");
  scratch_.write("rail.yml", "base: dgx-h100\nnetwork:\n  rail: {NICs-per-node: 4}\n");
  scratch_.write("pair.csv", "src,dst,bandwidth_GBps,latency_ns\n0,1,10,100\n1,0,10,100\n");
  expect_hints({
      {"simulate --workload examples/trace/step.0.et examples/trace/step.1.et",
       "as in --workload examples/trace"},
      {"inspect --cluster top.yml",
       "top.yml:2: unknown key \"nics\"\n  hint: a dimension's bandwidth"},
      {"inspect --cluster rail.yml", "bandwidth is that of each NPU"},
      {"sweep generate --workload llama3-8b --vary npus=8,16 --output a.csv", "in a --study file"},
      {"simulate --workload examples/trace/step --groups examples/trace/step.json --network "
       "pair.csv",
       "has a fixed size"},
      {"simulate --workload examples/trace/step --groups examples/trace/step.json --cluster "
       "dgx-h100 --set "
       "cluster.network.nvlink.size=2 --npus 2",
       "size this one with --npus"},
      {model_ + "--pp 1 --pipeline-schedule zb-v", "the schedule zb-v needs at least two stages"},
      {model_ + "--pp 1 --vpp 2", "VPP 2 has no pipeline"},
  });
}

TEST_F(Hints, WarnOfTheExpertsKeysOnADenseModel) {
  EXPECT_THAT(astra(model_ + "--set plan.expert_skew=0.5").err,
              HasSubstr("plan.expert_skew has no effect"));
  EXPECT_EQ(astra(model_).err, "");
}

TEST_F(Hints, ANarrowMissOfMemorySaysByHowMuch) {
  const double needed = number(json_of(model_), "required_memory_bytes");
  const auto with_memory = [&](double bytes) {
    return astra(model_ + fmt::format("--set cluster.npu.memory={:.0f}B", bytes)).out;
  };
  EXPECT_THAT(with_memory(needed - (1 << 30)), HasSubstr("DOES NOT FIT, by 1 GiB\n"));
  EXPECT_THAT(with_memory(needed / 2), HasSubstr("DOES NOT FIT\n"));
  EXPECT_THAT(
      astra(model_ + "--zero 1 --set plan.offload=optimizer --set cluster.npu.host_memory=1MB").out,
      HasSubstr("DOES NOT FIT on the host\n"));
}

TEST_F(Hints, ABaselinesTimesAreShownInLargerUnits) {
  scratch_.write("base.json", astra(model_ + "--json").out);
  const std::string changed = model_ +
                              "--baseline base.json --fail-npu 1@100.5ms..2s "
                              "--set cluster.network.rail.latency=1000.001ns";
  EXPECT_THAT(astra(changed).out, HasSubstr("(none) -> 1@100.5 ms..2 s\n"));
  EXPECT_THAT(astra(changed).out, HasSubstr("1 us -> 1.000001 us\n"));
}

}  // namespace
}  // namespace astra::testing
