#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "astra_core/warnings.hpp"
#include "workloads/npu.hpp"
#include "workloads/transformer/model.hpp"
#include "workloads/transformer/plan.hpp"
#include "workloads/transformer/planning/memory.hpp"

namespace astra::workloads {

/// What a plan needs to know of a cluster.
struct Machine {
  Npu npu;
  std::uint32_t npus = 1;         ///< The NPUs that the job may use.
  std::uint32_t fast_domain = 1;  ///< NPUs that share the fastest network, such as NVLink.
};

/// A plan with every member settled, its memory, and what was assumed to settle it.
struct ResolvedPlan {
  Plan plan;            ///< Nothing in it is left open.
  bool chosen = false;  ///< A search chose the plan, since the request gave no degree.
  std::uint32_t idle_npus = 0;
  MemoryUse memory;
  bool fits = true;  ///< The plan fits in memory, or the NPU's memory is unknown.
  std::vector<std::string> assumptions;  ///< A sentence for each thing that was filled in.
};

/// The plan that was found for a request which gave no degree.
struct PlanChoice {
  Plan plan;
  std::string reason;  ///< It completes "the plan is this: ...".
};

/// Checks the model, settles what the request leaves open unless `choice` does, and refuses an
/// impossible plan with the nearest that work. A plan that does not fit gets a warning that says
/// what would help. `locate` tells the settled plan where its ranks lie.
[[nodiscard]] ResolvedPlan resolve_plan(const Model& model, const Plan& request,
                                        const Machine& machine, Warnings& warnings,
                                        const std::optional<PlanChoice>& choice = {},
                                        const std::function<void(Plan&)>& locate = {});

/// A resolved plan in one line: "TP 8 x PP 4 x DP 32, VPP 5, ZeRO 1, bf16".
[[nodiscard]] std::string describe_plan(const Plan& plan);

}  // namespace astra::workloads
