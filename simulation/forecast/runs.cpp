#include "simulation/forecast/runs.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace astra::simulation::forecast {

std::vector<RunOutcome> play_runs(const RunModel& model, const RunBatch& batch,
                                  const OnProgress& progress) {
  std::vector<RunOutcome> runs(batch.runs);
  parallel_for(runs.size(), batch.threads, progress, "runs", [&](std::size_t number) {
    runs[number] = play_run(model, batch.seed, static_cast<std::uint32_t>(number),
                            number < batch.with_progress);
  });
  return runs;
}

std::uint32_t runs_for_a_mean(const RunModel& model, std::uint32_t most) {
  constexpr double kFailures = 50'000;
  const double each = model.failure_rate() * std::min(model.seconds, model.work);
  return static_cast<std::uint32_t>(
      std::clamp(std::ceil(kFailures / std::max(each, 1.0)), 1.0, 1.0 * most));
}

Percentiles percentiles_of(std::vector<double> values) {
  std::ranges::sort(values);
  const auto at = [&](double share) {
    const double place = share * static_cast<double>(values.size() - 1);
    const auto below = static_cast<std::size_t>(place);
    return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)],
                     place - std::floor(place));
  };
  // Summed from the least, equal values give a mean that is equal to them.
  const double excess =
      std::accumulate(values.begin(), values.end(), 0.0,
                      [&](double sum, double value) { return sum + (value - values.front()); });
  return {.mean = values.front() + (excess / static_cast<double>(values.size())),
          .p5 = at(0.05),
          .p50 = at(0.5),
          .p95 = at(0.95)};
}

}  // namespace astra::simulation::forecast
