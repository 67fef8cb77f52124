#pragma once

#include "simulation/explanation.hpp"
#include "tools/html/charts.hpp"

namespace astra::tools {

/// The NPU that a link's end names, or `kNone` for a switch.
[[nodiscard]] std::uint32_t npu_named(std::string_view end, std::span<const topologies::Axis> axes);

/// The links that carried something, coloured by their share of `run` in use. Empty if the
/// network is too large for a drawing to be read.
[[nodiscard]] Html network_drawing(const simulation::Explanation& explanation, Time run,
                                   HeatScale scale);

}  // namespace astra::tools
