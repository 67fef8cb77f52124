#pragma once

#include <string>
#include <string_view>

#include "astra_core/io/document.hpp"

namespace astra::workloads {

/// Reads TOML as one flat map, whose keys are dotted: "training.seq_len".
[[nodiscard]] Value parse_toml(std::string_view text, const std::string& source);

/// The TOML with each dotted key of the map `changes` set to its value, or left out if that is
/// null. A value is in TOML's own syntax. Comments are lost.
[[nodiscard]] std::string change_toml(std::string_view text, const Value& changes);

}  // namespace astra::workloads
