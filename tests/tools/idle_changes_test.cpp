// What a summary says of changes that cannot move a run, and of a slow NPU that it might miss.

#include <gmock/gmock.h>

#include "tests/tools/run_astra.hpp"

namespace astra::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class ChangesToARun : public BesideExamples {
 protected:
  static std::string words_of(const std::string& flags) {
    const Finished result = astra("simulate --cluster dgx-h100 " + flags);
    EXPECT_EQ(result.status, 0) << result.err;
    return result.out + result.err;
  }
};

constexpr const char* kTwoLayers =
    "--workload llama3-8b --set model.layers=2 --npus 16 --tp 8 --global-batch 4 --json ";

TEST_F(ChangesToARun, AFaultAfterTheStepIsWarnedOf) {
  const std::string model = kTwoLayers;
  EXPECT_THAT(words_of(model + "--fail-npu 3@1h..2h"), HasSubstr("after the step has ended"));
  EXPECT_THAT(words_of(model + "--fail-npu 3@1ms..2ms"),
              Not(HasSubstr("after the step has ended")));
}

TEST_F(ChangesToARun, AReplayIsOfferedNoChangeOfLinks) {
  const std::string replay = "--workload examples/profile --timing replay --json ";
  EXPECT_THAT(words_of(replay + "--what-if"), AllOf(HasSubstr("communication twice as fast"),
                                                    Not(HasSubstr("twice the bandwidth"))));
  EXPECT_THAT(words_of(replay + "--replicate 16"), HasSubstr("a replay keeps the recorded times"));
}

TEST_F(ChangesToARun, ASlowNpuIsNamedThoughCommunicationTakesMore) {
  const std::string talkative = std::string{kTwoLayers} + "--comm-scale 20 ";
  EXPECT_THAT(words_of(talkative + "--slow-npu 5=0.7"),
              AllOf(HasSubstr("Communication is"), HasSubstr("NPU 5, at 70% of nominal speed")));
  EXPECT_THAT(words_of(talkative), Not(HasSubstr("of nominal speed")));
}

}  // namespace
}  // namespace astra::testing
