#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "astra_core/preset.hpp"
#include "tools/report/report.hpp"

namespace astra::tools {

/// The sentence in the comment with which every preset's file begins.
[[nodiscard]] std::string_view description_of(const Preset& preset);

/// A list of the presets of every kind, or the file of the one that is named.
[[nodiscard]] Report presets_report(const std::optional<std::string>& name);

}  // namespace astra::tools
