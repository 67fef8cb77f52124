#pragma once

#include "search/bandwidth/solver/convex_form.hpp"

namespace astra::search::bandwidth {

/// A dual solution. Any such numbers prove some lower bound, and those of an optimum prove its
/// value.
struct Certificate {
  std::vector<std::vector<double>> weights;  ///< By maximum and piece; only their ratios count.
  std::vector<double> multipliers;           ///< By row of the form.
};

/// The lower bound that the certificate proves on the form's value, or 0 if it is not valid. The
/// proof does not rely on any solver.
[[nodiscard]] double proven_bound(const ConvexForm& form, const Certificate& certificate);

}  // namespace astra::search::bandwidth
