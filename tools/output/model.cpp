#include "tools/output/model.hpp"

#include <utility>

#include "tools/output/accuracy.hpp"

namespace astra::tools {

using workloads::ResolvedPlan;

namespace {

constexpr FactUnit kTokenRate{"tokens/s",
                              [](double rate) { return format_figure(rate) + " tokens/s"; }};
constexpr FactUnit kNpuHours{"NPU-hours",
                             [](double hours) { return format_figure(hours) + " NPU-hours"; }};

Facts length_facts(workloads::RunLength length) {
  return {{"days", "length", length.days, unit::days},
          {"npu_hours", "time of all NPUs", length.npu_hours, kNpuHours}};
}

Facts stage_facts(const workloads::StageMemory& stage) {
  return {{"weights_bytes", "weights", stage.weights},
          {"gradients_bytes", "gradients", stage.gradients},
          {"optimizer_bytes", "optimiser state", stage.optimizer},
          {"activations_bytes", "activations", stage.activations},
          {"workspace_bytes", "workspace", stage.workspace},
          {"host_bytes", "in the host's memory", stage.host}};
}

/// The words that follow "fits" or "DOES NOT FIT", if the verdict needs any.
std::string remark_on_fit(const ResolvedPlan& resolved, const workloads::Npu& npu) {
  const bool near = resolved.memory.is_near_edge(npu);
  if (resolved.fits) return near ? ", near the edge" : "";
  if (!resolved.memory.fits_host(npu)) {
    return resolved.memory.required <= npu.memory ? " on the host" : "";
  }
  return near ? fmt::format(", by {}",
                            format_size(Bytes{resolved.memory.required.count - npu.memory.count}))
              : "";
}

void add_memory_line(Report& report, const ResolvedPlan& resolved, const workloads::Npu& npu) {
  const Bytes capacity = npu.memory;
  report.add(
      {{"near_memory_limit", "near the limit of memory", resolved.memory.is_near_edge(npu)}});
  const std::string place =
      resolved.plan.pp > 1 ? fmt::format("on stage {}", resolved.memory.fullest_stage) : "an NPU";
  const std::string_view fit = resolved.fits ? "fits" : "DOES NOT FIT";
  if (capacity == Bytes{}) {
    report.line("Memory", "{peak_memory_bytes} {}; the NPU's memory is not given", place);
    report.tile("peak_memory_bytes", "on the fullest NPU");
    return;
  }
  report.line("Memory",
              "{peak_memory_bytes} {}, {required_memory_bytes} of {} with the runtime: {}{}", place,
              format_size(capacity), fit, remark_on_fit(resolved, npu));
  report.tile("peak_memory_bytes", "{} in {}", fit, format_size(capacity));
}

void add_run_lines(Report& report, const workloads::TrainingRun& run,
                   const workloads::RunEstimate& estimate) {
  report.line(format_tokens(run.tokens) + " tokens",
              "{run.days}, {run.npu_hours}, without failures");
  if (!estimate.with_failures) return;
  report.line("With failures",
              "{run.with_failures.days}, {run.with_failures.npu_hours}, goodput "
              "{run.with_failures.goodput}; one every {run.with_failures.between_failures_ns}");
  report.line("Checkpoints",
              "best every {run.with_failures.checkpoint_interval_ns}, if each takes {} and a "
              "restart {}",
              unit::long_time.format(to_nanoseconds(run.checkpoint())),
              unit::long_time.format(to_nanoseconds(run.restart())));
}

}  // namespace

std::string format_tokens(double tokens) {
  for (const auto& [suffix, scale] : {std::pair{'T', 1e12}, {'B', 1e9}, {'M', 1e6}}) {
    if (tokens >= scale) return fmt::format("{:.4g}{}", tokens / scale, suffix);
  }
  return format_figure(tokens);
}

Facts choice_facts(const workloads::Plan& plan) {
  return {{"tp", "TP", plan.tp},
          {"pp", "PP", plan.pp},
          {"dp", "DP", plan.dp},
          {"cp", "CP", plan.cp},
          {"ep", "EP", plan.ep},
          {"etp", "ETP", plan.etp},
          {"vpp", "VPP", plan.vpp},
          {"pipeline_schedule", "schedule",
           name_of(plan.pipeline_schedule, workloads::kPipelineSchedules)},
          {"micro_batch", "micro-batch", plan.micro_batch},
          {"recompute", "recompute", name_of(plan.recompute, workloads::kRecomputations)},
          {"recompute_layers", "share of the layers", plan.recompute_layers, unit::share},
          {"zero", "ZeRO", index_of(plan.zero)},
          {"shard_size", "shard size", plan.shards()},
          {"offload", "offload", workloads::describe_offloads(plan.offload)},
          {"order", "order", workloads::describe_order(plan.order)}};
}

Facts plan_facts(const ResolvedPlan& resolved) {
  const workloads::Plan& plan = resolved.plan;
  return Facts{{"chosen", "chosen by astra", resolved.chosen}} + choice_facts(plan) +
         Facts{{"global_batch", "sequences a step", plan.global_batch},
               {"micro_batches", "micro-batches a replica", plan.micro_batches()},
               {"seq_len", "tokens a sequence", plan.seq_len},
               {"local_steps", "steps a round", plan.local_steps},
               {"sites", "sites", plan.sites},
               {"precision", "precision", name_of(plan.precision, workloads::kPrecisions)},
               {"layers_by_chunk", "layers by chunk", resolved.memory.layers, Fact::Role::detail},
               {"stack", "stack", plan.stack.name}};
}

Facts throughput_facts(const workloads::Throughput& rates) {
  return {{"mfu", "MFU", rates.mfu, unit::share},
          {"tokens_per_second", "throughput", rates.tokens_per_second, kTokenRate},
          {"tokens_per_second_per_npu", "throughput of an NPU", rates.tokens_per_second_per_npu,
           kTokenRate},
          {"flops_per_second_per_npu", "model FLOPs of an NPU", rates.flops_per_second_per_npu,
           unit::flop_rate}};
}

Facts run_facts(const workloads::RunEstimate& run) {
  Datum failing;
  if (const auto& with = run.with_failures) {
    failing = length_facts(with->length) +
              Facts{{"goodput", "goodput", with->goodput, unit::share},
                    {"checkpoint_interval_ns", "best time between checkpoints",
                     1e9 * with->checkpoint_interval_seconds, unit::long_time},
                    {"between_failures_ns", "mean time between failures",
                     1e9 * with->seconds_between_failures, unit::long_time}};
  }
  return length_facts(run.length) + Facts{{"with_failures", "the run with failures", failing}};
}

void add_plan(Report& report, const simulation::Job& job, const simulation::PlannedModel& planned,
              std::optional<Time> step) {
  const workloads::Model& model = planned.model;
  const ResolvedPlan& resolved = planned.resolved;
  report.add({
      {"peak_memory_bytes", "peak memory", resolved.memory.peak()},
      {"required_memory_bytes", "memory with the runtime", resolved.memory.required},
      {"fits_in_memory", "fits in memory", resolved.fits},
      {"model", "model",
       Facts{{"name", "name", model.name},
             {"parameters", "parameters", workloads::total_parameters(model)},
             {"active_parameters", "parameters that a token uses",
              workloads::active_parameters(model)},
             {"flops_per_token", "FLOPs a token",
              workloads::flops_per_token(model, resolved.plan.seq_len)}},
       Fact::Role::detail},
      {"plan", "plan", plan_facts(resolved)},
      {"memory_by_stage", "memory by stage", each(resolved.memory.stages, stage_facts)},
      {"assumptions", "what was assumed", resolved.assumptions},
  });
  add_accuracy(report, planned.accuracy, step);

  const bool batch_is_given = job.training && job.training->plan.global_batch != 0;
  report.line(resolved.chosen ? "Plan (chosen)" : "Plan", "{}",
              workloads::describe_plan(resolved.plan));
  report.line("Stack", "{plan.stack}");
  report.line(batch_is_given ? "Batch" : "Batch (preset)",
              "{plan.global_batch} x {plan.seq_len} tokens, micro-batch {plan.micro_batch}, "
              "{plan.micro_batches} for each replica");
}

void add_model_figures(Report& report, const simulation::Job& job,
                       const simulation::ModelStep& step, const workloads::Npu& npu) {
  report.add(throughput_facts(step.throughput));
  report.add({{"run", "the whole run", run_facts(step.run)}});
  report.line("Throughput",
              "{tokens_per_second}, {tokens_per_second_per_npu}/NPU, "
              "{flops_per_second_per_npu}/NPU, MFU {mfu}");
  report.tile("mfu", "{flops_per_second_per_npu} each");
  add_memory_line(report, step.planned.resolved, npu);
  add_run_lines(report, job.training.value_or(simulation::Training{}).run, step.run);
}

void add_caveats(Report& report, const simulation::PlannedModel& planned) {
  report.line("Assumed", "{}", fmt::join(planned.resolved.assumptions, " "));
  report.line("Accuracy", "{}", report.accuracy).only_in_terminal();
}

}  // namespace astra::tools
