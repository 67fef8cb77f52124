#include <gmock/gmock.h>

#include "simulation/settings/resolve.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/scratch.hpp"

namespace astra {

using namespace simulation;

namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class FaultKeys : public ::testing::Test {
 protected:
  static Settings resolve(std::vector<Option> options) {
    options.push_back({"cluster", "dgx-h100"});
    return resolve_settings(options);
  }
  static std::string refused(const Option& option) {
    return testing::refusal([&] { return resolve({option}); });
  }
  /// The lists of faults that a scenario would have.
  static std::string written(const Settings& settings) {
    const Value scenario = to_scenario(settings);
    const Value* cluster = scenario.find("cluster");
    std::string text;
    for (const Value* list : {scenario.find("slow_npus"), scenario.find("failed_npus"),
                              cluster->find("slow_links"), cluster->find("failed_links")}) {
      for (const Value& item : list->children) text += item.text + ";";
    }
    return text;
  }
  Option table(std::string_view rows) const { return {"faults", scratch_.write("f.csv", rows)}; }

  testing::Scratch scratch_;
};

TEST_F(FaultKeys, ATableSaysWhatTheFlagsDo) {
  const Settings flags = resolve({{"slow-npu", "3=50%@1ms..2ms"},
                                  {"fail-npu", "4@2ms..3ms"},
                                  {"slow-link", "0:nvlink.switch0=0.25@5ms"},
                                  {"fail-link", "1:nvlink.switch0@1ms..4ms"}});
  const Settings rows =
      resolve({table("NPU;Src;Dst;Speed;Start;End\r\n3;;;50%;1 ms;2 ms\r\n\r\n"
                     "4;;;0;2ms;3ms\r\n;0;nvlink.switch0;0.25;5ms\r\n"
                     ";1;nvlink.switch0;0;1ms;4ms\r\n")});

  ASSERT_EQ(flags.npu_faults.size(), 2);
  EXPECT_EQ(flags.npu_faults[0].speed, 0.5);
  EXPECT_EQ(flags.npu_faults[0].end, 2ms);
  EXPECT_TRUE(flags.slow_npus.empty());
  EXPECT_EQ(flags.cluster.network.timed_faults[0].end, Time::max());
  EXPECT_EQ(written(rows), written(flags));
}

TEST_F(FaultKeys, RefuseWhatCannotBeMeant) {
  EXPECT_THAT(refused({"fail-npu", "3"}), HasSubstr("never recovers"));
  EXPECT_THAT(refused({"fail-npu", "3@1ms"}), HasSubstr("never recovers"));
  EXPECT_THAT(refused({"slow-npu", "3=0.5@2ms..1ms"}), HasSubstr("no later than the start"));
  EXPECT_THAT(refused({"slow-npu", "3=0.5@"}), HasSubstr("is not NPU=SHARE"));
  EXPECT_THAT(refused({"slow-link", "0:1=0.5@2..4ms"}), HasSubstr("unit"));
  EXPECT_THAT(refused(table("npu,src,dst,speed,start\n3,0,1,0.5,1ms\n")),
              AllOf(HasSubstr("f.csv:2"), HasSubstr("either npu, or both src and dst")));
}

}  // namespace
}  // namespace astra
