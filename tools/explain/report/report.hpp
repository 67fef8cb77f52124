#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tools/explain/baseline.hpp"

namespace astra {

struct ReportInput {
  const Settings& settings;
  const Result& result;  ///< With all of its details.
  const std::optional<BaselineChanges>& comparison;
  std::string_view command;
};

/// One HTML page that needs no other file, and stays small however large the run.
[[nodiscard]] std::string report_page(const ReportInput& input);

}  // namespace astra
