#pragma once

#include "search/bandwidth/solver/convex_form.hpp"

namespace astra::search::bandwidth {

/// Throws an InputError unless the problem has an optimum. It names a smallest set of constraints
/// that conflict, or the limit that is missing.
void require_optimum(const ConvexForm& form);

}  // namespace astra::search::bandwidth
