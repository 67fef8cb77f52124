#pragma once

#include <optional>

#include "astra_core/engine/fabric.hpp"

namespace astra::backends {

/// Resources that lie in the same footprints with the same weights always carry the same load, so
/// only the narrowest of them can hold a fluid back. Nor can one that has room for all that the
/// narrower links before or after it let through. Gives the fabric without these, and with the same
/// footprint ids; or nothing, if a copy would not save a quarter of the loads.
///
/// A phase of a collective on 100,000 NPUs often comes down to a few resources.
[[nodiscard]] std::optional<Fabric> essential_fabric(const Fabric& fabric);

}  // namespace astra::backends
