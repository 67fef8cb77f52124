#pragma once

#include <memory>

#include "tools/output/packets.hpp"

namespace astra::tools {

/// Adds a drawing of the flow times and the queues, if any flow was played as packets.
void draw_packets(Report& report, const simulation::Settings& settings,
                  const std::shared_ptr<const backends::NetworkCounters>& counters);

}  // namespace astra::tools
