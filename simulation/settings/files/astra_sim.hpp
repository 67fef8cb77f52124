#pragma once

#include <span>
#include <string>

#include "simulation/settings/section.hpp"
#include "simulation/settings/settings.hpp"

// ASTRA-sim's files keep ASTRA-sim's meaning, which these turn into ordinary settings.

namespace astra::simulation {

/// Also sets ASTRA-sim's conventions. The other files refine what it leaves.
void read_astra_sim_network(const std::string& path, Settings& settings, Reading& reading);
void read_logical_dims(const std::string& path, Settings& settings, Reading& reading);
/// ASTRA-sim 2's JSON or ASTRA-sim 1.0's text.
void read_astra_sim_system(const std::string& path, Settings& settings, Reading& reading);
void read_remote_memory(const std::string& path, Settings& settings, Reading& reading);

/// Refuses a near miss of a known key. Forks add keys of their own, so others get a warning.
void check_foreign_keys(const Value& map, std::span<const std::string_view> known,
                        Warnings& warnings);

}  // namespace astra::simulation
