#include <array>
#include <set>
#include <utility>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "astra_core/random.hpp"
#include "backends/packet/nscc/load_balancer.hpp"
#include "backends/packet/nscc/scoreboard.hpp"
#include "backends/packet/nscc/window.hpp"
#include "backends/packet/plane/event_lanes.hpp"
#include "backends/packet/roce/dcqcn.hpp"
#include "backends/packet/shortcuts/steady_rates.hpp"

namespace astra::testing {

using namespace backends;

namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;

TEST(EventLanes, GivesEventsByTimeAndThenInTheOrderOfScheduling) {
  constexpr auto kKind = PacketEventKind::arrival;
  EventLanes lanes{{{Time{10}, kKind}, {Time{3}, kKind}, {Time{7}, kKind}}};
  std::set<std::pair<Time, std::uint32_t>> plain;
  Random random{1};
  Time now{};
  for (std::uint32_t scheduled = 0; scheduled < 20'000 || !plain.empty();) {
    for (std::uint32_t more = random.below(4); more > 0 && scheduled < 20'000; --more) {
      // Only one delay lacks a lane between any two that have one.
      const Time delay{std::array{1, 3, 5, 7, 10, 12}[random.below(6)]};
      lanes.push(now, lanes.offset(delay, kKind), kKind, scheduled, 0);
      plain.emplace(now + delay, scheduled++);
    }
    if (plain.empty()) continue;
    const EventLanes::Key key = lanes.next();
    const EventLanes::Event event = EventLanes::is_in_lane(key)
                                        ? *lanes.pop_lane(EventLanes::lane_of(key))
                                        : lanes.pop_heap().event;
    now = EventLanes::time_of(key);
    ASSERT_EQ(std::pair(now, event.subject), *plain.begin());
    plain.erase(plain.begin());
  }
  EXPECT_EQ(lanes.next(), EventLanes::kNever);
}

TEST(SlidingBits, AgreesWithAPlainSet) {
  Random random{2};
  SlidingBits bits;
  bits.clear();
  std::set<std::uint32_t> plain;
  std::uint32_t lowest = 0;
  while (lowest < 5000) {
    const std::uint32_t number = lowest + (random.below(3) == 0 ? 0 : random.below(1500));
    ASSERT_EQ(bits.has(number), plain.contains(number));
    if (plain.insert(number).second) bits.add(number);
    while (plain.contains(lowest)) ++lowest;
    ASSERT_EQ(bits.lowest_missing(), lowest);
    const std::uint32_t first = random.below(lowest + 1600);
    const std::uint32_t bit = random.below(64);
    ASSERT_EQ((bits.from(first) >> bit) & 1U, plain.count(first + bit));
  }
}

TEST(Scoreboard, SendsTheLowestLostPacketFirstUnlessItTurnsUp) {
  Scoreboard board;
  board.clear();
  for (std::uint32_t number = 0; number < 40; ++number) board.note_sent(number, Time{number});
  board.note_lost(30);
  board.note_lost(5);
  EXPECT_EQ(board.next_to_send(), 5U);

  std::vector<std::uint32_t> found;
  board.take({.lowest_missing = 3, .map_start = 4, .map = 0b10},
             [&](std::uint32_t number) { found.push_back(number); });
  EXPECT_THAT(found, ElementsAre(5U));
  EXPECT_EQ(board.oldest(), 3U);
  EXPECT_EQ(board.next_to_send(), 30U);
  board.note_sent(30, Time{50});
  EXPECT_EQ(board.next_to_send(), 40U);
}

TEST(NsccWindow, StartsAtOneAndAHalfBandwidthDelayProducts) {
  const NsccWindow window{50_GBps, 8us, 6us, {4086, 64, 64}};
  EXPECT_TRUE(window.has_room(600'000));
  EXPECT_FALSE(window.has_room(600'001));
}

TEST(NsccWindow, DropsToWhatGotThroughAfterAPeriodOfTrims) {
  NsccWindow window{50_GBps, 8us, 6us, {4086, 64, 64}};
  window.add_in_flight(600'000);
  window.on_nack(10us, 4150, 8us);  // The period runs for 8 + 6 us from here.
  window.on_ack(12us, 20'000, false, 8us);
  window.on_nack(25us, 4150, 8us);
  window.add_in_flight(-(600'000 - 20'000 - (2 * 4150)));
  EXPECT_TRUE(window.has_room(20'000));
  EXPECT_FALSE(window.has_room(20'001));
}

TEST(LoadBalancer, WalksThroughEveryEntropyAndReusesThoseThatCameBackGood) {
  Random random{3};
  LoadBalancer balancer{Entropy::mixed};
  std::set<int> seen;
  for (int draw = 0; draw < 64; ++draw) seen.insert(balancer.draw({}, random));
  EXPECT_EQ(seen.size(), 64U);

  balancer.hear({}, 17, LoadBalancer::News::good);
  balancer.hear({}, 9, LoadBalancer::News::trimmed);
  balancer.hear({}, 4, LoadBalancer::News::good);
  EXPECT_EQ(balancer.draw({}, random), 17);
  EXPECT_EQ(balancer.draw({}, random), 4);
  for (int draw = 0; draw < 128; ++draw) EXPECT_NE(balancer.draw({}, random), 9);
}

TEST(Dcqcn, OneMarkNearlyHalvesTheRateAndARaiseRestoresHalfOfThat) {
  const RoceSettings settings;
  Dcqcn control{50_GBps};
  control.on_mark(10us, settings);
  EXPECT_EQ(control.rate(14us, settings), 50_GBps);
  // By the cut, alpha has had four ticks: (255/256)^4 = 0.984466.
  EXPECT_NEAR(gigabytes_per_second(control.rate(15us, settings)), 25.38834, 1e-4);
  EXPECT_NEAR(gigabytes_per_second(control.rate(914us, settings)), 25.38834, 1e-4);
  EXPECT_NEAR(gigabytes_per_second(control.rate(915us, settings)), 37.69417, 1e-4);
}

TEST(SteadyRates, AreFoundOnlyWhenNothingDrifts) {
  const std::vector<double> rates{1, 2, 3};
  EXPECT_THAT(steady_rates(rates, std::vector<double>{1.001, 2, 3}).value(),
              ElementsAre(DoubleNear(1.0005, 1e-9), 2, 3));
  EXPECT_FALSE(steady_rates(rates, std::vector<double>{1.1, 1.9, 3}));
}

TEST(SteadyRates, ThatWanderKeepTheirKindsTotalAndPartOfTheirLuck) {
  // Leads of 20% in the two periods are unrelated. Over four times as long, half of their mean
  // stays.
  std::vector<double> earlier;
  std::vector<double> later;
  for (int flow = 0; flow < 32; ++flow) {
    earlier.push_back(flow % 2 == 0 ? 12 : 8);
    later.push_back(flow % 4 < 2 ? 12 : 8);
  }
  const std::vector<std::uint64_t> kinds(32);
  const std::vector<double> rates = wandering_rates(earlier, later, kinds, 4).value();
  EXPECT_THAT(std::vector(rates.begin(), rates.begin() + 4),
              ElementsAre(DoubleNear(11, 1e-9), DoubleNear(10, 1e-9), DoubleNear(10, 1e-9),
                          DoubleNear(9, 1e-9)));
  EXPECT_FALSE(wandering_rates(earlier, earlier, kinds, 4));
}

}  // namespace
}  // namespace astra::testing
