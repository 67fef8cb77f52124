#pragma once

#include "simulation/analysis/playback.hpp"

namespace astra {

/// All of the first job's explanation but its what-ifs, which need runs of their own.
[[nodiscard]] Explanation explain(const Playback& playback, const Result& result,
                                  const Details& details);

}  // namespace astra
