#pragma once

#include <span>
#include <string>

#include "simulation/settings/settings.hpp"
#include "tools/command.hpp"

// Flow completion times, in the form of ASTRA-sim's and SimAI's ns-3 backends.

namespace astra::tools {

/// --fct-output, which names the file.
[[nodiscard]] SettingKey flow_file_flag();

/// Makes the packet backend keep its flows, if --fct-output gives a `path` or an ns-3 configuration
/// asks for the file. Refuses a path that cannot be written, or that is one of the inputs or other
/// outputs.
void prepare_flow_file(const std::optional<std::string>& path,
                       const simulation::Arguments& arguments, simulation::Settings& settings);

/// Writes the file, if `prepare_flow_file` found that one is wanted.
void write_flow_file(const simulation::Settings& settings,
                     const backends::NetworkCounters* counters);

}  // namespace astra::tools
