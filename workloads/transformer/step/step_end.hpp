#pragma once

#include <cstdint>

#include "workloads/transformer/step/stage_program.hpp"
#include "workloads/transformer/step/state_traffic.hpp"

namespace astra::workloads {

/// Writes what follows a stage's last pass: the gradient reductions that are left, the optimiser's
/// step, the gathering of the new weights, and a step's share of the exchange between sites.
void write_step_end(const StepParts& parts, std::uint32_t stage, StateTraffic& state,
                    StepWriter& out);

}  // namespace astra::workloads
