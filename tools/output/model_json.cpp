#include "tools/output/model_json.hpp"

#include "tools/report/report.hpp"

namespace astra {
namespace {

Json stage_memory_json(const StageMemory& stage) {
  return {{"weights_bytes", stage.weights.count},
          {"gradients_bytes", stage.gradients.count},
          {"optimizer_bytes", stage.optimizer.count},
          {"activations_bytes", stage.activations.count},
          {"workspace_bytes", stage.workspace.count}};
}

Json accuracy_json(const Accuracy& accuracy) {
  if (accuracy.runs == 0) return {{"validated", false}, {"reason", accuracy.outside_because}};
  return {{"validated", true},
          {"kind", accuracy.kind},
          {"runs", accuracy.runs},
          {"mean_error", accuracy.fit_error},
          {"left_out_error", accuracy.left_out_error},
          {"worst_left_out_error", accuracy.worst_left_out_error}};
}

Json planned_model_json(const PlannedModel& planned) {
  const auto& [model, resolved, accuracy] = planned;
  return {{"peak_memory_bytes", resolved.memory.peak().count},
          {"required_memory_bytes", resolved.memory.required.count},
          {"fits_in_memory", resolved.fits},
          {"model",
           {{"name", model.name},
            {"parameters", total_parameters(model)},
            {"active_parameters", active_parameters(model)},
            {"flops_per_token", flops_per_token(model, resolved.plan.seq_len)}}},
          {"plan", plan_json(resolved)},
          {"memory_by_stage", json_list(resolved.memory.stages, stage_memory_json)},
          {"assumptions", resolved.assumptions},
          {"accuracy", accuracy_json(accuracy)}};
}

}  // namespace

Json plan_json(const ResolvedPlan& resolved) {
  const Plan& plan = resolved.plan;
  return {{"chosen", resolved.chosen},
          {"tp", plan.tp},
          {"pp", plan.pp},
          {"dp", plan.dp},
          {"cp", plan.cp},
          {"ep", plan.ep},
          {"etp", plan.etp},
          {"vpp", plan.vpp},
          {"global_batch", plan.global_batch},
          {"micro_batch", plan.micro_batch},
          {"micro_batches", plan.micro_batches()},
          {"seq_len", plan.seq_len},
          {"zero", index_of(plan.zero)},
          {"recompute", name_of(plan.recompute, kRecomputations)},
          {"pipeline_schedule", name_of(plan.pipeline_schedule, kPipelineSchedules)},
          {"precision", name_of(plan.precision, kPrecisions)},
          {"order", describe_order(plan.order)},
          {"layers_by_chunk", resolved.memory.layers},
          {"stack", plan.stack.name}};
}

Json run_estimate_json(const RunEstimate& run) {
  Json json{{"days", run.length.days}, {"npu_hours", run.length.npu_hours}};
  if (const auto& failing = run.with_failures) {
    json["with_failures"] = {{"days", failing->length.days},
                             {"npu_hours", failing->length.npu_hours},
                             {"goodput", failing->goodput},
                             {"checkpoint_interval_ns", 1e9 * failing->checkpoint_interval_seconds},
                             {"between_failures_ns", 1e9 * failing->seconds_between_failures}};
  }
  return json;
}

Json model_step_json(const ModelStep& step) {
  const Throughput& rates = step.throughput;
  Json json{{"mfu", rates.mfu},
            {"tokens_per_second", rates.tokens_per_second},
            {"tokens_per_second_per_npu", rates.tokens_per_second_per_npu},
            {"flops_per_second_per_npu", rates.flops_per_second_per_npu},
            {"run", run_estimate_json(step.run)}};
  json.update(planned_model_json(step.planned));
  return json;
}

Json generation_json(const PlannedModel* planned, const std::string& prefix, std::int64_t ranks,
                     std::int64_t nodes) {
  Json body{{"prefix", prefix}, {"ranks", ranks}, {"program_nodes", nodes}};
  if (planned != nullptr) body.update(planned_model_json(*planned));
  return body;
}

}  // namespace astra
