#pragma once

#include "astra_core/engine/fabric.hpp"
#include "simulation/settings/settings.hpp"

namespace astra::simulation {

/// Gives a fabric, before it has footprints, the cluster's ports and the transport, if the
/// settings' backend forwards packets. Refuses what that backend does not model.
void attach_ports(const Settings& settings, Fabric& fabric);

/// The share of a full packet that is payload. It is 1 on a backend that has no headers.
[[nodiscard]] double payload_share(const Settings& settings);

}  // namespace astra::simulation
