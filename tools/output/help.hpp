#pragma once

#include <span>
#include <string>

#include "tools/command.hpp"

namespace astra {

[[nodiscard]] std::string program_help(std::span<const Command> commands);
[[nodiscard]] std::string command_help(const Command& command);
[[nodiscard]] std::string settings_help();

}  // namespace astra
