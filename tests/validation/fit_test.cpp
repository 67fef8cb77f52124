#include "validation/fit.hpp"

#include <cmath>

#include <gtest/gtest.h>

#include "validation/comparison.hpp"

namespace astra {

using namespace validation;

namespace {

/// Against times of 5 us + size / (40 GB/s), of which the middle one is multiplied by `spike`.
Residuals line_residuals(double spike) {
  return [spike](std::span<const double> values) {
    std::vector<double> residuals;
    for (int power = 0; power <= 30; ++power) {
      const double size = std::exp2(power);
      const double measured = (5e-6 + (size / 40e9)) * (power == 15 ? spike : 1);
      residuals.push_back(std::log((values[0] + (size / values[1])) / measured));
    }
    return residuals;
  };
}

TEST(Fit, FindsTheConstantsBehindExactMeasurements) {
  const auto found =
      fit({{{.prior = 1e-6, .prior_weight = 0}, {.prior = 400e9, .prior_weight = 0}}},
          line_residuals(1));
  EXPECT_NEAR(found[0], 5e-6, 1e-10);
  EXPECT_NEAR(found[1], 40e9, 1e6);
}

TEST(Fit, IsHardlyMovedByASpike) {
  // Least squares would move the latency by about 100^(1/17), or 31%.
  const auto found = fit({{{.prior = 1e-6}, {.prior = 50e9}}}, line_residuals(100));
  EXPECT_NEAR(found[0], 5e-6, 0.01 * 5e-6);
}

TEST(Fit, KeepsToLimitsAndLeavesWhatNothingMeasuresAtItsDefault) {
  const auto found =
      fit({{{.prior = 1e-6}, {.prior = 10e9, .most = 30e9}, {.prior = 7}}}, line_residuals(1));
  EXPECT_NEAR(found[1], 30e9, 1);
  EXPECT_NEAR(found[2], 7, 1e-9);
}

TEST(Score, CountsEachCurveOnceHoweverLongItIs) {
  const std::vector<SampleSet> curves{
      {"long", {{.measured = 10, .predicted = 11}, {.measured = 10, .predicted = 7, .peer = 5}}},
      {"short", {{.measured = 2, .predicted = 3, .peer = 2}}}};
  const Score score = score_of("all", curves);
  EXPECT_NEAR(score.mean, (0.2 + 0.5) / 2, 1e-12);
  EXPECT_NEAR(score.worst, 0.5, 1e-12);
  EXPECT_EQ(score.peer, std::nullopt);
  EXPECT_EQ(score_of("short", curves[1].samples).peer, 0);
}

}  // namespace
}  // namespace astra
