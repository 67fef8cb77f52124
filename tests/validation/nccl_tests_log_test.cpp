#include "validation/collectives/nccl_tests_log.hpp"

#include <gmock/gmock.h>

namespace astra::validation::curves {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class NcclTestsLog : public ::testing::Test {
 protected:
  std::vector<LoggedTest> read(std::string_view text) {
    return read_nccl_tests_log(text, "it.log", warnings_);
  }
  static std::vector<long> microseconds(const LoggedTest& test) {
    std::vector<long> times(test.samples.size());
    std::ranges::transform(test.samples, times.begin(),
                           [](const Sample& row) { return std::lround(row.measured * 1e6); });
    return times;
  }

  Warnings warnings_;
};

TEST_F(NcclTestsLog, HasATestForEachNameWithItsOwnRanks) {
  const auto tests = read(R"(# Collective test starting: all_gather_perf
# nThread 1 nGpus 1 minBytes 8
#  Rank  0 Group  0 Pid  7 on a device  2 [0000:1b:00] NVIDIA H100 80GB HBM3
#  Rank  1 Group  0 Pid  8 on b device  3 [0000:43:00] NVIDIA H100 80GB HBM3
#   size  count  type  redop  root  time  algbw  busbw  #wrong  time  algbw  busbw  #wrong
       0      0 float   none    -1  0.54   0.00   0.00       0  0.58   0.00   0.00       0
      64      8 float   none    -1 22.00   0.00   0.00       0  9.00   0.01   0.00     N/A
# Collective test starting: sendrecv_perf
 20000000000 1 double sum -1 1.0e+06 20.00 20.00 0 1.0e+06 20.00 20.00 N/A
)");
  ASSERT_EQ(tests.size(), 2);
  EXPECT_EQ(tests[0].test, std::optional{curves::Test{CollectiveKind::all_gather}});
  EXPECT_EQ(tests[0].gpu, "NVIDIA H100 80GB HBM3");
  ASSERT_EQ(tests[0].ranks.size(), 2);
  EXPECT_EQ(tests[0].ranks[1].host, "b");
  EXPECT_EQ(tests[0].ranks[1].device, 3);
  EXPECT_THAT(microseconds(tests[0]), ElementsAre(22));
  EXPECT_EQ(tests[1].test, std::optional{curves::Test{}});
  EXPECT_THAT(microseconds(tests[1]), ElementsAre(1'000'000));
}

TEST_F(NcclTestsLog, TellsAnAllReduceAndItsRanksByTheBusFactorBehindAPrefix) {
  const auto tests = read("[1,0]<stdout>:10000000000 1 float sum -1 50000 200.00 375.00 0 1 1 1 0");
  ASSERT_EQ(tests.size(), 1);
  EXPECT_EQ(tests[0].test, std::optional{curves::Test{CollectiveKind::all_reduce}});
  EXPECT_EQ(tests[0].ranks_by_bus_factor({CollectiveKind::all_reduce}), 16);
}

TEST_F(NcclTestsLog, GuessesNeitherAmongGathersNorAmongManyRanks) {
  const auto tests = read("1000000 1 float none -1 100.0 10.00 9.99 0");
  EXPECT_EQ(tests.at(0).test, std::nullopt);
  EXPECT_EQ(tests[0].ranks_by_bus_factor({CollectiveKind::all_gather}), std::nullopt);
}

TEST_F(NcclTestsLog, ReadsOldRowsWithoutARootAndRowsWithOne) {
  EXPECT_THAT(microseconds(read(" 0: 1000000 250000 float sum 100.0 10.00 17.50 2e-07\n"
                                " 0: 1000000 250000 float 50.00 20.00 17.50 0e+00\n"
                                " 0: 8 2 float sum 1 30.00 0.00 0.00 0\n")
                               .at(0)),
              ElementsAre(100, 50, 30));
}

TEST_F(NcclTestsLog, JoinsARowThatDebugOutputBroke) {
  const auto tests = read(
      "  1000000  250000  float  sum  -1node0:71:72 [0] NCCL INFO Connected all rings 1 2 3\n"
      "node0:71:72 [0] NCCL INFO Ring 00 : 3 -> 0 -> 1 10.0 100.00 4\n"
      "    100.0   10.00   15.00      0    99.0   10.10   15.15      0\n");
  EXPECT_THAT(microseconds(tests.at(0)), ElementsAre(100));
}

TEST_F(NcclTestsLog, LeavesOutRowsThatAreWrongOrCutShortAndSaysSo) {
  const auto tests = read(
      "1000000 1 float sum -1 100.0 10.00 15.00 12\n"
      "2000000 1 float sum -1 200.0 10.00 15.00 0\n"
      "4000000 1 float sum -1 40");
  EXPECT_THAT(microseconds(tests.at(0)), ElementsAre(200));
  EXPECT_THAT(warnings_.list(),
              ElementsAre(HasSubstr("came out wrong"), HasSubstr("without a time")));
}

}  // namespace
}  // namespace astra::validation::curves
