#pragma once

#include "search/bandwidth/solver/convex_form.hpp"

namespace astra::search::bandwidth {

/// Any such numbers prove some bound, and those of an optimum prove its value.
struct Certificate {
  std::vector<std::vector<double>> weights;  ///< By maximum and piece; only their ratios count.
  std::vector<double> multipliers;           ///< By row of the form.
};

/// A value that no point of the form is below; 0 if the certificate is not valid. It trusts no
/// solver.
[[nodiscard]] double proven_bound(const ConvexForm& form, const Certificate& certificate);

}  // namespace astra::search::bandwidth
