#pragma once

#include <array>
#include <optional>
#include <vector>

#include "search/overlay/assess/mixing.hpp"

// The proxy problem: a small convex problem that is trained in place of a real model, to count the
// rounds that a design needs.

namespace astra::search::overlay {

/// The most local steps of a round that the proxy problem takes. A real model is far from its
/// optimum after hundreds, but here each silo would reach its own, and only an exact average would
/// ever reach a target.
constexpr std::uint32_t kMostTrainedSteps = 8;

/// How the proxy problem converges on one design.
struct TrainingCurve {
  /// After each round, from round 0: how far the loss is above its least, as a share of that at
  /// the start. The loss is over all silos' data, and averaged over the silos' models.
  std::vector<double> losses;
  std::optional<std::uint32_t> rounds_to_target;
};

/// Least squares, in which each silo's samples have their own centre and their own true model.
class TrainingProblem {
 public:
  TrainingProblem(Silo silos, std::uint64_t seed);

  /// Trains by DPASGD: in each round every silo takes its local steps, and then mixes its model
  /// with its senders'. `weights` are the scheme's, if it is an overlay. Training stops a little
  /// below the target, or at a limit on work.
  [[nodiscard]] TrainingCurve train(const Scheme& scheme, std::span<const MixingWeight> weights,
                                    std::uint32_t local_steps, double target) const;

 private:
  static constexpr std::size_t kFeatures = 8;
  static constexpr std::uint32_t kSamples = 32;  ///< The samples of each silo.
  using Point = std::array<double, kFeatures>;
  struct Sample {
    Point features;
    double label;
  };

  void step(std::vector<Point>& models, double size, Random& random) const;
  [[nodiscard]] double excess_loss(const std::vector<Point>& models) const;

  Silo silos_;
  std::uint64_t seed_;
  std::vector<Sample> samples_;             ///< Silo by silo.
  std::array<Point, kFeatures> moments_{};  ///< The mean product of each two features.
  Point optimum_{};
};

}  // namespace astra::search::overlay
