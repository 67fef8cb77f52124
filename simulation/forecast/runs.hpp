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
  std::uint32_t with_progress = 0;  ///< So many of the first keep theirs.
};

[[nodiscard]] std::vector<RunOutcome> play_runs(const RunModel& model, const RunBatch& batch,
                                                const OnProgress& progress = no_progress);

/// So many runs, up to `most`, that they have about 50,000 failures between them. Their mean
/// goodput is then within about half a percent of all that is lost.
[[nodiscard]] std::uint32_t runs_for_a_mean(const RunModel& model, std::uint32_t most);

struct Percentiles {
  double mean = 0;
  double p5 = 0;
  double p50 = 0;
  double p95 = 0;
};

/// Between two values, a percentile is interpolated. There is at least one value.
[[nodiscard]] Percentiles percentiles_of(std::vector<double> values);

[[nodiscard]] Percentiles percentiles_of(std::span<const RunOutcome> runs, const auto& figure) {
  std::vector<double> values;
  values.reserve(runs.size());
  for (const RunOutcome& run : runs) values.push_back(std::invoke(figure, run));
  return percentiles_of(std::move(values));
}

}  // namespace astra::simulation::forecast
