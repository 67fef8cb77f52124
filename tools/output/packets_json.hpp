#pragma once

#include "tools/output/packets.hpp"
#include "tools/report/report.hpp"

namespace astra {

/// Adds `packets` to a command's JSON if there are counters, and else `packet_caveat` if there is
/// one.
void add_packets_json(Json& body, const NetworkCounters* counters, ClassMeaning meaning,
                      const std::string& caveat);

}  // namespace astra
