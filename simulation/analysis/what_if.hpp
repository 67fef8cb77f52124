#pragma once

#include <span>
#include <vector>

#include "simulation/lowering/lower.hpp"

namespace astra {

/// The first job's time with each dimension's bandwidth doubled, with no latency, with compute
/// twice as fast, and with a free network. The jobs keep their workloads and places. Fastest first.
[[nodiscard]] std::vector<WhatIf> what_ifs(const Settings& settings,
                                           std::span<const PlacedJob> jobs);

}  // namespace astra
