#include <cmath>

#include "tools/explain/parts.hpp"
#include "tools/output/hardware.hpp"
#include "tools/output/model_json.hpp"
#include "tools/parallelism/output.hpp"
#include "tools/report/report.hpp"

namespace astra::parallelism {
namespace {

Json figures_json(const Answer& answer, const Plan& plan, const TriedPlan& trial) {
  return {{"time_ns", to_nanoseconds(trial.time)},
          {"mfu", trial.throughput.mfu},
          {"tokens_per_second", trial.throughput.tokens_per_second},
          {"peak_memory_bytes", trial.peak_memory.count},
          {"required_memory_bytes", trial.required_memory.count},
          {"npus", plan.ranks()},
          {"idle_npus", answer.found.machine.npus - plan.ranks()}};
}

Json entry_json(const Answer& answer, const Plan& plan, const TriedPlan& trial) {
  Json json{{"tp", plan.tp},
            {"pp", plan.pp},
            {"dp", plan.dp},
            {"cp", plan.cp},
            {"ep", plan.ep},
            {"etp", plan.etp},
            {"vpp", plan.vpp},
            {"micro_batch", plan.micro_batch},
            {"recompute", name_of(plan.recompute, kRecomputations)},
            {"zero", index_of(plan.zero)},
            {"order", describe_order(plan.order)},
            {"layers_by_chunk", trial.layers}};
  json.update(figures_json(answer, plan, trial));
  json["search_bound_ns"] = to_nanoseconds(trial.lower_bound);
  json["run"] = run_estimate_json(trial.run);
  for (const auto& part : kRankParts) {
    json["breakdown"][std::string{part.key}] = to_nanoseconds(trial.breakdown.*part.time);
  }
  json["command"] = simulate_arguments(answer, plan);
  return json;
}

}  // namespace

Json answer_json(const Answer& answer) {
  const Found& found = answer.found;
  const auto& [plan, trial] = found.best.front();
  const Json plans = json_list(
      found.best, [&](const auto& entry) { return entry_json(answer, entry.first, entry.second); });
  Json body = figures_json(answer, plan, trial);
  body.update({{"global_batch", plan.global_batch},
               {"seq_len", plan.seq_len},
               {"plans_searched", found.plans},
               {"plans_simulated", found.search.tried.size()},
               {"lower_bound_ns", to_nanoseconds(found.search.lower_bound)},
               {"optimality_gap", found.search.gap()},
               {"finished", found.search.finished},
               {"work", std::round(1000 * found.search.work) / 1000},
               {"best", plans.front()},
               {"plans", plans},
               {"hardware", hardware_json(answer.cluster, trial.network_in_use)}});
  return body;
}

}  // namespace astra::parallelism
