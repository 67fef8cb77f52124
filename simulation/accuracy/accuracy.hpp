#pragma once

#include <cstdint>
#include <string>

#include "astra_core/units.hpp"

// The prediction interval of a model's step. It comes from the built-in table of errors on measured
// runs, so nothing is simulated for it.

namespace astra::workloads {
struct Model;
struct Plan;
}  // namespace astra::workloads

namespace astra::simulation {

struct Job;
struct Settings;

struct TimeRange {
  Time low{};
  Time high{};
};

/// How well runs of a job's kind were predicted. A kind is dense or has experts, and is on one type
/// of NPU.
struct Accuracy {
  /// The measured runs of the job's kind; 0 if the job is outside what they cover.
  std::uint32_t runs = 0;
  std::uint32_t sources = 0;    ///< The publishers of those runs.
  std::string outside_because;  ///< Why the job is outside what they cover.
  std::string kind;             ///< "dense models on H100"
  bool calibrated = false;      ///< The runs are the user's own.
  double fit_error = 0;         ///< The mean absolute error of the fit on those runs.
  double left_out_error = 0;    ///< The same under leave-one-source-out cross-validation.
  double worst_left_out_error = 0;
  double spread = 0;  ///< The half-width of the interval of ln(time).

  /// Where nine in ten real runs should fall, if the step is predicted to take `step`.
  [[nodiscard]] TimeRange range(Time step) const;
};

/// The accuracy of a job's prediction. `plan` is resolved.
[[nodiscard]] Accuracy accuracy_of(const Settings& settings, const Job& job,
                                   const workloads::Model& model, const workloads::Plan& plan);

/// The least relative gap that tells two plans of one job apart. Closer pairs were measured in the
/// other order more than one time in ten. Errors that both plans have cancel, so it is below any
/// spread.
[[nodiscard]] double least_telling_gap();
[[nodiscard]] bool too_close_to_tell(Time first, Time second);

}  // namespace astra::simulation
