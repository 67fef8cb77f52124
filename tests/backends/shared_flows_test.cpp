#include "backends/flow/shared_flows.hpp"

#include <array>
#include <vector>

#include <gtest/gtest.h>

#include "astra_core/random.hpp"

namespace astra {

using namespace backends;

namespace {

TEST(SharedFlows, KnowWhatIsLeftAtAnyTime) {
  const std::array resources{Resource{2_GBps}};
  const std::array loads{Load{}};
  SharedFlows flows{resources};
  flows.add(loads, {}, {0, 1000, 0ns});
  flows.add(loads, {}, {1, 3000, 0ns});
  EXPECT_EQ(flows.bytes_left(0ns), 4000);
  flows.update(0ns);
  EXPECT_DOUBLE_EQ(flows.bytes_left(500ns), 3000);
  std::vector<std::uint32_t> ended;
  flows.end_due(ended);
  EXPECT_DOUBLE_EQ(flows.bytes_left(1us), 2000);
}

/// Readers on a few nodes each read one drawn size after another from a device that they share.
std::vector<Time> finishes_of_readers(std::uint64_t seed, bool gives_ways) {
  constexpr std::uint32_t kNodes = 4;
  constexpr std::uint32_t kReaders = 9;
  Random random{seed};
  std::vector<Resource> resources(kNodes + 1);
  for (Resource& resource : resources) resource.capacity = {1'000'000LL * (1 + random.below(999))};
  const Bandwidth cap{100'000'000LL * random.below(3)};
  std::vector<std::vector<double>> sizes(kReaders);
  for (auto& own : sizes) {
    for (std::uint32_t left = 1 + random.below(8); left > 0; --left) {
      own.push_back(1e6 * (1 + random.below(4)));
    }
  }

  SharedFlows flows{resources};
  std::vector<Time> finishes(kReaders);
  const auto read_on = [&](std::uint32_t reader, Time now) {
    finishes[reader] = now;
    if (sizes[reader].empty()) return;
    const std::uint32_t node = reader % kNodes;
    const std::array loads{Load{ResourceId{kNodes}}, Load{ResourceId{node}}};
    flows.add(loads, cap, {reader, sizes[reader].back(), now}, gives_ways ? node : kNone);
    sizes[reader].pop_back();
  };
  Time now{};
  for (std::uint32_t reader = 0; reader < kReaders; ++reader) read_on(reader, now);
  for (flows.update(now); !flows.empty(); flows.update(now)) {
    now = flows.next_finish();
    std::vector<std::uint32_t> ended;
    flows.end_due(ended);
    for (const std::uint32_t reader : ended) read_on(reader, now);
  }
  return finishes;
}

TEST(SharedFlows, TakingTheLastFlowsPlaceChangesNoFinish) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const std::vector<Time> quick = finishes_of_readers(seed, true);
    const std::vector<Time> plain = finishes_of_readers(seed, false);
    for (std::size_t reader = 0; reader < plain.size(); ++reader) {
      ASSERT_NEAR(to_seconds(quick[reader]), to_seconds(plain[reader]), 1e-8) << seed;
    }
  }
}

}  // namespace
}  // namespace astra
