#include "workloads/transformer/planning/planner.hpp"

#include <algorithm>
#include <utility>

#include "workloads/pipeline/schedules.hpp"
#include "workloads/transformer/planning/rules.hpp"
#include "workloads/transformer/planning/stack_offers.hpp"
#include "workloads/transformer/planning/stack_rules.hpp"
#include "workloads/transformer/step/layer_split.hpp"
#include "workloads/transformer/step/schedule.hpp"

namespace astra::workloads {
namespace {

struct MemoryRemedy {
  std::string flag;
  Plan request;
};

/// Single changes that may save memory on the same NPUs, those that cost least time first.
std::vector<MemoryRemedy> memory_remedies(const Plan& request, const Plan& plan) {
  std::vector<MemoryRemedy> remedies;
  const auto change = [&](std::string flag, auto member, auto value) {
    remedies.push_back({std::move(flag), request});
    remedies.back().request.*member = value;
  };
  change("--micro-batch 1", &Plan::micro_batch, 1U);
  change("--pipeline-schedule 1f1b", &Plan::pipeline_schedule,
         PipelineSchedule::one_forward_one_backward);
  change("--zero 1", &Plan::zero, Zero::optimizer);
  change("--recompute selective", &Plan::recompute, Recompute::selective);
  for (const std::uint32_t factor : {2U, 4U, 8U}) {
    for (const auto& [flag, degree] : {std::pair{"--ep", &Plan::ep},
                                       {"--pp", &Plan::pp},
                                       {"--tp", &Plan::tp},
                                       {"--cp", &Plan::cp}}) {
      change(fmt::format("{} {}", flag, factor * plan.*degree), degree, factor * plan.*degree);
    }
    if (factor > 2) continue;
    change("--recompute full", &Plan::recompute, Recompute::full);
    change("--zero 3", &Plan::zero, Zero::weights);
    if (plan.shard_size > 0) change("--shard-size auto", &Plan::shard_size, 0U);
  }
  for (const Offloads more : {kOffloadOptimizer, kOffloadActivations}) {
    change("--set plan.offload=" + describe_offloads(plan.offload | more), &Plan::offload,
           plan.offload | more);
  }
  return remedies;
}

std::string memory_advice(const Model& model, const Plan& request, const ResolvedPlan& resolved,
                          const Machine& machine) {
  constexpr int kMostAdvised = 3;
  std::string fitting;
  int advised = 0;
  std::string best;
  Bytes least = resolved.memory.required;
  for (const auto& [flag, changed] : memory_remedies(request, resolved.plan)) {
    const Plan plan = complete_plan(model, changed, machine.npus);
    const bool widens_tp_past_node = plan.tp > std::max(resolved.plan.tp, machine.fast_domain);
    if (widens_tp_past_node || !is_possible(model, plan, machine.npus)) continue;
    if (stack_can_run(model, resolved.plan) && !stack_can_run(model, plan)) continue;
    const MemoryUse use = memory_use(model, plan, machine.npu);
    if (!use.fits_host(machine.npu)) continue;
    const Bytes required = use.required;
    const std::string text = fmt::format("{} ({})", flag, format_size(required));
    if (required <= machine.npu.memory && advised++ < kMostAdvised) {
      fitting += (fitting.empty() ? "" : " or ") + text;
    }
    if (required < least) {
      least = required;
      best = text;
    }
  }
  if (!fitting.empty()) return "it would fit with " + fitting;
  if (best.empty()) return "it needs more NPUs";
  return fmt::format("no single change is enough: {} helps most, and so would more NPUs", best);
}

std::string memory_warning(const Model& model, const Plan& request, const ResolvedPlan& resolved,
                           const Machine& machine) {
  if (!resolved.memory.fits_host(machine.npu)) {
    return fmt::format(
        "the plan does not fit in the host's memory: an NPU offloads {}, and its share is {}; "
        "offload less, or use more NPUs",
        format_size(resolved.memory.host), format_size(machine.npu.host_memory));
  }
  const StageMemory& stage = resolved.memory.stages[resolved.memory.fullest_stage];
  const Bytes required = resolved.memory.required;
  return fmt::format(
      "the plan does not fit in memory: stage {} needs {} an NPU, {} more than its {} (weights {}, "
      "gradients {}, optimiser {}, activations {}, runtime and buffers {}); {}",
      resolved.memory.fullest_stage, format_size(required),
      format_size(Bytes{required.count - machine.npu.memory.count}),
      format_size(machine.npu.memory), format_size(stage.weights), format_size(stage.gradients),
      format_size(stage.optimizer), format_size(stage.activations + stage.workspace),
      format_size(Bytes{required.count - stage.total().count}),
      memory_advice(model, request, resolved, machine));
}

std::vector<std::string> list_assumptions(const Model& model, const Plan& request,
                                          const ResolvedPlan& resolved, const Machine& machine) {
  const Plan& plan = resolved.plan;
  std::vector<std::string> sentences;
  if (!resolved.chosen && request.dp == 0) {
    sentences.push_back(
        fmt::format("DP is {}, the most that {} NPUs allow.", plan.dp, format_count(machine.npus)));
  }
  if (resolved.idle_npus > 0) {
    sentences.push_back(fmt::format("The plan leaves {} of the {} NPUs idle.",
                                    format_count(resolved.idle_npus), format_count(machine.npus)));
  }
  if (request.global_batch == 0 && plan.pipeline_schedule == PipelineSchedule::table) {
    sentences.push_back(fmt::format("The global batch is {} sequences, as the schedule has it.",
                                    format_count(plan.global_batch)));
  } else if (request.global_batch == 0) {
    const std::uint32_t usual = default_batch(model, machine.npus);
    std::string origin = "the model's default";
    if (plan.global_batch != model.global_batch)
      origin += " of " + format_count(model.global_batch);
    if (usual < model.global_batch)
      origin += fmt::format(", cut to {} an NPU", kMostSequencesAnNpu);
    if (usual != plan.global_batch) origin += ", rounded to divide among the replicas";
    sentences.push_back(fmt::format("The global batch is {} sequences, {}.",
                                    format_count(plan.global_batch), origin));
  }
  if (request.seq_len == 0) {
    sentences.push_back(
        fmt::format("A sequence has {} tokens, the model's default.", format_count(plan.seq_len)));
  }
  if (!resolved.chosen && request.vpp == 0 && plan.vpp > 1) {
    sentences.push_back(fmt::format("A stage interleaves {} model chunks.", plan.vpp));
  }
  if (!resolved.chosen && request.etp == 0 && plan.tp > 1 && model.expert_layers() > 0) {
    sentences.push_back(fmt::format(
        "ETP is 1; Megatron's default is TP, so give --etp {} if your launch leaves it out.",
        plan.tp));
  }
  const std::vector<std::uint32_t>& layers = resolved.memory.layers;
  if (plan.chunk_layers.empty() && std::ranges::min(layers) != std::ranges::max(layers)) {
    const bool could_be_even = model.layers % layers.size() == 0 &&
                               plan.first_chunk_layers == kNone && plan.last_chunk_layers == kNone;
    sentences.push_back(fmt::format(
        "The layers of the {} are {}{}.", plan.vpp > 1 ? "chunks" : "stages",
        describe_layers(layers),
        could_be_even ? ", by their time; plan.layer_split=even gives Megatron's default" : ""));
  }
  const std::uint32_t round = interleaving_round(plan.pp, plan.micro_batches());
  const bool splits_backward = traits_of(plan.pipeline_schedule).splits_backward;
  if (plan.vpp > 1 && plan.stack.framework == Framework::megatron && !splits_backward &&
      round > plan.pp) {
    sentences.push_back(
        fmt::format("PP does not divide the {} micro-batches, so Megatron needs a "
                    "microbatch_group_size_per_vp_stage of {}.",
                    format_count(plan.micro_batches()), format_count(round)));
  }
  if (splits_backward && plan.pipeline_schedule != PipelineSchedule::table &&
      std::ranges::count(offers_of(plan.stack.framework).schedules, plan.pipeline_schedule) == 0) {
    sentences.push_back(fmt::format("{} runs on a fork of {}, which has no such schedule itself.",
                                    traits_of(plan.pipeline_schedule).label, plan.stack.name));
  }
  if (!resolved.chosen && request.micro_batch == 0) {
    sentences.emplace_back("A micro-batch is one sequence.");
  }
  return sentences;
}

/// Papers give a batch in tokens. Taken for sequences, it is far beyond that of any real job.
void warn_of_batch_in_tokens(const Plan& plan, Warnings& warnings) {
  constexpr std::int64_t kMostPlausibleTokens = std::int64_t{1} << 30U;
  constexpr std::uint32_t kMostPlausibleSequencesARank = 100;
  const std::int64_t tokens = std::int64_t{plan.global_batch} * plan.seq_len;
  if (tokens <= kMostPlausibleTokens ||
      plan.global_batch / plan.ranks() <= kMostPlausibleSequencesARank)
    return;
  warnings.add(WarningCode::suspect,
               fmt::format("--global-batch counts sequences, so a step has {} tokens; for a batch "
                           "of {} tokens, give {}",
                           format_count(tokens), format_count(plan.global_batch),
                           std::max(plan.global_batch / plan.seq_len, 1U)));
}

void warn_of_unused_expert_keys(const Model& model, const Plan& plan, Warnings& warnings) {
  if (model.expert_layers() > 0) return;
  for (const auto& [key, value] : {std::pair{"expert_imbalance", plan.expert_imbalance},
                                   {"expert_skew", plan.expert_skew},
                                   {"expert_capacity", plan.expert_capacity}}) {
    if (value == 0) continue;
    warnings.add(WarningCode::ignored,
                 fmt::format("plan.{} has no effect, since the model has no experts", key));
  }
}

}  // namespace

ResolvedPlan resolve_plan(const Model& model, const Plan& request, const Machine& machine,
                          Warnings& warnings, const std::optional<PlanChoice>& choice,
                          const std::function<void(Plan&)>& locate) {
  check_model(model, {.file = model.name});
  ResolvedPlan resolved{.chosen = choice.has_value()};
  const Plan& with_degrees = choice ? choice->plan : request;
  check_plan(model, with_degrees, machine.npus);
  resolved.plan = complete_plan(model, with_degrees, machine.npus);
  resolved.plan.fast_domain = machine.fast_domain;
  if (locate) locate(resolved.plan);
  resolved.idle_npus = machine.npus - resolved.plan.ranks();
  resolved.memory = memory_use(model, resolved.plan, machine.npu);
  resolved.fits = resolved.memory.fits(machine.npu);
  resolved.assumptions = list_assumptions(model, request, resolved, machine);
  if (choice) {
    resolved.assumptions.insert(resolved.assumptions.begin(),
                                fmt::format("No degree was given, so the plan is {}: {}.",
                                            describe_plan(resolved.plan), choice->reason));
  }
  warn_of_batch_in_tokens(resolved.plan, warnings);
  warn_of_unused_expert_keys(model, resolved.plan, warnings);
  for (const std::string& reason : stack_objections(model, resolved.plan)) {
    warnings.add(WarningCode::infeasible,
                 fmt::format("{} would not start this plan: {}", resolved.plan.stack.name, reason));
  }
  if (!resolved.fits)
    warnings.add(WarningCode::infeasible, memory_warning(model, with_degrees, resolved, machine));
  return resolved;
}

std::string describe_plan(const Plan& plan) {
  const auto above_one = [](std::string_view label, std::uint32_t degree) {
    return degree > 1 ? fmt::format("{} {}", label, degree) : std::string{};
  };
  std::string text = fmt::format(
      "TP {}{} x PP {} x DP {}{}{}{}", plan.tp, above_one(" x CP", plan.cp), plan.pp, plan.dp,
      above_one(", EP", plan.ep), above_one(", ETP", plan.etp), above_one(", VPP", plan.vpp));
  if (plan.order != kPipelineOutermost) text += ", order " + describe_order(plan.order);
  const std::string_view schedule = traits_of(plan.pipeline_schedule).label;
  if (schedule != traits_of(Plan{}.pipeline_schedule).label) text += fmt::format(", {}", schedule);
  if (plan.recompute != Recompute::none) {
    text += fmt::format(", {} recomputation", name_of(plan.recompute, kRecomputations));
    if (plan.recompute_layers < 1) {
      text += fmt::format(" of {:.3g}% of the layers", 100 * plan.recompute_layers);
    }
  }
  text += fmt::format(", ZeRO {}", name_of(plan.zero, kZeroStages));
  if (plan.zero != Zero::none && plan.shards() * plan.sites < plan.replicas()) {
    text += fmt::format(" in groups of {}", plan.shards());
  }
  if (plan.offload != 0) text += fmt::format(", {} offloaded", describe_offloads(plan.offload));
  if (plan.sites > 1) text += fmt::format(", {} local steps", plan.local_steps);
  return fmt::format("{}, {}", text, name_of(plan.precision, kPrecisions));
}

}  // namespace astra::workloads
