#pragma once

#include <span>
#include <vector>

#include "astra_core/parallel.hpp"
#include "simulation/lowering/lower.hpp"

namespace astra::simulation {

/// The first job's time with each dimension's bandwidth doubled, with no latency, with compute
/// twice as fast, with no wait for the host if there is any, and with a free network. The jobs keep
/// their workloads and places, and their collectives run as in the `base` run unless choosing anew
/// is faster. Fastest first. A change under which the ranks fall out of order is omitted, with a
/// warning.
[[nodiscard]] std::vector<WhatIf> what_ifs(const Settings& settings,
                                           std::span<const PlacedJob> jobs,
                                           const PlannedModel* model, const Result& base,
                                           const OnProgress& progress, Warnings& warnings);

}  // namespace astra::simulation
