#include "workloads/text/pipeline.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "astra_core/text.hpp"
#include "workloads/pipeline/schedules.hpp"

namespace astra::workloads {
namespace {

/// AICB writes about a dozen such rows. The bound keeps the search linear in the rows.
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

/// Where the layers of a micro-batch start, from its own start: at each row that has the name of
/// its first row of attention.
std::vector<std::uint32_t> find_attention_rows(const std::vector<TextLayer>& layers,
                                               LayerRange batch) {
  std::vector<std::uint32_t> starts;
  for (std::uint32_t row = batch.first; row < batch.end; ++row) {
    const std::string& name = layers[row].name;
    if (starts.empty() ? fold_case(name).find("attention") != std::string::npos
                       : name == layers[batch.first + starts.front()].name) {
      starts.push_back(row - batch.first);
    }
  }
  return starts;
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

void find_chunks(const TextFile& file, PipelineRows& rows, Warnings& warnings) {
  const std::uint32_t chunks = file.virtual_stages;
  if (chunks == 1) return;
  const LayerRange batch = rows.micro_batches.front();
  std::vector<std::uint32_t> starts = find_attention_rows(file.layers, batch);
  // AICB writes a stage's count of layers as vpp, whatever the job's interleaving.
  const bool is_layer_count = starts.size() == chunks;
  if (starts.empty()) {
    starts.resize(batch.end - batch.first);
    std::iota(starts.begin(), starts.end(), 0U);
  }
  if (is_layer_count || starts.size() < chunks) {
    warnings.add(
        WarningCode::simplified,
        fmt::format("vpp {} is not applied, since AICB writes its layer count there, and a "
                    "stage has {}: the stages run 1F1B without interleaving",
                    chunks, starts.size()));
    return;
  }
  for (std::size_t chunk = 1; chunk < chunks; ++chunk) {
    rows.cuts.push_back(starts[chunk * starts.size() / chunks]);
  }
}

PipelineTable schedule_of(const TextFile& file, const PipelineRows& rows) {
  return one_forward_one_backward({.stages = file.stages,
                                   .micro_batches = size32(rows.micro_batches),
                                   .chunks_a_stage = size32(rows.cuts) + 1});
}

// Sends are eager and receives hold no slot, so no transfer between stages can block another.
void run_stage(const TextFile& file, const PipelineRows& rows, const PipelineTable& table,
               std::uint32_t stage, TrainingLoop& loop, StepStream& stream) {
  loop.forward(rows.before);
  for (const PipelinePass& pass : table.passes[stage]) {
    const bool forward = pass.kind == PassKind::forward;
    if (!forward && !file.has_backward_pass) continue;
    // Two interleaved stages send each other both activations and gradients.
    const std::int64_t tag = forward || rows.cuts.empty() ? 0 : 1;
    const auto transfer = [&](OpKind kind, std::uint32_t other_chunk, std::string_view name) {
      if (other_chunk == kNone) return kNone;
      const Operation op{
          .kind = kind,
          .axis = ParallelAxis::pipeline,
          .partner = stream.builder().peer({table.layout.stage_of[other_chunk], tag}),
          .size = file.stage_message.value_or(Bytes{})};
      return stream.start(op, name, Urgency::highest);
    };
    stream.wait_for(transfer(OpKind::receive, table.layout.source_of(pass),
                             forward ? "receive activations" : "receive gradients"));
    const LayerRange batch = rows.micro_batches[pass.micro_batch];
    const std::uint32_t chunk = pass.chunk / file.stages;
    const LayerRange layers{batch.first + (chunk == 0 ? 0 : rows.cuts[chunk - 1]),
                            chunk == rows.cuts.size() ? batch.end : batch.first + rows.cuts[chunk]};
    if (forward) {
      loop.forward(layers);
    } else {
      loop.backward(layers);
    }
    transfer(OpKind::send, table.layout.target_of(pass),
             forward ? "send activations" : "send gradients");
  }
  loop.forward(rows.after);
  loop.backward(rows.after);
  loop.backward(rows.before);
}

}  // namespace astra::workloads
