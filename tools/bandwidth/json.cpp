#include "tools/bandwidth/output.hpp"
#include "tools/report/report.hpp"

namespace astra::bandwidth {
namespace {

Json design_json(const Design& design) {
  return {{"bandwidths_GBps", design.split},
          {"formula_time_ns", design.formula_ns},
          {"simulated_time_ns", or_null(design.simulated_ns)},
          {"cost_dollars", or_null(design.dollars)},
          {"meets_constraints", design.allowed}};
}

Json result_json(const Allocation& allocation) {
  const Design& best = allocation.best();
  const auto budget_in = [&](Quantity::Unit unit) {
    return allocation.budget && allocation.budget->unit == unit ? Json(allocation.budget->value)
                                                                : Json();
  };
  return {{"budget_GBps", budget_in(Quantity::Unit::gigabytes_per_second)},
          {"budget_dollars", budget_in(Quantity::Unit::dollars)},
          {"bandwidths_GBps", best.split},
          {"time_ns", best.nanoseconds()},
          {"cost_dollars", or_null(best.dollars)},
          // The solver's gap is a share of the answer, and every command gives one of the bound.
          {"optimality_gap", allocation.gap / (1 - allocation.gap)},
          {"optimum_formula_time_ns", allocation.optimum.formula_ns},
          {"optimum_simulated_time_ns", or_null(allocation.optimum.simulated_ns)},
          {"equal_time_ns", allocation.equal.nanoseconds()},
          {"equal_cost_dollars", or_null(allocation.equal.dollars)},
          {"speedup_over_equal", best.speedup_over(allocation.equal)},
          {"perf_per_cost_gain", or_null(best.gain_over(allocation.equal))},
          {"simulations", allocation.simulations}};
}

}  // namespace

Json json_of(const Study& study, std::span<const Allocation> allocations) {
  const Allocation& last = allocations.back();
  const Split& split = last.best().split;
  Json json = result_json(last);
  json["objective"] = name_of(study.problem.objective, kObjectives);
  json["dimensions"] = study.problem.names;
  json["splits"] = {{"equal", design_json(last.equal)}, {"optimum", design_json(last.optimum)}};
  if (last.given) json["splits"]["given"] = design_json(*last.given);
  if (last.refined) json["splits"]["refined"] = design_json(*last.refined);

  const std::vector<double> values = study.problem.time.values(split);
  json["workloads"] = json_list(study.demands, [&](const Demand& demand) {
    return Json{{"name", demand.name},
                {"weight", demand.weight},
                {"formula_time_ns", demand.time.at(split, values)}};
  });
  json["phases"] = json_list(phase_limits(study, split), [](const PhaseLimit& phase) {
    const auto symbol = [](std::size_t index) { return "B" + std::to_string(index + 1); };
    return Json{{"workload", phase.workload},
                {"name", phase.name},
                {"formula_time_ns", phase.nanoseconds},
                {"traffic_bytes", phase.bytes},
                {"limited_by", json_list(phase.limited_by, symbol)}};
  });
  json["constraints"] = json_list(last.constraints, [&](const Constraint& constraint) {
    const Row& row = constraint.row;
    return Json{{"text", constraint.text},
                {"binds", row.binds(split)},
                {"slack", row.binds(split) ? 0 : row.limit - dot(row.factors, split)}};
  });
  json["curve"] = json_list(allocations, result_json);
  return json;
}

}  // namespace astra::bandwidth
