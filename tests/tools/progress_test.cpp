#include <algorithm>

#include <gmock/gmock.h>

#include "simulation/settings/resolve.hpp"
#include "simulation/simulate.hpp"
#include "tools/text/progress_line.hpp"

namespace astra::testing {

using namespace simulation;
using namespace tools;

namespace {

constexpr Pace::Clock::time_point kBegan;

TEST(Pace, TellsTheTimeLeftAtThePaceSinceTheWorkWasResumed) {
  Pace pace{kBegan};
  pace.note("points", 500, 1000, kBegan + 2s);
  EXPECT_EQ(pace.text(kBegan + 3s), "Working for 3 s: 500 of 1,000 points");
  pace.note("points", 600, 1000, kBegan + 6s);
  EXPECT_EQ(pace.text(kBegan + 7s), "Working for 7 s: 600 of 1,000 points, about 16 s left");
}

TEST(Pace, StartsAgainWithOtherWork) {
  Pace pace{kBegan};
  pace.note("operations", 0, 10, kBegan);
  pace.note("what-ifs", 0, 5, kBegan + 200s);
  pace.note("what-ifs", 1, 5, kBegan + 260s);
  EXPECT_EQ(pace.text(kBegan + 300s), "Working for 5 min: 1 of 5 what-ifs, about 4 min left");
}

TEST(Pace, GivesOnlyTheTimeWhileNothingIsCounted) {
  Pace pace{kBegan};
  EXPECT_EQ(pace.text(kBegan + 2s), "Working for 2 s");
  pace.note("operations", 10, 10, kBegan + 3s);
  EXPECT_EQ(pace.text(kBegan + 4s), "Working for 4 s");
}

TEST(Progress, ASimulationCountsItsNodesUpwards) {
  const std::vector<Option> options{
      {"workload", "llama3-8b"}, {"cluster", "dgx-h100"}, {"npus", "8"}, {"global-batch", "8"}};
  std::vector<std::size_t> counts;
  const Result result = simulate(resolve_settings(options), {},
                                 [&](std::string_view work, std::size_t done, std::size_t total) {
                                   if (work == "plans") return;
                                   EXPECT_EQ(work, "operations");
                                   EXPECT_LE(done, total);
                                   counts.push_back(done);
                                 });
  ASSERT_GT(counts.size(), 1U);
  EXPECT_TRUE(std::ranges::is_sorted(counts));
  EXPECT_GT(counts.back(), counts.front());
}

}  // namespace
}  // namespace astra::testing
