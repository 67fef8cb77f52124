#pragma once

#include <memory>

#include "backends/packet/plane/transport.hpp"

namespace astra::backends {

/// Ultra Ethernet's transport under NSCC, over switches that trim.
[[nodiscard]] std::unique_ptr<PacketTransport> make_nscc(DataPlane& plane);

}  // namespace astra::backends
