#pragma once

#include <span>
#include <string>

#include "simulation/settings/section.hpp"
#include "simulation/settings/settings.hpp"

// Readers of ASTRA-sim's files. The files keep their ASTRA-sim meaning, which the readers turn into
// ordinary settings.

namespace astra::simulation {

/// Reads the network file and sets ASTRA-sim's conventions. The other readers refine what it
/// leaves.
void read_astra_sim_network(const std::string& path, Settings& settings, Reading& reading);
void read_logical_dims(const std::string& path, Settings& settings, Reading& reading);
/// Reads a system file: ASTRA-sim 2's JSON or ASTRA-sim 1.0's text.
void read_astra_sim_system(const std::string& path, Settings& settings, Reading& reading);
void read_remote_memory(const std::string& path, Settings& settings, Reading& reading);

/// Refuses a near miss of a known key. Other unknown keys get only a warning, since forks add their
/// own.
void check_foreign_keys(const Value& map, std::span<const std::string_view> known,
                        Warnings& warnings);

}  // namespace astra::simulation
