#include "astra_core/parallel.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include <gmock/gmock.h>

#include "astra_core/random.hpp"

namespace astra {
namespace {

TEST(ParallelFor, CallsEachIndexOnce) {
  for (const unsigned threads : {0, 1, 7}) {
    std::vector<int> calls(1000);
    parallel_for(calls.size(), threads, [&](std::size_t index) { ++calls[index]; });
    EXPECT_THAT(calls, ::testing::Each(1));
  }
}

TEST(ParallelFor, ThrowsTheFailureThatOneThreadWouldHaveMet) {
  const auto fail_from_40 = [](std::size_t index) {
    if (index >= 40) throw std::runtime_error{std::to_string(index)};
  };
  EXPECT_THAT([&] { parallel_for(1000, 7, fail_from_40); },
              ::testing::ThrowsMessage<std::runtime_error>(::testing::StrEq("40")));
}

TEST(Random, DrawsWithTheMomentsOfItsDistributions) {
  constexpr int kDraws = 40'000;
  Random random{1};
  double dice = 0;
  double squares = 0;
  for (int draw = 0; draw < kDraws; ++draw) {
    dice += random.below(6);
    squares += std::pow(random.normal(), 2);
  }
  // Four standard errors.
  EXPECT_NEAR(dice / kDraws, 2.5, 0.035);
  EXPECT_NEAR(squares / kDraws, 1, 0.03);
}

}  // namespace
}  // namespace astra
