#pragma once

#include <string>

#include "simulation/settings/sections/sections.hpp"

namespace astra::simulation {

/// Takes the transport from a configuration of ASTRA-sim's or SimAI's ns-3 backend, and chooses the
/// packet backend. Refuses any other file.
void read_ns3_transport(const std::string& path, Settings& settings, Reading& reading);

/// Takes the transport from a network file, if that is such a configuration.
void read_transport_of_network(const std::string& path, Settings& settings, Reading& reading);

}  // namespace astra::simulation
