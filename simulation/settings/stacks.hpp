#pragma once

#include "simulation/settings/section.hpp"
#include "workloads/transformer/plan.hpp"

// A training stack is read as the `Plan` that a job starts from, with the software's fitted
// constants and its defaults.

namespace astra::simulation {

constexpr std::string_view kDefaultStack = "megatron-bridge-26.02";

[[nodiscard]] const workloads::Plan& default_stack();

/// Reads a stack from a preset's name, a file's path, or a map in the form of such a file.
[[nodiscard]] workloads::Plan read_stack(const Value& value, Reading& reading);

/// Whether the stack has the name of a preset, and that preset's constants.
[[nodiscard]] bool is_preset_stack(const workloads::Stack& stack);

}  // namespace astra::simulation
