#include "validation/collectives/curve_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

namespace astra::validation::curves {
namespace {

/// A knob is moved by this factor to find the points that it affects. At its prior, another
/// limit may hide it.
constexpr double kWideProbe = 8;
/// Each curve weighs as much as this many points, whatever its length.
constexpr double kCurveWeight = 10;
/// Training spends its time in large collectives.
constexpr double kLargeWeight = 1.5;

std::vector<double> priors_of(std::span<const Knob> knobs) {
  std::vector<double> priors(knobs.size());
  std::ranges::transform(knobs, priors.begin(),
                         [](const Knob& knob) { return knob.parameter.prior; });
  return priors;
}

}  // namespace

Knob nccl_knob(std::size_t index, double prior) {
  using enum collectives::nccl::Constant::Unit;
  const collectives::nccl::Constant* constant = &collectives::nccl::kConstants[index];
  // A share is known to a few tenths, a factor to about two, and a delay or a rate only roughly.
  const double prior_weight = constant->unit == share ? 0.3 : constant->unit == factor ? 0.1 : 0.04;
  return {
      .key = fmt::format("collectives.nccl.{}", constant->name),
      .parameter = {.prior = prior,
                    .least = prior / 50,
                    .most = constant->unit == share ? 1 : prior * 50,
                    .prior_weight = prior_weight},
      .set =
          [index](simulation::Cluster& cluster, double value) {
            auto& tuning = cluster.collectives.nccl;
            collectives::nccl::Tuning changed = tuning ? *tuning : collectives::nccl::Tuning{};
            changed.values[index] = value;
            tuning = std::make_shared<const collectives::nccl::Tuning>(changed);
          },
      .format = [constant](
                    double value) { return collectives::nccl::format_constant(*constant, value); }};
}

/// Works out the residuals of a fit. It keeps those of the last step, so that a column of the
/// Jacobian, which moves one knob from there, simulates only the points that this knob affects.
class CurveFit::ResidualCache {
 public:
  ResidualCache(const CurveFit& owner, const Request& request) : owner_{owner}, request_{request} {
    for (const Curve& curve : owner.curves_) {
      firsts_.push_back(kept_.size());
      kept_.resize(kept_.size() + curve.measured.samples.size());
    }
  }

  std::vector<double> at(const std::vector<double>& values) {
    std::vector<std::size_t> changed;
    for (std::size_t knob = 0; knob < values_.size(); ++knob) {
      if (values[knob] != values_[knob]) changed.push_back(knob);
    }
    const bool is_column = changed.size() == 1;
    std::vector<double> residuals = kept_;
    parallel_for(firsts_.size(), request_.threads, [&](std::size_t curve) {
      if (curve == request_.omitted) return;
      Points points(owner_.curves_[curve].measured.samples.size());
      std::iota(points.begin(), points.end(), 0U);
      simulate(curve, is_column ? owner_.moved_[changed[0]][curve] : points, values, residuals);
    });
    if (!is_column) {
      values_ = values;
      kept_ = residuals;
    }
    return residuals;
  }

 private:
  void simulate(std::size_t index, const Points& points, std::span<const double> values,
                std::vector<double>& residuals) const {
    if (points.empty()) return;
    const Curve& curve = owner_.curves_[index];
    const std::vector<Sample>& samples = curve.measured.samples;
    std::vector<Bytes> sizes(points.size());
    std::ranges::transform(points, sizes.begin(), [&](auto point) { return samples[point].size; });
    const auto seconds = simulate_test(curve, owner_.settings_of(index, values), sizes);
    for (std::size_t place = 0; place < points.size(); ++place) {
      residuals[firsts_[index] + points[place]] =
          std::log(seconds[place] / samples[points[place]].measured);
    }
  }

  const CurveFit& owner_;
  const Request& request_;
  std::vector<std::size_t> firsts_;  ///< Where each curve's residuals begin.
  std::vector<double> values_;
  std::vector<double> kept_;
};

CurveFit::CurveFit(std::span<const Curve> curves, std::vector<Knob> knobs, unsigned threads,
                   const OnProgress& progress)
    : curves_{curves},
      knobs_{std::move(knobs)},
      moved_(knobs_.size(), std::vector<Points>(curves.size())) {
  const std::vector<double> priors = priors_of(knobs_);
  std::vector<SampleSet> plain(curves.size());
  parallel_for(curves.size(), threads, [&](std::size_t curve) {
    plain[curve] = predict(curves[curve], settings_of(curve, priors));
  });
  parallel_for(knobs_.size(), threads, progress, "constants tried", [&](std::size_t index) {
    const Knob& knob = knobs_[index];
    for (std::size_t curve = 0; curve < curves.size(); ++curve) {
      if (!knob.curves.empty() && !knob.curves[curve]) continue;
      const auto probed = [&](double factor) {
        std::vector<double> values = priors;
        values[index] = std::min(values[index] * factor, knob.parameter.most);
        return predict(curves[curve], settings_of(curve, values)).samples;
      };
      const std::vector<Sample> below = probed(1 / kWideProbe);
      const std::vector<Sample> above = probed(kWideProbe);
      for (std::uint32_t point = 0; point < below.size(); ++point) {
        const double time = plain[curve].samples[point].predicted;
        if (below[point].predicted != time || above[point].predicted != time) {
          moved_[index][curve].push_back(point);
        }
      }
    }
  });
}

std::vector<double> CurveFit::fit(const Request& request) const {
  std::vector<double> values = priors_of(knobs_);
  std::vector<std::size_t> free;
  std::vector<FitParameter> parameters;
  FitOptions options{.most_rounds = request.most_rounds};
  for (std::size_t knob = 0; knob < knobs_.size(); ++knob) {
    bool moves = false;
    for (std::size_t curve = 0; curve < curves_.size(); ++curve) {
      moves = moves || (curve != request.omitted && !moved_[knob][curve].empty());
    }
    if (!moves || (!request.held.empty() && request.held[knob])) continue;
    free.push_back(knob);
    parameters.push_back(knobs_[knob].parameter);
    if (!request.start.empty()) options.start.push_back(request.start[knob]);
  }
  if (free.empty()) return values;
  for (const Curve& curve : curves_) {
    const double weight = kCurveWeight / size32(curve.measured.samples);
    for (const Sample& sample : curve.measured.samples) {
      options.weights.push_back(sample.size >= 64_MiB ? kLargeWeight * weight : weight);
    }
  }

  const auto place = [&](std::span<const double> fitted) {
    for (std::size_t index = 0; index < free.size(); ++index) values[free[index]] = fitted[index];
    return values;
  };
  ResidualCache cache{*this, request};
  const std::size_t most_trials = static_cast<std::size_t>(request.most_rounds) * (free.size() + 1);
  std::size_t trials = 0;
  return place(validation::fit(
      parameters,
      [&](std::span<const double> fitted) {
        request.progress("trials of the fit", std::min(++trials, most_trials), most_trials);
        return cache.at(place(fitted));
      },
      options));
}

simulation::Settings CurveFit::settings_of(std::size_t curve,
                                           std::span<const double> values) const {
  simulation::Settings settings = curves_[curve].settings;
  for (std::size_t index = 0; index < knobs_.size(); ++index) {
    const Knob& knob = knobs_[index];
    if (knob.curves.empty() || knob.curves[curve]) knob.set(settings.cluster, values[index]);
  }
  return settings;
}

}  // namespace astra::validation::curves
