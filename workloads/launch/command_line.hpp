#pragma once

#include <span>
#include <string>
#include <string_view>

#include "astra_core/io/document.hpp"

// Python's long options, as a shell would pass them. Nothing is expanded or run.

namespace astra::workloads {

/// A map from each option, dashes and all, to its value: null, a scalar, or a list of several. An
/// option may be there twice. What stands before a Python script is torchrun's, and gives only
/// "--world-size". Quotes, comments and lines that end in a backslash are as in a shell.
[[nodiscard]] Value parse_command_line(std::string_view text, const std::string& source);

/// The `--workload` that stands for these arguments of Megatron's.
[[nodiscard]] std::string inline_launch(std::span<const std::string> arguments);

}  // namespace astra::workloads
