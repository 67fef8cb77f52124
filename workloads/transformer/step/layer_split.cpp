#include "workloads/transformer/step/layer_split.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>
#include <utility>

#include <fmt/core.h>

#include "workloads/transformer/step/schedule.hpp"

namespace astra::workloads {
namespace {

/// An even split needs no layout in a launch script, which is worth this much of the time.
constexpr double kEvenSplitTolerance = 1.02;
/// Where the dense layers lie depends on the split, so each try starts from the one before.
constexpr int kTriesWithDenseLayers = 3;

/// The layers that the plan gives a chunk; `kNone` if it leaves them open.
std::uint32_t given_layers(const Plan& plan, std::uint32_t chunk) {
  if (chunk == 0) return plan.first_chunk_layers;
  return chunk + 1 == model_chunks(plan) ? plan.last_chunk_layers : kNone;
}

/// The two stages of a mirrored pair hold the same chunks, and so count as one.
ChunkLayout layout_to_balance(const Plan& plan) {
  ChunkLayout layout = chunk_layout(plan);
  return layout.mirrored() ? v_layout(layout.stages / 2) : layout;
}

double busiest_stage_time(const BlockOrder& order, const ChunkLayout& layout,
                          std::span<const std::uint32_t> layers, const PerBlock& times) {
  std::vector<double> stages(layout.stages);
  const ChunkLayers chunks = layers_of_chunks(order, layers);
  for (std::size_t chunk = 0; chunk < chunks.size(); ++chunk) {
    stages[layout.stage_of[chunk]] += chunk_time(order, chunks, chunk, times);
  }
  return std::ranges::max(stages);
}

/// Gives each layer in turn to the least busy chunk of the least busy stage. `busy` is what each
/// chunk takes beyond `layer_time` for each of its layers.
std::vector<std::uint32_t> deal_layers(const BlockOrder& order, const Plan& plan,
                                       const ChunkLayout& layout, double layer_time,
                                       std::vector<double> busy) {
  const std::uint32_t chunks = size32(busy);
  std::vector<std::uint32_t> layers(chunks);
  std::vector<double> stages(layout.stages);
  std::uint32_t left = size32(order.layers);
  for (std::uint32_t chunk = 0; chunk < chunks; ++chunk) {
    const std::uint32_t fewest = chunk == 0 || chunk + 1 == chunks ? 0 : 1;
    layers[chunk] = given_layers(plan, chunk) == kNone ? fewest : given_layers(plan, chunk);
    left -= layers[chunk];
    busy[chunk] += layers[chunk] * layer_time;
    stages[layout.stage_of[chunk]] += busy[chunk];
  }
  // On a tie the later stage or chunk wins, since it holds fewer micro-batches at once.
  using Turn = std::pair<double, std::uint32_t>;  // A stage's time, and the stages after it.
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  for (std::uint32_t stage = 0; stage < layout.stages; ++stage) {
    turns.emplace(stages[stage], layout.stages - 1 - stage);
  }
  const std::vector<std::vector<std::uint32_t>> held = layout.chunks_by_stage();
  while (left > 0) {
    const auto [time, later] = turns.top();
    turns.pop();
    std::uint32_t taker = kNone;
    for (const std::uint32_t chunk : held[layout.stages - 1 - later]) {
      if (given_layers(plan, chunk) != kNone) continue;
      if (taker == kNone || busy[chunk] <= busy[taker]) taker = chunk;
    }
    if (taker == kNone) continue;
    ++layers[taker];
    --left;
    busy[taker] += layer_time;
    turns.emplace(time + layer_time, later);
  }
  return layers;
}

std::vector<std::uint32_t> split_by_time(const BlockOrder& order, const Plan& plan,
                                         const ChunkLayout& layout, const PerBlock& times) {
  const std::uint32_t usual = order.layers.back();
  const bool is_mixed = std::ranges::count(order.layers, usual) < std::ssize(order.layers);
  std::vector<std::uint32_t> layers(layout.model_chunks);
  std::vector<std::uint32_t> best;
  PerBlock beyond_usual = times;
  for (double& time : beyond_usual) time -= times[usual];
  for (int turn = 0; turn < (is_mixed ? kTriesWithDenseLayers : 1); ++turn) {
    const ChunkLayers chunks = layers_of_chunks(order, layers);
    std::vector<double> busy(chunks.size());
    for (std::size_t chunk = 0; chunk < chunks.size(); ++chunk) {
      busy[chunk] = chunk_time(order, chunks, chunk, beyond_usual);
    }
    busy.front() += times[usual] * size32(order.before);
    busy.back() += times[usual] * size32(order.after);
    layers = deal_layers(order, plan, layout, times[usual], std::move(busy));
    if (best.empty() || busiest_stage_time(order, layout, layers, times) <
                            busiest_stage_time(order, layout, best, times)) {
      best = layers;
    }
  }
  return best;
}

}  // namespace

PerBlock compute_times(const ModelBlocks& blocks) {
  PerBlock times(blocks.kinds.size());
  std::ranges::transform(blocks.kinds, times.begin(), [](const Block& block) {
    return block.forward.work().seconds + block.backward.work().seconds;
  });
  return times;
}

PerBlock block_counts(const BlockOrder& order) {
  PerBlock counts(order.kind_count);
  for (const auto* kinds : {&order.before, &order.layers, &order.after}) {
    for (const std::uint32_t kind : *kinds) ++counts[kind];
  }
  return counts;
}

ChunkLayers layers_of_chunks(const BlockOrder& order, std::span<const std::uint32_t> layers) {
  ChunkLayers chunks;
  chunks.reserve(layers.size());
  std::span<const std::uint32_t> left = order.layers;
  for (const std::uint32_t count : layers) {
    chunks.push_back(left.first(count));
    left = left.subspan(count);
  }
  return chunks;
}

double chunk_time(const BlockOrder& order, const ChunkLayers& chunks, std::size_t chunk,
                  const PerBlock& times) {
  double sum = 0;
  const auto add = [&](std::span<const std::uint32_t> kinds) {
    for (const std::uint32_t kind : kinds) sum += times[kind];
  };
  if (chunk == 0) add(order.before);
  add(chunks[chunk]);
  if (chunk + 1 == chunks.size()) add(order.after);
  return sum;
}

double total_time(const PerBlock& counts, const PerBlock& times) {
  return std::inner_product(counts.begin(), counts.end(), times.begin(), 0.0);
}

bool can_split_layers(const Model& model, const Plan& plan) {
  const std::int64_t chunks = model_chunks(plan);
  if (chunks == 1 || !plan.chunk_layers.empty()) return true;
  std::int64_t left = model.layers;
  std::int64_t open = chunks;
  for (const std::uint32_t given : {plan.first_chunk_layers, plan.last_chunk_layers}) {
    if (given == kNone) continue;
    left -= given;
    --open;
  }
  return left >= chunks - 2 && (open > 0 || left == 0);
}

std::vector<std::uint32_t> layers_by_chunk(const BlockOrder& order, const Plan& plan,
                                           const PerBlock& times) {
  if (!plan.chunk_layers.empty()) return plan.chunk_layers;
  const std::uint32_t chunks = model_chunks(plan);
  if (chunks == 1) return {size32(order.layers)};
  const ChunkLayout layout = layout_to_balance(plan);
  if (size32(order.layers) % chunks != 0 || plan.first_chunk_layers != kNone ||
      plan.last_chunk_layers != kNone) {
    return split_by_time(order, plan, layout, times);
  }
  std::vector<std::uint32_t> even(chunks, size32(order.layers) / chunks);
  if (plan.layer_split == LayerSplit::even) return even;
  std::vector<std::uint32_t> timed = split_by_time(order, plan, layout, times);
  const double least = busiest_stage_time(order, layout, timed, times);
  return busiest_stage_time(order, layout, even, times) <= kEvenSplitTolerance * least ? even
                                                                                       : timed;
}

std::string describe_layers(std::span<const std::uint32_t> layers) {
  std::string text;
  for (std::size_t first = 0, end = 0; first < layers.size(); first = end) {
    while (end < layers.size() && layers[end] == layers[first]) ++end;
    text += text.empty() ? "" : ", ";
    text += end - first > 1 ? fmt::format("{} x {}", end - first, layers[first])
                            : std::to_string(layers[first]);
  }
  return text;
}

}  // namespace astra::workloads
