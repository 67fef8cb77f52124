#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "astra_core/units.hpp"

// Predictions beside measurements. An error is |predicted / measured - 1|.

namespace astra::validation {

/// One measured value with astra's prediction of it.
struct Sample {
  std::string name;  ///< The run's name; empty for a point of a curve.
  Bytes size;        ///< The collective's size, for a point of a curve.
  double measured = 0;
  double predicted = 0;
  std::optional<double> peer;  ///< What another simulator predicts.

  /// The error of the prediction `value`, which is above zero if that is too high.
  [[nodiscard]] double signed_error(double value) const { return (value / measured) - 1; }
};

/// One curve, or the runs of one family.
struct SampleSet {
  std::string name;
  std::vector<Sample> samples;
  std::string remark;  ///< A word or two, such as "noisy".

  [[nodiscard]] std::string title() const {
    return remark.empty() ? name : name + " (" + remark + ')';
  }
};

/// The mean and the worst of some errors.
struct Score {
  std::string name;
  std::size_t count = 0;
  double mean = 0;
  double worst = 0;
  std::optional<double> peer;   ///< The other simulator's mean error.
  std::optional<double> limit;  ///< The highest `mean` that passes.
  /// The mean error when each curve or source is predicted from a fit to the others.
  std::optional<double> leave_one_out;
  /// The mean error on a source's larger runs, after such a fit is calibrated on its smallest.
  std::optional<double> calibrated;

  [[nodiscard]] bool holds() const { return !limit || mean <= *limit; }
};

/// The score of these samples. It has the peer's error if every sample has the peer's prediction.
[[nodiscard]] Score score_of(std::string name, std::span<const Sample> samples);

/// The mean of the sets' mean errors, so that a long curve counts no more than a short one.
[[nodiscard]] Score score_of(std::string name, std::span<const SampleSet> sets);

/// The measurements of one kind, such as NCCL curves, with their predictions and their limits.
struct Comparison {
  enum class Quantity : std::uint8_t { seconds, bytes, count, relative_time };

  std::string key;  ///< Names its list in the JSON: "collectives", "runs".
  std::string title;
  std::string remark;  ///< Whether it is a fit or a prediction, and what it can and cannot show.
  Quantity quantity = Quantity::seconds;
  bool curves = false;   ///< Its sets are curves over size, and not families of runs.
  bool repeats = false;  ///< Its samples are all in another comparison too, which shows them.
  std::string peer;      ///< The other simulator's name.
  std::vector<SampleSet> sets;
  std::vector<Score> totals;  ///< Scores over several sets, with their limits.

  /// The set of this name, which is added if there is none.
  [[nodiscard]] SampleSet& set_named(std::string_view name, std::string_view set_remark = {});
};

}  // namespace astra::validation
