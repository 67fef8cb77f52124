#pragma once

#include <optional>
#include <string>

#include "simulation/result.hpp"
#include "tools/report/report.hpp"

// The parts of a report that only a model's step has.

namespace astra::tools {

/// "15T", "16.78M".
[[nodiscard]] std::string format_tokens(double tokens);

/// What a search for a plan chooses: its degrees, and so on.
[[nodiscard]] Facts choice_facts(const workloads::Plan& plan);
/// All of a plan's facts: those choices, its batch, its precision and its stack.
[[nodiscard]] Facts plan_facts(const workloads::ResolvedPlan& resolved);
[[nodiscard]] Facts throughput_facts(const workloads::Throughput& rates);
[[nodiscard]] Facts run_facts(const workloads::RunEstimate& run);

/// Adds the model, its plan, its memory and the accuracy, with lines for the plan and the batch.
/// `step` is the step time, if it was simulated.
void add_plan(Report& report, const simulation::Job& job, const simulation::PlannedModel& planned,
              std::optional<Time> step = {});
/// Adds the throughput, the memory, and the length of the whole run. It must follow `add_plan`.
void add_model_figures(Report& report, const simulation::Job& job,
                       const simulation::ModelStep& step, const workloads::Npu& npu);
/// Adds the lines on what was assumed, and on how far to trust the result.
void add_caveats(Report& report, const simulation::PlannedModel& planned);

}  // namespace astra::tools
