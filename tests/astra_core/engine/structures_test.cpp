#include <algorithm>
#include <map>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "astra_core/engine/dependencies.hpp"
#include "astra_core/engine/event_queue.hpp"
#include "astra_core/hash.hpp"

namespace astra {
namespace {

// Delays range from nothing to days, so that events pass through every level.
TEST(EventQueue, GivesEventsInOrderOfTimeAndThenOfInsertion) {
  EventQueue<int> queue;
  std::map<Time, std::vector<int>> expected;
  std::vector<int> events;
  Time now{};
  for (int event = 0; event < 20'000 || !expected.empty(); ++event) {
    const std::uint64_t draw = mix(1, event);
    if (event < 20'000 && draw % 16 != 0) {
      const Time time =
          now + Time{static_cast<std::int64_t>((draw >> 8U) % 2000) << (mix(2, event) % 8 * 6)};
      queue.push(time, event);
      expected[time].push_back(event);
    } else if (!expected.empty()) {
      now = queue.next_time();
      queue.pop_instant(events);
      ASSERT_EQ(now, expected.begin()->first);
      ASSERT_EQ(events, expected.begin()->second);
      expected.erase(expected.begin());
    }
  }
  EXPECT_TRUE(queue.empty());
}

TEST(Dependencies, OrdersEachNodeAfterThoseThatItWaitsFor) {
  const std::vector<Dependencies::Edge> edges{{2, 0}, {0, 1}, {2, 1}};
  const Dependencies graph{3, edges};
  EXPECT_THAT(graph.order(), ::testing::ElementsAre(2, 0, 1));
  EXPECT_THAT(graph.find_cycle(), ::testing::IsEmpty());
}

TEST(Dependencies, FindsACycleWithoutTheNodesThatOnlyHangOnIt) {
  const std::vector<Dependencies::Edge> edges{{0, 1}, {1, 2}, {2, 3}, {3, 1}, {3, 4}};
  std::vector<std::uint32_t> cycle = Dependencies{5, edges}.find_cycle();
  std::ranges::rotate(cycle, std::ranges::min_element(cycle));
  EXPECT_THAT(cycle, ::testing::ElementsAre(1, 2, 3));
}

}  // namespace
}  // namespace astra
