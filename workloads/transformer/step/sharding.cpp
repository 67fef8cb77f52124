#include "workloads/transformer/step/sharding.hpp"

namespace astra::workloads {
namespace {

/// PyTorch's `PipelineStage` turns off FSDP's resharding and reduction until the last micro-batch.
bool keeps_all_for_step(const Plan& plan) {
  return plan.stack.framework == Framework::torchtitan && plan.pp > 1;
}

}  // namespace

Sharding::Sharding(const Plan& plan)
    : scatters{plan.zero != Zero::none && plan.gradient_exchange != GradientExchange::all_reduce},
      gathers_updates{plan.zero == Zero::optimizer || plan.zero == Zero::gradients},
      gathers_for_passes{plan.zero == Zero::weights},
      reduces_each_pass{plan.zero >= Zero::gradients && !plan.keep_gradients &&
                        !keeps_all_for_step(plan)} {
  const ShardGroup sharded{plan.shards(), plan.expert_shards()};
  if (plan.zero != Zero::none) optimizer = sharded;
  if (reduces_each_pass) gradients = sharded;
  if (gathers_for_passes) weights = sharded;
  if (gathers_for_passes && !keeps_all_for_step(plan)) keeps = plan.keep_weights;
  frees_weights = keeps == KeepWeights::pass;
}

}  // namespace astra::workloads
