#pragma once

#include <cstdint>

#include "workloads/transformer/model.hpp"
#include "workloads/transformer/plan.hpp"

// What makes a plan possible.

namespace astra::workloads {

/// A model's batch suits a large cluster. On a small one, it would make a step of thousands of
/// micro-batches, which takes long to simulate and has much the same throughput.
constexpr std::uint32_t kMostSequencesAnNpu = 8;

/// The global batch of a request that gives none. It does not depend on the degrees, so that plans
/// for one cluster can be compared.
[[nodiscard]] std::uint32_t default_batch(const Model& model, std::uint32_t npus);

/// Fills in what a request leaves open: dp takes the NPUs that it can, the other degrees are 1,
/// and the default batch moves to the nearest that divides. The result may be impossible.
[[nodiscard]] Plan complete_plan(const Model& model, const Plan& request, std::uint32_t npus);

/// Whether a completed plan can run on that many NPUs, memory apart.
[[nodiscard]] bool is_possible(const Model& model, const Plan& plan, std::uint32_t npus);

/// Refuses a request whose completion is impossible, and names the nearest values that work.
void check_plan(const Model& model, const Plan& request, std::uint32_t npus);

}  // namespace astra::workloads
