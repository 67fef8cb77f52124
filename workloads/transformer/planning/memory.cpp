#include "workloads/transformer/planning/memory.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "workloads/transformer/step/chunks.hpp"
#include "workloads/transformer/step/layer_split.hpp"
#include "workloads/transformer/step/schedule.hpp"
#include "workloads/transformer/step/sharding.hpp"

namespace astra::workloads {
namespace {

/// The optimiser's bytes for each trained weight: Adam's state, and under local steps the outer
/// weight and its momentum.
double optimizer_bytes(const Plan& plan) {
  return plan.adam_state_bytes() + (plan.sites > 1 ? 8 : 0);
}

/// The optimiser's temporary bytes for each weight that a rank updates: the fp32 copy of a 16-bit
/// gradient, and the root of the second moment where Adam is not one kernel.
double update_temporaries(const Plan& plan) {
  if (plan.offloads(kOffloadOptimizer)) return 0;
  return (copies_gradients(plan) ? 4 : 0) + (plan.fuses(kFusedOptimizer) ? 0 : 4);
}

/// The share of a sharded bucket that exists whole while it is in use. PyTorch gathers and reduces
/// a layer at a time, and XLA a matrix, of which the largest is about a third of a layer.
double whole_share(const Plan& plan) {
  return plan.stack.framework == Framework::maxtext ? 1.0 / 3 : 1;
}

/// What one micro-batch leaves in each chunk.
struct ChunkActivations {
  explicit ChunkActivations(const std::vector<ModelChunk>& chunks)
      : all(chunks.size()), kept(chunks.size()), offloaded(chunks.size()) {
    for (std::size_t chunk = 0; chunk < chunks.size(); ++chunk) {
      for (const Bucket& bucket : chunks[chunk]) {
        all[chunk].saved += bucket.saved_bytes;
        (bucket.offloads ? offloaded : kept)[chunk].saved += bucket.saved_bytes;
        for (const Block* block : bucket.blocks) all[chunk].deferred += block->deferred_bytes;
      }
      kept[chunk].deferred = all[chunk].deferred;
    }
  }

  std::vector<HeldBytes> all;
  std::vector<HeldBytes> kept;  ///< Those that stay on the device.
  std::vector<HeldBytes> offloaded;
};

/// Sums and extremes over a stage's buckets.
struct StageContents {
  explicit StageContents(const std::vector<const Bucket*>& buckets) {
    for (const Bucket* bucket : buckets) {
      weights = weights + bucket->weights;
      trained = trained + bucket->trained;
      fp8_weights += bucket->fp8_weights;
      most_weights = std::max(most_weights, bucket->weights.total());
      most_trained = std::max(most_trained, bucket->trained.total());
      if (bucket->offloads) most_offloaded = std::max(most_offloaded, bucket->saved_bytes);
      for (const Block* block : bucket->blocks) {
        recomputed = std::max(recomputed, block->recomputed_bytes);
        scratch = std::max(scratch, block->scratch_bytes);
      }
    }
  }

  Weights weights;
  Weights trained;
  double fp8_weights = 0;
  // The largest of any one bucket.
  double most_weights = 0;
  double most_trained = 0;
  double most_offloaded = 0;
  // The largest of any one block.
  double recomputed = 0;
  double scratch = 0;
};

/// The activations on the device. Of offloaded buckets, one is being made or used, one is leaving
/// and one is coming back.
double activation_bytes(const PipelineTable& table, std::uint32_t stage,
                        const ChunkActivations& chunks, const StageContents& contents) {
  double bytes = peak_held(table, stage, chunks.all);
  if (contents.most_offloaded > 0) {
    bytes = std::min(bytes, peak_held(table, stage, chunks.kept) + (3 * contents.most_offloaded));
  }
  return bytes + contents.recomputed;
}

StageMemory stage_memory(const Plan& plan, const PipelineTable& table, std::uint32_t stage,
                         const ChunkActivations& chunks, const StageContents& contents) {
  const Sharding sharding{plan};
  const auto on_host = [&](Offloads what, double bytes) { return plan.offloads(what) ? bytes : 0; };
  // What is sharded still exists whole for the buckets that are in use.
  const double in_use = (pairs_passes(plan) ? 2 : 1) * whole_share(plan);
  const double shard = sharding.weights.share_of(contents.weights);
  double weights = contents.weights.total();
  if (sharding.frees_weights) {
    const double gathered = in_use * (1 + (plan.overlap_parameters ? plan.prefetch : 0));
    weights = std::min(
        weights, shard - on_host(kOffloadWeights, shard) + (gathered * contents.most_weights));
  }
  // An fp8 GEMM keeps its weights plain and transposed, beside the 16-bit ones or instead.
  const double weight_bytes = plan.fp8_parameters || contents.fp8_weights == 0
                                  ? 2
                                  : 2 + (2 * contents.fp8_weights / contents.weights.total());
  const double gradients =
      std::min(contents.trained.total(), sharding.gradients.share_of(contents.trained) +
                                             (whole_share(plan) * contents.most_trained));
  const double updated = sharding.optimizer.share_of(contents.trained);
  const double optimizer = optimizer_bytes(plan) * updated;
  const double offloaded =
      contents.most_offloaded > 0 ? peak_held(table, stage, chunks.offloaded) : 0;
  const double activations = activation_bytes(table, stage, chunks, contents);
  // The optimiser runs when no activations are left, so its temporaries take their place first.
  const double of_update = updated * update_temporaries(plan);
  return {.weights = whole_bytes(weight_bytes * weights),
          .gradients = whole_bytes(plan.gradient_bytes() * gradients),
          .optimizer = whole_bytes(optimizer - on_host(kOffloadOptimizer, optimizer)),
          .activations = whole_bytes(activations),
          .workspace = whole_bytes(std::max(contents.scratch, of_update - activations)),
          .host = whole_bytes(
              on_host(kOffloadOptimizer, optimizer + (plan.gradient_bytes() * updated)) +
              on_host(kOffloadWeights, 2 * shard) + offloaded)};
}

}  // namespace

bool MemoryUse::is_near_edge(const Npu& npu) const {
  constexpr double kEdge = 0.1;
  const auto capacity = static_cast<double>(npu.memory.count);
  return std::abs(static_cast<double>(required.count) - capacity) < kEdge * capacity;
}

Bytes required_memory(const Model& model, const Plan& plan, Bytes peak, Bytes transient) {
  const bool has_experts = model.expert_layers() > 0;
  const std::array sizes{plan.tp,
                         plan.cp,
                         plan.pp,
                         member_count(Partner::data_group, plan),
                         member_count(Partner::copy_group, plan),
                         plan.sites,
                         plan.ep,
                         plan.etp,
                         has_experts ? plan.expert_replicas() / plan.sites : 1};
  const auto groups = std::ranges::count_if(sizes, [](std::uint32_t size) { return size > 1; });
  const Stack& stack = plan.stack;
  return whole_bytes(static_cast<double>(peak.count) +
                     (static_cast<double>(transient.count) * stack.fragmentation) +
                     static_cast<double>(stack.runtime_memory.count) +
                     (static_cast<double>(stack.group_memory.count) * static_cast<double>(groups)));
}

MemoryUse memory_use(const Model& model, const Plan& plan, const Npu& npu) {
  return memory_use(model, plan, build_blocks(model, plan, {npu, plan}));
}

MemoryUse memory_use(const Model& model, const Plan& plan, const ModelBlocks& blocks) {
  MemoryUse use{.layers = layers_by_chunk(blocks, plan, compute_times(blocks))};
  const PipelineTable table = abridged_table(plan, blocks);
  const std::vector<ModelChunk> chunks =
      build_chunks(model, plan, table.layout, blocks, use.layers);
  const ChunkActivations activations{chunks};
  for (std::uint32_t stage = 0; stage < plan.pp; ++stage) {
    const StageContents contents{buckets_of_stage(table.layout, chunks, stage)};
    use.stages.push_back(stage_memory(plan, table, stage, activations, contents));
    if (use.stages.back().total() > use.peak()) use.fullest_stage = stage;
    const StageMemory& memory = use.stages.back();
    use.host = std::max(use.host, memory.host);
    use.required = std::max(use.required, required_memory(model, plan, memory.total(),
                                                          memory.activations + memory.workspace));
  }
  return use;
}

Bytes least_peak(const Model& model, const Plan& plan, const ModelBlocks& blocks) {
  const PerBlock counts = block_counts(blocks);
  const Sharding sharding{plan};
  const auto kept = [&](Offloads what, double bytes) { return plan.offloads(what) ? 0 : bytes; };
  double bytes = 0;
  for (std::size_t kind = 0; kind < blocks.kinds.size(); ++kind) {
    const Block& block = blocks.kinds[kind];
    // Some schedules let the output share the embedding's table.
    const bool may_be_tied = kind == blocks.after.front() && model.tied_embeddings && plan.pp > 1;
    const double state =
        kept(kOffloadWeights, 2 * sharding.weights.share_of(block.weights)) +
        (plan.gradient_bytes() * sharding.gradients.share_of(block.trained)) +
        kept(kOffloadOptimizer, optimizer_bytes(plan) * sharding.optimizer.share_of(block.trained));
    bytes +=
        counts[kind] * ((may_be_tied ? 0 : state) + kept(kOffloadActivations, block.saved_bytes));
  }
  return whole_bytes(bytes / plan.pp);
}

}  // namespace astra::workloads
