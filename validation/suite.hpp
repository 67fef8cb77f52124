#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "astra_core/parallel.hpp"
#include "astra_core/warnings.hpp"
#include "validation/agreement.hpp"
#include "validation/comparison.hpp"
#include "validation/measurements.hpp"

namespace astra::validation {

/// What a suite reads and reports to while it runs.
struct SuiteRun {
  Measurements measurements;
  unsigned threads = 1;
  OnProgress progress = no_progress;
  Warnings warnings;
};

/// The result of fitting the shipped constants again: the source files that hold them, and errors.
struct Refit {
  struct File {
    std::string path;  ///< From the top of the source tree.
    std::string text;
  };
  std::vector<File> files;
  std::vector<Score> scores;
  std::string remark;  ///< Says how the cross-validated errors among the scores were obtained.
  std::string stale;   ///< After a check: why the shipped constants are not what the fit gives.
};

/// One kind of evidence that "astra validate" scores. A function that does not apply is null.
struct Suite {
  std::string_view name;
  /// Predicts the measurements, without reading a measured value. Empty if their tables are absent.
  std::vector<Comparison> (*compare)(SuiteRun&) = nullptr;
  /// Simulates the inputs for which other simulators' times were recorded.
  std::vector<Agreement> (*agree)(SuiteRun&) = nullptr;
  /// Fits the suite's constants again, and cross-validates them.
  Refit (*refit)(SuiteRun&) = nullptr;
  /// Fits them once, without cross-validation, to tell whether the shipped ones are stale.
  Refit (*check)(SuiteRun&) = nullptr;
};

[[nodiscard]] Suite tpu_suite();
[[nodiscard]] Suite collectives_suite();
[[nodiscard]] Suite runs_suite();
[[nodiscard]] Suite storage_suite();
[[nodiscard]] Suite peers_suite();

[[nodiscard]] std::vector<Suite> all_suites();

}  // namespace astra::validation
