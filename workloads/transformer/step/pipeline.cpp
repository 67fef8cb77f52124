#include "workloads/transformer/step/pipeline.hpp"

#include <algorithm>
#include <ranges>

namespace astra {
namespace {

/// Fills the buckets from the end, as the backward pass does.
ModelChunk fill_buckets(const std::vector<const Block*>& blocks, const Plan& plan) {
  const double full = static_cast<double>(plan.bucket_size.count) / plan.gradient_bytes();
  ModelChunk buckets;
  for (const Block* block : std::views::reverse(blocks)) {
    if (buckets.empty() || buckets.back().weights.total() >= full) buckets.emplace_back();
    buckets.back().blocks.push_back(block);
    buckets.back().weights = buckets.back().weights + block->weights;
  }
  for (Bucket& bucket : buckets) std::ranges::reverse(bucket.blocks);
  std::ranges::reverse(buckets);
  return buckets;
}

}  // namespace

std::vector<std::uint32_t> layers_by_chunk(const Model& model, const Plan& plan) {
  const std::uint32_t chunks = plan.pp * plan.vpp;
  if (chunks == 1) return {model.layers};
  if (chunks > model.layers + 2) return {};

  std::vector<std::uint32_t> layers(chunks, kNone);
  layers.front() = plan.first_chunk_layers;
  layers.back() = plan.last_chunk_layers;
  std::int64_t left = model.layers;
  for (const std::uint32_t given : layers) left -= given == kNone ? 0 : given;
  if (left < chunks - 2) return {};

  std::int64_t open = std::ranges::count(layers, kNone);
  for (std::uint32_t turn = 0; turn < chunks; ++turn) {
    std::uint32_t& count = layers[(turn + chunks - 1) % chunks];
    if (count != kNone) continue;
    count = static_cast<std::uint32_t>(left / open--);
    left -= count;
  }
  return left == 0 ? layers : std::vector<std::uint32_t>{};
}

std::vector<PipelineStage> build_stages(const Model& model, const Plan& plan,
                                        const ModelBlocks& blocks) {
  const auto block = [&](BlockKind kind) { return &blocks[index_of(kind)]; };
  const auto layer = [&](std::uint32_t index) {
    return block(index < model.layers - model.expert_layers() ? BlockKind::dense_layer
                                                              : BlockKind::expert_layer);
  };
  const std::vector<std::uint32_t> counts = layers_by_chunk(model, plan);
  std::vector<PipelineStage> stages(plan.pp);
  std::uint32_t next_layer = 0;
  for (std::uint32_t chunk = 0; chunk < counts.size(); ++chunk) {
    std::vector<const Block*> held;
    if (chunk == 0) held.push_back(block(BlockKind::embedding));
    for (std::uint32_t i = 0; i < counts[chunk]; ++i) held.push_back(layer(next_layer++));
    if (chunk + 1 == counts.size()) {
      held.push_back(block(BlockKind::output));
      for (std::uint32_t i = 0; i < model.prediction_layers; ++i) {
        held.push_back(layer(model.layers - 1));
        held.push_back(block(BlockKind::prediction));
      }
    }
    stages[chunk % plan.pp].push_back(fill_buckets(held, plan));
  }
  return stages;
}

PassOrder::PassOrder(const Plan& plan, std::uint32_t stage)
    : chunks_{plan.vpp}, forwards_{plan.micro_batches() * plan.vpp} {
  const std::uint32_t rounds = std::max(plan.micro_batches() / plan.pp, 1U);
  round_ = plan.micro_batches() / rounds;
  long_rounds_ = plan.micro_batches() % rounds;
  const std::uint32_t later_stages = plan.pp - 1 - stage;
  const std::uint32_t longest = round_ + std::min(long_rounds_, 1U);
  // Interleaving keeps twice as far ahead, so that sends have time to arrive.
  const std::uint32_t ahead =
      chunks_ == 1 ? later_stages : (2 * later_stages) + ((chunks_ - 1) * longest);
  warm_up_ =
      plan.pipeline_schedule == PipelineSchedule::gpipe ? forwards_ : std::min(ahead, forwards_);
}

PipelinePass PassOrder::operator[](std::uint32_t index) const {
  if (index < warm_up_) return nth(false, index);
  if (index >= size() - warm_up_) return nth(true, index - forwards_);
  const std::uint32_t turn = index - warm_up_;
  return turn % 2 == 0 ? nth(false, warm_up_ + (turn / 2)) : nth(true, turn / 2);
}

std::uint32_t PassOrder::settled_after() const {
  return std::min(size(), warm_up_ + (2 * (long_rounds_ + 1) * (round_ + 1) * chunks_));
}

PipelinePass PassOrder::nth(bool backward, std::uint32_t index) const {
  std::uint32_t round = round_ + 1;
  std::uint32_t before = 0;
  if (index >= long_rounds_ * round * chunks_) {
    before = long_rounds_ * round--;
    index -= before * chunks_;
  }
  const std::uint32_t chunk = index / round % chunks_;
  return {backward, backward ? chunks_ - 1 - chunk : chunk,
          before + (index / round / chunks_ * round) + (index % round)};
}

}  // namespace astra
