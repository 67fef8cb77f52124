#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "astra_core/parallel.hpp"
#include "astra_core/warnings.hpp"
#include "validation/comparison.hpp"
#include "validation/measurements.hpp"

namespace astra::validation {

struct SuiteRun {
  Measurements measurements;
  unsigned threads = 1;
  OnProgress progress = no_progress;
  Warnings warnings;
};

/// The shipped constants, fitted again.
struct Refit {
  struct File {
    std::string path;  ///< From the top of the source tree.
    std::string text;
  };
  std::vector<File> files;
  std::vector<Score> scores;
  std::string stale;  ///< Of a check: why the shipped constants are not what the fit gives.
};

/// One kind of measurement.
struct Suite {
  std::string_view name;
  /// Empty if the measurements lack its tables. It reads no measured value to predict.
  std::vector<Comparison> (*compare)(SuiteRun&) = nullptr;
  Refit (*refit)(SuiteRun&) = nullptr;  ///< Null if it has no constants.
  /// A quicker fit that leaves nothing out, and gives no files. Null if it has none.
  Refit (*check)(SuiteRun&) = nullptr;
};

[[nodiscard]] Suite tpu_suite();
[[nodiscard]] Suite collectives_suite();
[[nodiscard]] Suite runs_suite();
[[nodiscard]] Suite storage_suite();

[[nodiscard]] std::vector<Suite> all_suites();

}  // namespace astra::validation
