#include "search/overlay/assess/training.hpp"

#include <cmath>
#include <numeric>

#include "search/overlay/algebra.hpp"

namespace astra::search::overlay {
namespace {

// Standard deviations. That of a feature is 1, and the true models lie around (1, 1, ...).
constexpr double kCentreSpread = 0.5;
constexpr double kModelSpread = 0.5;
constexpr double kLabelNoise = 0.1;

constexpr double kFirstStepSize = 0.1;
constexpr int kBatch = 4;
constexpr double kMostRounds = 3000;
constexpr double kMostSteps = 1e6;  ///< Over all silos.

double dot(const auto& first, const auto& second) {
  return std::inner_product(first.begin(), first.end(), second.begin(), 0.0);
}

void add_times(auto& sum, double factor, const auto& point) {
  for (std::size_t at = 0; at < sum.size(); ++at) sum[at] += factor * point[at];
}

}  // namespace

TrainingProblem::TrainingProblem(Silo silos, std::uint64_t seed) : silos_{silos}, seed_{seed} {
  Random random{seed, index_of(Stream::data)};
  const auto around = [&](Point point, double spread) {
    for (double& value : point) value += spread * random.normal();
    return point;
  };
  Point common;
  common.fill(1);
  samples_.reserve(std::size_t{silos} * kSamples);
  for (Silo silo = 0; silo < silos; ++silo) {
    const Point centre = around({}, kCentreSpread);
    const Point truth = around(common, kModelSpread);
    for (std::uint32_t sample = 0; sample < kSamples; ++sample) {
      const Point features = around(centre, 1);
      samples_.push_back({features, dot(features, truth) + (kLabelNoise * random.normal())});
    }
  }

  const double share = 1.0 / size32(samples_);
  Point correlations{};
  for (const auto& [features, label] : samples_) {
    add_times(correlations, share * label, features);
    for (std::size_t row = 0; row < kFeatures; ++row) {
      add_times(moments_[row], share * features[row], features);
    }
  }
  Matrix moments{kFeatures};
  for (std::uint32_t row = 0; row < kFeatures; ++row)
    std::ranges::copy(moments_[row], moments[row]);
  const Spectrum spectrum = symmetric_spectrum(moments);
  for (std::uint32_t mode = 0; mode < kFeatures; ++mode) {
    const std::span vector{spectrum.vectors[mode], kFeatures};
    add_times(optimum_, dot(vector, correlations) / spectrum.values[mode], vector);
  }
}

void TrainingProblem::step(std::vector<Point>& models, double size, Random& random) const {
  for (Silo silo = 0; silo < silos_; ++silo) {
    const Point model = models[silo];
    for (int drawn = 0; drawn < kBatch; ++drawn) {
      const auto& [features, label] = samples_[(silo * kSamples) + random.below(kSamples)];
      add_times(models[silo], size / kBatch * (label - dot(features, model)), features);
    }
  }
}

// The loss is quadratic, so this needs no pass over the samples.
double TrainingProblem::excess_loss(const std::vector<Point>& models) const {
  double sum = 0;
  for (Point error : models) {
    add_times(error, -1, optimum_);
    for (std::size_t row = 0; row < kFeatures; ++row) sum += error[row] * dot(moments_[row], error);
  }
  return sum / silos_;
}

TrainingCurve TrainingProblem::train(const Scheme& scheme, std::span<const MixingWeight> weights,
                                     std::uint32_t local_steps, double target) const {
  // Every design sees the same batches.
  Random batches{seed_, index_of(Stream::batches)};
  Random draws{seed_, index_of(Stream::matchings)};
  std::vector<Point> models(silos_);
  std::vector<Point> mixed(silos_);
  const auto mix = [&] {
    if (const auto* matcha = std::get_if<Matcha>(&scheme)) {
      mixed = models;
      for (const auto [src, dst] : matcha->draw(draws)) {
        add_times(mixed[dst], matcha->pair_weight, models[src]);
        add_times(mixed[dst], -matcha->pair_weight, models[dst]);
      }
    } else if (std::holds_alternative<Star>(scheme)) {
      Point mean{};
      for (const Point& model : models) add_times(mean, 1.0 / silos_, model);
      std::ranges::fill(mixed, mean);
    } else {
      std::ranges::fill(mixed, Point{});
      for (const auto& [arc, weight] : weights) add_times(mixed[arc.dst], weight, models[arc.src]);
    }
    models.swap(mixed);
  };

  const double at_start = excess_loss(models);
  const std::uint32_t round_steps = std::min(local_steps, kMostTrainedSteps);
  const double most_rounds = std::min(kMostSteps / silos_ / round_steps, kMostRounds);
  TrainingCurve curve{.losses = {1}};
  double steps = 0;
  for (std::uint32_t round = 1; round <= most_rounds && curve.losses.back() > target / 2; ++round) {
    for (std::uint32_t local = 0; local < round_steps; ++local) {
      step(models, kFirstStepSize / std::sqrt(++steps), batches);
    }
    mix();
    curve.losses.push_back(excess_loss(models) / at_start);
    if (!curve.rounds_to_target && curve.losses.back() <= target) curve.rounds_to_target = round;
  }
  return curve;
}

}  // namespace astra::search::overlay
