#pragma once

#include <memory>

#include "backends/packet/plane/transport.hpp"

namespace astra::backends {

/// RoCE over switches with priority flow control, with DCQCN or without congestion control.
[[nodiscard]] std::unique_ptr<PacketTransport> make_roce(DataPlane& plane);

}  // namespace astra::backends
