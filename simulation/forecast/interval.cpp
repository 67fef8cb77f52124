#include "simulation/forecast/interval.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <boost/math/tools/minima.hpp>

namespace astra::simulation::forecast {
namespace {

double loaded_step(const RunModel& model) { return model.step * model.loading_slowness; }

/// The part of the goodput that depends on the interval. A stretch without a failure that is
/// exponentially long holds 1 / expm1(rate x cycle) whole cycles.
double kept_per_stretch(const RunModel& model, double interval) {
  return interval / std::expm1(model.failure_rate() * (interval + model.checkpoint.stall));
}

}  // namespace

double steady_goodput(const RunModel& model, double interval) {
  const double rate = model.failure_rate();
  if (rate == 0) return 1 / (1 + (model.checkpoint.stall / interval));
  double swaps = 0;
  for (const auto& [name, kind] : kFailureKinds) {
    if (takes_server(kind)) swaps += model.failures_per_second[index_of(kind)] / rate;
  }
  // A stretch keeps nothing until the restart is over, and the first checkpoint's lag too.
  const double barren = model.detection + (swaps * model.swap) + model.launch +
                        model.checkpoint.read + model.checkpoint.lag;
  return rate * std::exp(-rate * barren) * kept_per_stretch(model, interval);
}

double shortest_interval(const RunModel& model) {
  const double step = loaded_step(model);
  return std::max(std::ceil(model.checkpoint.lag / step), 1.0) * step;
}

double best_interval(const RunModel& model) {
  const double rate = model.failure_rate();
  if (rate == 0) return kNever;
  // The best interval is never above the mean time between failures. Up to there, the cost has one
  // minimum.
  const double stall = rate * model.checkpoint.stall;
  const auto cost = [&](double interval) {
    return interval + std::log(-std::expm1(-interval - stall) / interval);
  };
  const double best =
      boost::math::tools::brent_find_minima(cost, 0x1p-40, 1.0, std::numeric_limits<double>::digits)
          .first /
      rate;
  const double step = loaded_step(model);
  const double below = std::max(std::floor(best / step) * step, shortest_interval(model));
  return kept_per_stretch(model, below + step) > kept_per_stretch(model, below) ? below + step
                                                                                : below;
}

}  // namespace astra::simulation::forecast
