#include "workloads/text/pipeline.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "astra_core/text.hpp"

namespace astra {
namespace {

/// AICB writes about a dozen. The bound keeps the search linear in the rows.
constexpr std::uint32_t kMostRowsOutsideMicroBatches = 64;

/// The first rows that repeat `times` times with this period, or an empty range.
LayerRange find_repeats(const std::vector<TextLayer>& layers, std::uint32_t period,
                        std::uint32_t times) {
  std::uint32_t first = 0;
  for (std::uint32_t end = period; end <= layers.size(); ++end) {
    if (end - first == period * times) return {first, end};
    if (end < layers.size() && layers[end].name != layers[end - period].name) {
      first = end - period + 1;
    }
  }
  return {};
}

/// With one micro-batch nothing repeats, so only their names tell the rows that run once a step:
/// AICB puts the gradients' rows first, and those of the loss and the optimiser last.
LayerRange find_by_names(const std::vector<TextLayer>& layers) {
  const auto is_named = [&](std::uint32_t row, std::string_view part) {
    return fold_case(layers[row].name).find(part) != std::string::npos;
  };
  const std::uint32_t rows = size32(layers);
  LayerRange batch{0, rows};
  for (std::uint32_t row = 0; row < std::min(rows, kMostRowsOutsideMicroBatches); ++row) {
    if (is_named(row, "grad")) batch.first = row + 1;
  }
  while (batch.end > batch.first &&
         (is_named(batch.end - 1, "optimizer") || is_named(batch.end - 1, "cross_entropy"))) {
    --batch.end;
  }
  return batch.first < batch.end ? batch : LayerRange{0, rows};
}

}  // namespace

PipelineRows find_micro_batches(const TextFile& file, Warnings& warnings) {
  const std::uint32_t rows = size32(file.layers);
  const std::uint32_t times = file.micro_batches;
  if (times > rows) {
    throw InputError{file.header, fmt::format("{} rows cannot hold {} micro-batches", rows, times),
                     "write the rows out for each micro-batch, or correct ga"};
  }
  LayerRange repeats = times == 1 ? find_by_names(file.layers) : LayerRange{};
  for (std::uint32_t period = rows / times;
       repeats.end == 0 && period > 0 && rows - (period * times) <= kMostRowsOutsideMicroBatches;
       --period) {
    repeats = find_repeats(file.layers, period, times);
  }
  if (repeats.end == 0) {
    warnings.add(WarningCode::assumed,
                 fmt::format("the rows of {} do not repeat, so they are cut evenly into {} "
                             "micro-batches",
                             file.header.file, times));
    repeats = {0, rows};
  }
  PipelineRows result{{0, repeats.first}, {}, {repeats.end, rows}};
  const auto start_of = [&](std::uint64_t batch) {
    return repeats.first +
           static_cast<std::uint32_t>(batch * (repeats.end - repeats.first) / times);
  };
  for (std::uint32_t batch = 0; batch < times; ++batch) {
    result.micro_batches.push_back({start_of(batch), start_of(batch + 1)});
  }
  return result;
}

// Sends are eager and receives hold no slot, so no transfer between stages can block another.
void run_stage(const TextFile& file, const PipelineRows& rows, std::uint32_t stage,
               TrainingLoop& loop, StepStream& stream) {
  const bool is_first = stage == 0;
  const bool is_last = stage + 1 == file.stages;
  const auto transfer = [&](NodeKind kind, std::uint32_t other_stage, std::string_view name) {
    const Node node{.kind = kind,
                    .axis = ParallelAxis::pipeline,
                    .partner = stream.builder().peer({other_stage}),
                    .size = file.stage_message.value_or(Bytes{})};
    const std::uint32_t index = stream.start(node, name, Urgency::highest);
    if (kind == NodeKind::receive) stream.wait_for(index);
  };
  const auto forward = [&](LayerRange layers) {
    if (!is_first) transfer(NodeKind::receive, stage - 1, "receive activations");
    loop.forward(layers);
    if (!is_last) transfer(NodeKind::send, stage + 1, "send activations");
  };
  const auto backward = [&](LayerRange layers) {
    if (!file.has_backward_pass) return;
    if (!is_last) transfer(NodeKind::receive, stage + 1, "receive gradients");
    loop.backward(layers);
    if (!is_first) transfer(NodeKind::send, stage - 1, "send gradients");
  };

  const std::uint32_t batches = size32(rows.micro_batches);
  const std::uint32_t warm_up = std::min(file.stages - 1 - stage, batches);
  loop.forward(rows.before);
  for (std::uint32_t turn = 0; turn < batches + warm_up; ++turn) {
    if (turn < batches) forward(rows.micro_batches[turn]);
    if (turn >= warm_up) backward(rows.micro_batches[turn - warm_up]);
  }
  loop.forward(rows.after);
  loop.backward(rows.after);
  loop.backward(rows.before);
}

}  // namespace astra
