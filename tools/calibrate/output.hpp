#pragma once

#include <optional>
#include <string>

#include "astra_core/warnings.hpp"
#include "validation/calibration.hpp"

namespace astra::calibrate {

/// `written` is the path of the cluster file, if one was asked for.
[[nodiscard]] std::string summary(const Calibration& calibration,
                                  const std::optional<std::string>& written);
[[nodiscard]] std::string json(const Calibration& calibration, const Warnings& warnings);
[[nodiscard]] std::string report(const Calibration& calibration);

}  // namespace astra::calibrate
