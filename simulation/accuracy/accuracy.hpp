#pragma once

#include <cstdint>
#include <string>

#include "astra_core/units.hpp"

// How far to trust a model's step. It comes from the errors on measured runs, which are built in,
// so nothing is simulated to say it.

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

/// A kind of run is dense or has experts, and is on one type of NPU.
struct Accuracy {
  std::uint32_t runs = 0;       ///< Measured ones of its kind; 0 if they do not speak for it.
  std::uint32_t sources = 0;    ///< Who measured them.
  std::string outside_because;  ///< Why they do not.
  std::string kind;             ///< "dense models on H100"
  bool calibrated = false;      ///< The runs are the user's own.
  double fit_error = 0;         ///< This and the next are means of absolute errors.
  double left_out_error = 0;    ///< With each run's whole source left out of the fit.
  double worst_left_out_error = 0;
  double spread = 0;  ///< Of the logarithm of the time, either way.

  /// Where nine in ten real runs should fall, if the step is predicted to take `step`.
  [[nodiscard]] TimeRange range(Time step) const;
};

/// `plan` is resolved.
[[nodiscard]] Accuracy accuracy_of(const Settings& settings, const Job& job,
                                   const workloads::Model& model, const workloads::Plan& plan);

/// Two plans of one job whose predicted times differ by less than this share came out in the other
/// order more than one time in ten. Errors that both plans have cancel, so it is below any spread.
[[nodiscard]] double least_telling_gap();
[[nodiscard]] bool too_close_to_tell(Time first, Time second);

}  // namespace astra::simulation
