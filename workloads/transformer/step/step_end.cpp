#include "workloads/transformer/step/step_end.hpp"

#include <vector>

namespace astra::workloads {

namespace {

/// The first and the last stage each have a gradient of the table that they share.
void sum_tied_embeddings(const StepParts& parts, std::uint32_t stage, StepWriter& out) {
  const Plan& plan = parts.plan;
  const ChunkLayout& layout = parts.table.layout;
  if (!parts.model.tied_embeddings || plan.lora_rank > 0 || joins_ends(layout)) return;
  if (stage != layout.stage_of.front() && stage != layout.stage_of.back()) return;
  out.communicate({"embedding all-reduce", Partner::embedding_group,
                   embedding_weights(parts.model, plan) * plan.gradient_bytes(),
                   CollectiveKind::all_reduce});
}

}  // namespace

void write_step_end(const StepParts& parts, std::uint32_t stage, StateTraffic& state,
                    StepWriter& out) {
  const Plan& plan = parts.plan;
  const std::vector<const Bucket*> buckets =
      buckets_of_stage(parts.table.layout, parts.chunks, stage);
  const Weights trained = trained_in(buckets);
  const Sharding& sharding = state.sharding();
  if (!sharding.reduces_each_pass && !plan.overlap_gradients) {
    for (const Bucket* bucket : buckets) state.start_reduction(*bucket, true);
  }
  state.await_reductions();
  sum_tied_embeddings(parts, stage, out);
  if (parts.table.layout.mirrored()) state.sum_with_mirror(trained);
  state.update(trained);

  StepWriter::Ops gathers;
  if (sharding.gathers_updates && !plan.overlap_parameters) {
    for (const Bucket* bucket : buckets) state.start_gather(*bucket, gathers);
  }
  if (parts.outer.as_collectives) {
    out.finish(gathers);
    state.exchange_with_sites(trained, plan.local_steps);
  } else if (parts.outer.wait > Time{}) {
    out.finish(gathers);
    out.wait_for_transfer("outer exchange", ParallelAxis::data, parts.outer.wait);
  }
}

}  // namespace astra::workloads
