#pragma once

#include "tools/html/html.hpp"
#include "tools/output/packets.hpp"

namespace astra {

/// Flow times, queues over time, and who waited behind whom. Empty without packets.
[[nodiscard]] Html packets_view(const Settings& settings, const NetworkCounters* counters,
                                ClassMeaning meaning);

}  // namespace astra
