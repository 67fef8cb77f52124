#pragma once

#include <span>
#include <string>
#include <vector>

#include "simulation/settings/arguments.hpp"

// Checks on the files that a command is about to write, made before it does any work.

namespace astra::simulation {

/// The files behind the settings, and those that their jobs will read.
[[nodiscard]] std::vector<std::string> input_files(const Settings& settings);

/// Each output is a flag and its path. Refuses one that cannot be written, or that would replace
/// an input or another output.
void check_outputs(std::span<const Option> outputs, std::span<const std::string> inputs);
/// Checks all the outputs of a call.
void check_outputs(const Arguments& arguments, std::span<const std::string> inputs);

}  // namespace astra::simulation
