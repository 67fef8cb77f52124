#pragma once

#include <span>
#include <string>

#include "simulation/settings/settings.hpp"
#include "tools/command.hpp"

// Flow completion times, in the form of ASTRA-sim's and SimAI's ns-3 backends.

namespace astra {

constexpr CommandFlag kFctFlag{
    "fct-output", "FILE", "Writes each flow's completion time, as ns-3's FCT_OUTPUT_FILE has it",
    CommandFlag::Role::output};

/// Has the packet backend keep its flows, if the flag or an ns-3 configuration asks for the file.
/// Refuses a path that cannot be written, or that is one of the inputs or other outputs.
void prepare_flow_file(const Arguments& arguments, Settings& settings);

/// Does nothing unless it was asked for.
void write_flow_file(const Settings& settings, const NetworkCounters* counters);

}  // namespace astra
