#pragma once

#include <optional>

#include "tools/explain/baseline.hpp"
#include "tools/html/html.hpp"

namespace astra {

struct ReportInput {
  const Settings& settings;
  const Result& result;  ///< With all of its details.
  const std::optional<BaselineChanges>& comparison;
};

/// A page that stays small however large the run.
[[nodiscard]] Page simulation_page(const ReportInput& input);

}  // namespace astra
