#pragma once

#include "workloads/transformer/planning/planner.hpp"

namespace astra {

/// The share of an NPU's memory that a chosen plan may fill. The rest is for the runtime, for
/// communication buffers and for fragmentation.
constexpr double kUsableMemory = 0.9;

/// Adds degrees, and if need be recomputation, to a request that has no degree: those of the most
/// promising plan that fits, or else of the one that needs least memory. Simulates nothing.
/// A plan whose step is too long to simulate is passed over, with a warning.
[[nodiscard]] Plan choose_degrees(const Model& model, const Plan& request, const Machine& machine,
                                  Warnings& warnings);

}  // namespace astra
