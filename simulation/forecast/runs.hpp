#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "astra_core/parallel.hpp"
#include "simulation/forecast/play_run.hpp"

// Many runs of one model, and their statistics.

namespace astra::simulation::forecast {

struct RunBatch {
  std::uint32_t runs = 1;
  std::uint64_t seed = 1;
  unsigned threads = 1;
  std::uint32_t with_progress = 0;  ///< The first so many runs keep their `progress`.
};

[[nodiscard]] std::vector<RunOutcome> play_runs(const RunModel& model, const RunBatch& batch,
                                                const OnProgress& progress = no_progress);

/// The number of runs, up to `most`, that have about 50,000 failures between them. The error of
/// their mean goodput is then about half a percent of the time that is lost.
[[nodiscard]] std::uint32_t runs_for_a_mean(const RunModel& model, std::uint32_t most);

struct Percentiles {
  double mean = 0;
  double p5 = 0;
  double p50 = 0;
  double p95 = 0;
};

/// The mean and percentiles of at least one value. Percentiles are interpolated.
[[nodiscard]] Percentiles percentiles_of(std::vector<double> values);

[[nodiscard]] Percentiles percentiles_of(std::span<const RunOutcome> runs, const auto& figure) {
  std::vector<double> values;
  values.reserve(runs.size());
  for (const RunOutcome& run : runs) values.push_back(std::invoke(figure, run));
  return percentiles_of(std::move(values));
}

}  // namespace astra::simulation::forecast
