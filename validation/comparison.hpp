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

struct Sample {
  std::string name;  ///< Of a run; empty for a point of a curve.
  Bytes size;        ///< Of a point of a curve.
  double measured = 0;
  double predicted = 0;
  std::optional<double> peer;  ///< What another simulator predicts.

  /// Of a prediction. Above zero if that is too high.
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

struct Score {
  std::string name;
  std::size_t count = 0;
  double mean = 0;
  double worst = 0;
  std::optional<double> peer;      ///< The other simulator's mean error.
  std::optional<double> limit;     ///< On `mean`.
  std::optional<double> left_out;  ///< The mean error when each is predicted from the others.
  /// The same for a source's larger runs, after a calibration on its smallest.
  std::optional<double> calibrated;

  [[nodiscard]] bool holds() const { return !limit || mean <= *limit; }
};

/// `peer` is set if every sample has one.
[[nodiscard]] Score score_of(std::string name, std::span<const Sample> samples);

/// The mean of the sets' mean errors, so that a long curve counts no more than a short one.
[[nodiscard]] Score score_of(std::string name, std::span<const SampleSet> sets);

struct Comparison {
  enum class Quantity : std::uint8_t { seconds, bytes, count, relative_time };

  std::string key;  ///< Of its list in the JSON: "collectives", "runs".
  std::string title;
  std::string remark;  ///< Whether it is a fit or a prediction, and what it can and cannot show.
  Quantity quantity = Quantity::seconds;
  bool curves = false;   ///< Its sets are curves over size, and not families of runs.
  bool repeats = false;  ///< Its samples are all in another comparison too, which shows them.
  std::string peer;      ///< The other simulator's name.
  std::vector<SampleSet> sets;
  std::vector<Score> totals;  ///< Over several sets, with their limits.

  /// The set of this name, which is added if there is none.
  [[nodiscard]] SampleSet& set_named(std::string_view name, std::string_view set_remark = {});
};

}  // namespace astra::validation
