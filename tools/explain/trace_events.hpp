#pragma once

#include <string>

#include "simulation/result.hpp"

namespace astra::tools {

/// The timeline in the Trace Event format, for Perfetto. Needs `Details::timeline`.
[[nodiscard]] std::string trace_events(const simulation::Result& result);

}  // namespace astra::tools
