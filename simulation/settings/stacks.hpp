#pragma once

#include "simulation/settings/section.hpp"
#include "workloads/transformer/plan.hpp"

// A stack of training software is the plan to start from: its constants, and its defaults.

namespace astra::simulation {

constexpr std::string_view kDefaultStack = "megatron-bridge-26.02";

[[nodiscard]] const workloads::Plan& default_stack();

/// From a preset's name, a file's path, or a map in the form of such a file.
[[nodiscard]] workloads::Plan read_stack(const Value& value, Reading& reading);

/// Whether it has the name of a preset, and that preset's constants.
[[nodiscard]] bool is_preset_stack(const workloads::Stack& stack);

}  // namespace astra::simulation
