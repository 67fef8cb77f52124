#pragma once

#include <memory>
#include <optional>
#include <string>

#include "tools/html/html.hpp"
#include "tools/report/report.hpp"
#include "validation/calibration.hpp"

namespace astra::tools::calibrate {

/// The result of `calibrate`. `written` is the path of the cluster file, if one was written.
/// The summary tells the user to take the fit only if it `is_recommended`.
[[nodiscard]] Report calibration_report(
    const std::shared_ptr<const validation::Calibration>& calibration,
    const std::optional<std::string>& written, bool is_recommended);

}  // namespace astra::tools::calibrate
