#pragma once

#include "backends/packet/transport_settings.hpp"
#include "simulation/settings/sections/sections.hpp"

namespace astra::simulation {

[[nodiscard]] const Section<backends::TransportSettings>& transport_section();

/// Adds the rows `transport.*`. They come before the cluster's, since a transport sets a default
/// routing.
void add_transport_keys(Section<Settings>& table);

/// Sets the settings' transport. RoCE brings ECMP in place of the default routing.
void use_transport(Settings& settings, backends::TransportSettings transport);

/// Warns of settings that the backend will not follow, and refuses those that it cannot.
void check_transport(Settings& settings);

}  // namespace astra::simulation
