#include "workloads/transformer/planning/stack_rules.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "workloads/transformer/step/schedule.hpp"

namespace astra::workloads {
namespace {

struct StackRule {
  Framework framework;
  bool (*holds)(const Model&, const Plan&);
  std::string (*reason)(const Model&, const Plan&);
};

std::uint32_t kv_heads_of_a_rank(const Model& model, const Plan& plan) {
  return std::max(model.kv_head_count() / plan.tp, 1U);
}

bool interleaves(const Plan& plan) {
  return plan.vpp > 1 && !traits_of(plan.pipeline_schedule).splits_backward;
}

/// Under local steps each site is a job of its own. The sites then lie outside all of a job's axes,
/// which the plan's order shows as data parallelism, whatever order the framework has.
bool framework_orders_all_ranks(const Plan& plan) { return plan.local_steps == 1; }

// Each of Megatron's rules names the file that enforces it.
constexpr auto kStackRules = std::to_array<StackRule>({
    // pipeline_parallel/schedules.py
    {Framework::megatron,
     [](const Model&, const Plan& plan) {
       return !interleaves(plan) || plan.micro_batches() >= plan.pp;
     },
     [](const Model&, const Plan& plan) {
       return fmt::format("interleaving needs a micro-batch for each of the {} stages, and has {}",
                          plan.pp, plan.micro_batches());
     }},
    // training/arguments.py
    {Framework::megatron,
     [](const Model&, const Plan& plan) {
       return !interleaves(plan) || plan.pp > 2 || plan.overlap_pipeline;
     },
     [](const Model&, const Plan&) -> std::string {
       return "interleaving on two stages needs plan.overlap_pipeline";
     }},
    // Only its FSDP shards gradients or weights: training/arguments.py, and combined_1f1b.py.
    {Framework::megatron,
     [](const Model&, const Plan& plan) { return plan.pp == 1 || plan.zero < Zero::gradients; },
     [](const Model&, const Plan& plan) {
       return fmt::format("ZeRO {} does not go with a pipeline", name_of(plan.zero, kZeroStages));
     }},
    // training/arguments.py
    {Framework::megatron,
     [](const Model&, const Plan& plan) {
       return plan.cp == 1 || plan.seq_len % (2 * plan.cp) == 0;
     },
     [](const Model&, const Plan& plan) {
       return fmt::format("2 x CP {} does not divide the sequence of {} tokens", plan.cp,
                          plan.seq_len);
     }},
    // Transformer Engine's attention.
    {Framework::megatron,
     [](const Model& model, const Plan& plan) {
       return plan.context_exchange == ContextExchange::ring ||
              kv_heads_of_a_rank(model, plan) % plan.cp == 0;
     },
     [](const Model& model, const Plan& plan) {
       return fmt::format("CP {} by all-to-all does not divide a rank's {} KV heads", plan.cp,
                          kv_heads_of_a_rank(model, plan));
     }},
    // core/parallel_state.py
    {Framework::megatron,
     [](const Model& model, const Plan& plan) {
       return model.expert_layers() == 0 || plan.pp == 1 || !framework_orders_all_ranks(plan) ||
              plan.order.back() == ParallelAxis::pipeline || plan.expert_replicas() == plan.dp;
     },
     [](const Model&, const Plan&) -> std::string {
       return "unless PP is the outermost axis, EP x ETP must equal TP x CP";
     }},
    // training/arguments.py and core/optimizer/optimizer_config.py
    {Framework::megatron,
     [](const Model&, const Plan& plan) {
       return plan.zero != Zero::none || !plan.offloads(kOffloadOptimizer);
     },
     [](const Model&, const Plan&) -> std::string {
       return "only the distributed optimiser of ZeRO 1 and above is offloaded";
     }},
    // torchtitan's distributed/parallel_dims.py has the next three.
    {Framework::torchtitan,
     [](const Model&, const Plan& plan) {
       return plan.pp == 1 || plan.dp == 1 || !framework_orders_all_ranks(plan) ||
              plan.order == kPipelineOutermost;
     },
     [](const Model&, const Plan&) -> std::string { return "PP is always the outermost axis"; }},
    {Framework::torchtitan,
     [](const Model& model, const Plan& plan) {
       return model.expert_layers() == 0 || plan.etp == plan.tp ||
              (plan.etp == 1 && plan.ep % plan.tp == 0);
     },
     [](const Model&, const Plan&) -> std::string {
       return "ETP is either TP, or 1 with an EP that is a multiple of TP";
     }},
    {Framework::torchtitan,
     [](const Model&, const Plan& plan) {
       return plan.shard_size % plan.cp == 0 &&
              plan.shard_size * plan.tp % (plan.ep * plan.etp) == 0;
     },
     [](const Model&, const Plan&) -> std::string {
       return "a shard group holds whole context groups and whole groups of experts";
     }},
    // PyTorch's distributed/pipelining/schedules.py
    {Framework::torchtitan,
     [](const Model&, const Plan& plan) {
       const std::uint32_t count = plan.micro_batches();
       if (plan.pipeline_schedule != PipelineSchedule::one_forward_one_backward) return true;
       return plan.vpp == 1 ? count >= plan.pp : count % std::max(count / plan.pp, 1U) == 0;
     },
     [](const Model&, const Plan& plan) {
       return fmt::format("{} micro-batches make no whole rounds of 1F1B on {} stages",
                          plan.micro_batches(), plan.pp);
     }},
    {Framework::fsdp,
     [](const Model&, const Plan& plan) { return plan.ranks() == plan.dp && plan.etp == 1; },
     [](const Model&, const Plan&) -> std::string {
       return "FSDP alone has no tensor, context or pipeline parallelism";
     }},
});

bool breaks(const StackRule& rule, const Model& model, const Plan& plan) {
  return rule.framework == plan.stack.framework && !rule.holds(model, plan);
}

}  // namespace

bool stack_can_run(const Model& model, const Plan& plan) {
  return std::ranges::none_of(kStackRules,
                              [&](const StackRule& rule) { return breaks(rule, model, plan); });
}

std::vector<std::string> stack_objections(const Model& model, const Plan& plan) {
  std::vector<std::string> reasons;
  for (const StackRule& rule : kStackRules) {
    if (breaks(rule, model, plan)) reasons.push_back(rule.reason(model, plan));
  }
  return reasons;
}

}  // namespace astra::workloads
