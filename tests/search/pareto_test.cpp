#include "search/pareto.hpp"

#include <gmock/gmock.h>

namespace astra {

using namespace search;

namespace {

TEST(ParetoFront, KeepsWhatNothingCheaperMatches) {
  const std::vector<Tradeoff> designs{{3, 5}, {1, 9}, {3, 4}, {4, 4}, {1, 9}, {2, 10}, {9, 1}};
  EXPECT_THAT(pareto_front(designs), ::testing::ElementsAre(1, 2, 6));
}

}  // namespace
}  // namespace astra
