#pragma once

#include "simulation/analysis/playback.hpp"

namespace astra::simulation {

/// A time that the first job cannot beat in any order of its operations, with these algorithms and
/// routes. It is the greatest of: the work in any one slot of any rank; the longest chain of
/// dependencies on `rank`; and the bytes of any link, over its bandwidth.
[[nodiscard]] Time lower_bound(const Playback& playback, Traffic& traffic,
                               backends::Backend backend, std::uint32_t rank);

}  // namespace astra::simulation
