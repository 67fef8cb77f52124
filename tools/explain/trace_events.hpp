#pragma once

#include <string>

#include "simulation/result.hpp"

namespace astra {

/// The timeline in the Trace Event format, for Perfetto. Needs `Details::timeline`.
[[nodiscard]] std::string trace_events(const Result& result);

}  // namespace astra
