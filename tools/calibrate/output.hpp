#pragma once

#include <optional>
#include <string>

#include "tools/html/html.hpp"
#include "tools/report/report.hpp"
#include "validation/calibration.hpp"

namespace astra::calibrate {

/// `written` is the path of the cluster file, if one was asked for.
[[nodiscard]] std::string summary(const Calibration& calibration,
                                  const std::optional<std::string>& written);
[[nodiscard]] Json json(const Calibration& calibration);
[[nodiscard]] Page page(const Calibration& calibration);

}  // namespace astra::calibrate
