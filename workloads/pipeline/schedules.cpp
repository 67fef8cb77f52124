#include "workloads/pipeline/schedules.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <utility>

namespace astra::workloads {
namespace {

/// The most weight gradients that are deferred for each stage. More would gain nothing unless they
/// were all but free, and then little is at stake.
constexpr double kMostDeferredAStage = 8;
/// Keeps a ratio that is whole on paper from being rounded the wrong way.
constexpr double kRatioSlack = 1e-9;

/// Writes the list of a stage that has up to two chunks, each of which takes its micro-batches in
/// order. Passes beyond the table's micro-batches are omitted, so that a pattern which needs a
/// full pipeline also serves for a shorter step.
class PassList {
 public:
  PassList(PipelineTable& table, std::uint32_t stage, std::array<std::uint32_t, 2> chunks)
      : table_{table}, passes_{table.passes[stage]}, chunks_{chunks} {}

  void forward(std::size_t side) { add(PassKind::forward, side, forwards_[side]++); }
  void backward(std::size_t side) { add(PassKind::backward, side, backwards_[side]++); }
  void input_gradient(std::size_t side) {
    deferred_.emplace_back(side, backwards_[side]);
    add(PassKind::input_gradient, side, backwards_[side]++);
  }
  /// Runs the deferred weight gradient that has waited longest.
  void weight_gradient() {
    add(PassKind::weight_gradient, deferred_.front().first, deferred_.front().second);
    deferred_.pop_front();
  }
  /// Runs the deferred weight gradient that has waited least.
  void latest_weight_gradient() {
    add(PassKind::weight_gradient, deferred_.back().first, deferred_.back().second);
    deferred_.pop_back();
  }
  void split_backward(std::size_t side) {
    input_gradient(side);
    latest_weight_gradient();
  }
  /// A forward pass of one chunk in a slot with a backward pass of the other.
  void paired(std::size_t forward_side) {
    const std::size_t first = passes_.size();
    forward(forward_side);
    backward(1 - forward_side);
    if (passes_.size() == first + 2) passes_[first].with_next = true;
  }
  void remaining_weight_gradients() {
    while (!deferred_.empty()) weight_gradient();
  }

 private:
  void add(PassKind kind, std::size_t side, std::uint32_t micro_batch) {
    if (micro_batch >= table_.micro_batches_of(chunks_[side])) return;
    passes_.push_back({.kind = kind, .chunk = chunks_[side], .micro_batch = micro_batch});
  }

  const PipelineTable& table_;
  std::vector<PipelinePass>& passes_;
  std::array<std::uint32_t, 2> chunks_;
  std::array<std::uint32_t, 2> forwards_{};
  std::array<std::uint32_t, 2> backwards_{};
  std::deque<std::pair<std::size_t, std::uint32_t>> deferred_;
};

PipelineTable empty_table(ChunkLayout layout, const PipelineShape& shape) {
  PipelineTable table{.layout = std::move(layout), .micro_batches = shape.micro_batches};
  table.passes.resize(shape.stages);
  return table;
}

/// Each stage runs `ahead(stage, round)` forward passes, then one of each in turn, then the
/// backward passes that are left.
PipelineTable in_turns(const PipelineShape& shape, const auto& ahead) {
  const std::uint32_t chunks = shape.chunks_a_stage;
  std::uint32_t round = chunks == 1 ? 1 : shape.round;
  if (round == 0) round = interleaving_round(shape.stages, shape.micro_batches);
  // A chunk of the stage, and a micro-batch, in the order of the forward passes.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> order;
  order.reserve(std::size_t{chunks} * shape.micro_batches);
  for (std::uint32_t first = 0; first < shape.micro_batches; first += round) {
    const std::uint32_t end = std::min(first + round, shape.micro_batches);
    for (std::uint32_t chunk = 0; chunk < chunks; ++chunk) {
      for (std::uint32_t batch = first; batch < end; ++batch) order.emplace_back(chunk, batch);
    }
  }

  PipelineTable table = empty_table(looped_layout(shape.stages, chunks), shape);
  table.period = (shape.paired ? 1 : 2) * round * chunks;
  for (std::uint32_t stage = 0; stage < shape.stages; ++stage) {
    const std::size_t warm_up = std::min<std::size_t>(ahead(stage, round), order.size());
    std::vector<PipelinePass>& passes = table.passes[stage];
    passes.reserve(2 * order.size());
    for (std::size_t turn = 0; turn < order.size() + warm_up; ++turn) {
      if (turn < order.size()) {
        const auto [chunk, batch] = order[turn];
        passes.push_back({.kind = PassKind::forward,
                          .with_next = shape.paired && turn >= warm_up,
                          .chunk = (chunk * shape.stages) + stage,
                          .micro_batch = batch});
      }
      if (turn < warm_up) continue;
      const auto [chunk, batch] = order[turn - warm_up];
      passes.push_back({.kind = PassKind::backward,
                        .chunk = ((chunks - 1 - chunk) * shape.stages) + stage,
                        .micro_batch = batch});
    }
  }
  return table;
}

/// `count` times `numerator` over `denominator`, but no more than is worth deferring.
double in_weight_gradients(std::uint32_t count, double numerator, double denominator) {
  const double most = kMostDeferredAStage * count;
  return count * numerator >= most * denominator ? most : count * numerator / denominator;
}

/// Stage s starts `depth` x (stages after it) + 1 micro-batches before its first input gradient,
/// and its weight gradients trail by up to `wanted(s)`. Fewer do if they would not fit in the
/// memory that the stage has to spare beside the first.
PipelineTable zero_bubble(const PipelineShape& shape, std::uint32_t depth, const auto& wanted) {
  PipelineTable table = empty_table(looped_layout(shape.stages, 1), shape);
  const HeldBytes& held = shape.costs.held;
  for (std::uint32_t stage = 0; stage < shape.stages; ++stage) {
    const double room = in_weight_gradients(depth * stage, held.saved, held.deferred);
    const auto lag = static_cast<std::uint32_t>(
        std::min(std::ceil(wanted(stage) - kRatioSlack), std::floor(room + kRatioSlack)));
    PassList list{table, stage, {stage, stage}};
    for (std::uint32_t i = 0; i < depth * (shape.stages - 1 - stage); ++i) list.forward(0);
    for (std::uint32_t batch = 0; batch < shape.micro_batches; ++batch) {
      list.forward(0);
      list.input_gradient(0);
      if (batch >= lag) list.weight_gradient();
    }
    list.remaining_weight_gradients();
  }
  return table;
}

/// The eight steps of DeepSeek's code, for the stage that is `depth` from the nearer end of a
/// pipeline of 2 x `half` stages. Side 0 is the chunk that micro-batches reach first.
void write_dualpipe_stage(PassList list, std::uint32_t half, std::uint32_t depth,
                          std::uint32_t batches_a_side) {
  const std::uint32_t inner = half - 1 - depth;  // The stages between this one and the middle.
  for (std::uint32_t i = 0; i < 2 * inner; ++i) list.forward(0);
  for (std::uint32_t i = 0; i <= depth; ++i) {
    list.forward(0);
    list.forward(1);
  }
  for (std::uint32_t i = 0; i < inner; ++i) {
    list.split_backward(1);
    list.forward(1);
  }
  const std::uint32_t full = std::max(batches_a_side, 2 * half) - (2 * half) + depth + 1;
  for (std::uint32_t i = 0; i < full; ++i) {
    if (i == 0 && inner == 0) {
      list.forward(0);  // Its gradient has yet to come, so a shared slot would start late.
      list.backward(1);
    } else {
      list.paired(0);
    }
    list.paired(1);
  }
  for (std::uint32_t i = 0; i < inner; ++i) {
    list.backward(1);
    list.paired(1);
  }
  // The later half of these passes defer their weight gradients, to fill the waits that follow.
  for (std::uint32_t i = 0; i < 2 * (depth + 1); ++i) {
    if (i <= depth) {
      list.backward(1 - (i % 2));
    } else {
      list.input_gradient(1 - (i % 2));
    }
  }
  for (std::uint32_t i = 0; i < inner; ++i) {
    list.weight_gradient();
    list.input_gradient(0);
  }
  list.remaining_weight_gradients();
}

}  // namespace

std::uint32_t interleaving_round(std::uint32_t stages, std::uint32_t micro_batches) {
  std::uint32_t round = std::min(stages, micro_batches);
  while (micro_batches % round > 0 && micro_batches % round < stages) ++round;
  return round;
}

PipelineTable gpipe(const PipelineShape& shape) {
  return in_turns(shape, [](std::uint32_t, std::uint32_t) { return kNone; });
}

PipelineTable one_forward_one_backward(const PipelineShape& shape) {
  return in_turns(shape, [&](std::uint32_t stage, std::uint32_t round) {
    const std::uint32_t later = shape.stages - 1 - stage;
    if (shape.chunks_a_stage == 1 && !shape.paired) return later;
    // Interleaved and paired stages keep twice as far ahead, so that sends have time to arrive. Two
    // passes that share a slot cannot be of one micro-batch, which takes one more.
    return (2 * later) + ((shape.chunks_a_stage - 1) * round) + (shape.paired ? 1 : 0);
  });
}

PipelineTable zero_bubble_1p(const PipelineShape& shape) {
  return zero_bubble(shape, 1, [](std::uint32_t stage) { return 1.0 * stage; });
}

PipelineTable zero_bubble_2p(const PipelineShape& shape) {
  const PassCosts& costs = shape.costs;
  // A stage's last weight gradients are to last while its last micro-batch returns to the first
  // stage, and the next step's first one comes back from there.
  PipelineTable table = zero_bubble(shape, 2, [&](std::uint32_t stage) {
    return in_weight_gradients(stage, costs.forward + costs.input_gradient, costs.weight_gradient);
  });
  // No stage waits for another's optimiser, so steps overlap by the second of those two trips.
  for (std::uint32_t stage = 0; stage < shape.stages; ++stage) {
    const std::vector<PipelinePass>& passes = table.passes[stage];
    const auto last_input = std::ranges::find(passes.rbegin(), passes.rend(),
                                              PassKind::input_gradient, &PipelinePass::kind);
    const double fitting = in_weight_gradients(stage, costs.forward, costs.weight_gradient);
    table.carried_over.push_back(
        std::min(static_cast<std::uint32_t>(fitting + kRatioSlack),
                 static_cast<std::uint32_t>(last_input - passes.rbegin() - 1)));
  }
  return table;
}

PipelineTable zero_bubble_v(const PipelineShape& shape) {
  PipelineTable table = empty_table(v_layout(shape.stages), shape);
  const std::uint32_t batches = std::max(shape.micro_batches, (2 * shape.stages) - 1);
  for (std::uint32_t stage = 0; stage < shape.stages; ++stage) {
    const std::uint32_t down = shape.stages - stage;  // This stage and those after it.
    PassList list{table, stage, {stage, shape.stages + down - 1}};
    for (std::uint32_t i = 0; i + 1 < 2 * down; ++i) list.forward(0);
    for (std::uint32_t i = 0; i < stage; ++i) {
      list.forward(1);
      list.forward(0);
    }
    for (std::uint32_t i = 0; i < down; ++i) {
      list.forward(1);
      list.split_backward(1);
    }
    for (std::uint32_t i = shape.stages; i < batches; ++i) {
      for (const std::size_t side : {0U, 1U}) {
        list.forward(side);
        list.split_backward(side);
      }
    }
    for (std::uint32_t i = 0; i < stage; ++i) {
      list.input_gradient(0);
      list.input_gradient(1);
    }
    for (std::uint32_t i = 0; i < down; ++i) {
      list.input_gradient(0);
      list.weight_gradient();
    }
    list.remaining_weight_gradients();
  }
  return table;
}

PipelineTable dualpipe(const PipelineShape& shape) {
  PipelineTable table = empty_table(mirrored_layout(shape.stages), shape);
  for (std::uint32_t stage = 0; stage < shape.stages; ++stage) {
    const std::uint32_t mirror = shape.stages - 1 - stage;
    std::array chunks{stage, shape.stages + mirror};
    if (mirror < stage) std::swap(chunks[0], chunks[1]);
    write_dualpipe_stage({table, stage, chunks}, shape.stages / 2, std::min(stage, mirror),
                         table.micro_batches_of(0));
  }
  return table;
}

PipelineTable dualpipe_v(const PipelineShape& shape) {
  PipelineTable table = empty_table(v_layout(shape.stages), shape);
  for (std::uint32_t stage = 0; stage < shape.stages; ++stage) {
    write_dualpipe_stage({table, stage, {stage, (2 * shape.stages) - 1 - stage}}, shape.stages,
                         stage, shape.micro_batches);
  }
  return table;
}

}  // namespace astra::workloads
