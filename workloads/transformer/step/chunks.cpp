#include "workloads/transformer/step/chunks.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "workloads/transformer/step/layer_split.hpp"

namespace astra::workloads {
namespace {

/// Fills the buckets from the end, as the backward pass does.
ModelChunk fill_buckets(const std::vector<const Block*>& blocks, const Plan& plan) {
  const double full = static_cast<double>(plan.bucket_size.count) / plan.gradient_bytes();
  ModelChunk buckets;
  for (const Block* block : std::views::reverse(blocks)) {
    if (buckets.empty() || buckets.back().weights.total() >= full) {
      buckets.push_back({.offloads = plan.offloads(kOffloadActivations)});
    }
    Bucket& bucket = buckets.back();
    bucket.blocks.push_back(block);
    bucket.weights = bucket.weights + block->weights;
    bucket.trained = bucket.trained + block->trained;
    bucket.fp8_weights += block->fp8_weights;
    bucket.saved_bytes += block->saved_bytes;
  }
  if (buckets.empty()) buckets.emplace_back();  // The chunk still hands on what it is given.
  for (Bucket& bucket : buckets) std::ranges::reverse(bucket.blocks);
  std::ranges::reverse(buckets);
  return buckets;
}

/// Takes the table of tied embeddings from the bucket that has the model's output.
void drop_second_table(ModelChunk& last, const Block* output, double table, const Plan& plan) {
  for (Bucket& bucket : last) {
    if (std::ranges::count(bucket.blocks, output) == 0) continue;
    bucket.weights.dense -= table;
    if (plan.lora_rank == 0) bucket.trained.dense -= table;
  }
}

}  // namespace

bool joins_ends(const ChunkLayout& layout) {
  return layout.mirrored() || layout.stage_of.front() == layout.stage_of.back();
}

double embedding_weights(const Model& model, const Plan& plan) {
  return std::ceil(1.0 * model.vocabulary / plan.tp) * model.hidden;
}

std::vector<ModelChunk> build_chunks(const Model& model, const Plan& plan,
                                     const ChunkLayout& layout, const ModelBlocks& blocks,
                                     std::span<const std::uint32_t> layers) {
  std::vector<ModelChunk> chunks;
  chunks.reserve(layers.size());
  std::vector<const Block*> held;
  const auto hold = [&](std::span<const std::uint32_t> kinds) {
    for (const std::uint32_t kind : kinds) held.push_back(&blocks.kinds[kind]);
  };
  for (const std::span<const std::uint32_t> kinds : layers_of_chunks(blocks, layers)) {
    held.clear();
    if (chunks.empty()) hold(blocks.before);
    hold(kinds);
    if (chunks.size() + 1 == layers.size()) hold(blocks.after);
    chunks.push_back(fill_buckets(held, plan));
  }
  chunks.back().back().offloads = false;  // Its backward pass is the next thing to run.
  // Without a pipeline, the block itself leaves the table out.
  if (model.tied_embeddings && plan.pp > 1 && joins_ends(layout)) {
    drop_second_table(chunks.back(), &blocks.kinds[blocks.after.front()],
                      embedding_weights(model, plan), plan);
  }
  return chunks;
}

std::vector<const Bucket*> buckets_of_stage(const ChunkLayout& layout,
                                            std::span<const ModelChunk> chunks,
                                            std::uint32_t stage) {
  std::vector<const Bucket*> buckets;
  for (std::uint32_t part = 0; part < layout.model_chunks; ++part) {
    const bool in_mirror =
        layout.mirrored() && layout.stage_of[part + layout.model_chunks] == stage;
    if (layout.stage_of[part] != stage && !in_mirror) continue;
    for (const Bucket& bucket : chunks[part]) buckets.push_back(&bucket);
  }
  return buckets;
}

Weights trained_in(const std::vector<const Bucket*>& buckets) {
  Weights trained;
  for (const Bucket* bucket : buckets) trained = trained + bucket->trained;
  return trained;
}

}  // namespace astra::workloads
