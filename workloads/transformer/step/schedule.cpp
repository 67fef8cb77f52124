#include "workloads/transformer/step/schedule.hpp"

#include <algorithm>
#include <array>

#include "workloads/pipeline/schedules.hpp"
#include "workloads/transformer/step/layer_split.hpp"

namespace astra::workloads {
namespace {

struct ScheduleRow {
  ScheduleTraits traits;
  ChunkLayout (*layout)(const Plan&);
  PipelineTable (*write)(const PipelineShape&);
  /// After so many micro-batches for each stage, every stage has had its most in flight. It is 0 if
  /// there is no such number.
  std::uint32_t rounds_to_fill;
};

ChunkLayout in_loops(const Plan& plan) { return looped_layout(plan.pp, plan.vpp); }
ChunkLayout in_a_v(const Plan& plan) { return v_layout(plan.pp); }
ChunkLayout from_both_ends(const Plan& plan) { return mirrored_layout(plan.pp); }
ChunkLayout as_listed(const Plan& plan) { return plan.schedule_table->layout; }

/// Indexed by `PipelineSchedule`.
constexpr auto kScheduleRows = std::to_array<ScheduleRow>({
    {{"1F1B"}, in_loops, one_forward_one_backward, 3},
    {{"GPipe"}, in_loops, gpipe, 0},
    {{"1F1B"}, in_loops, one_forward_one_backward, 3},
    {{.label = "ZB-1p", .vpp = 1, .splits_backward = true}, in_loops, zero_bubble_1p, 2},
    {{.label = "ZB-2p", .vpp = 1, .splits_backward = true}, in_loops, zero_bubble_2p, 18},
    {{.label = "ZB-V", .vpp = 2, .splits_backward = true}, in_a_v, zero_bubble_v, 3},
    {{.label = "DualPipe", .vpp = 1, .splits_backward = true}, from_both_ends, dualpipe, 3},
    {{.label = "DualPipeV", .vpp = 2, .splits_backward = true}, in_a_v, dualpipe_v, 3},
    {{.label = "a schedule from a table", .splits_backward = true}, as_listed, nullptr, 0},
});
static_assert(kScheduleRows.size() == index_of(PipelineSchedule::table) + 1);

const ScheduleRow& row_of(const Plan& plan) {
  return kScheduleRows[index_of(plan.pipeline_schedule)];
}

bool takes_turns(const Plan& plan) { return row_of(plan).write == one_forward_one_backward; }

PipelineShape shape_of_pipeline(const Plan& plan, const ModelBlocks& blocks) {
  PipelineShape shape{.stages = plan.pp,
                      .micro_batches = plan.micro_batches(),
                      .chunks_a_stage = plan.vpp,
                      .round = interleaving_round(plan.pp, plan.micro_batches()),
                      .paired = plan.overlap_micro_batches && takes_turns(plan)};
  if (!row_of(plan).traits.splits_backward) return shape;
  PerBlock layers(blocks.kind_count);
  for (const std::uint32_t kind : blocks.layers) ++layers[kind];
  PassCosts& costs =
      shape.costs = {.forward = 0, .input_gradient = 0, .weight_gradient = 0, .held = {}};
  for (std::size_t kind = 0; kind < layers.size(); ++kind) {
    const Block& block = blocks.kinds[kind];
    costs.forward += layers[kind] * block.forward.work().seconds;
    costs.input_gradient += layers[kind] * block.input_gradient.work().seconds;
    costs.weight_gradient += layers[kind] * block.weight_gradient.work().seconds;
    costs.held.saved += layers[kind] * block.saved_bytes;
    costs.held.deferred += layers[kind] * block.deferred_bytes;
  }
  return shape;
}

}  // namespace

const ScheduleTraits& traits_of(PipelineSchedule schedule) {
  return kScheduleRows[index_of(schedule)].traits;
}

std::uint32_t vpp_of_schedule(const Plan& request) {
  if (request.pipeline_schedule != PipelineSchedule::table || !request.schedule_table) {
    return row_of(request).traits.vpp;
  }
  const ChunkLayout& layout = request.schedule_table->layout;
  return (layout.model_chunks + layout.stages - 1) / layout.stages;
}

std::uint32_t model_chunks(const Plan& plan) {
  return plan.pipeline_schedule == PipelineSchedule::table
             ? plan.schedule_table->layout.model_chunks
             : plan.pp * plan.vpp;
}

ChunkLayout chunk_layout(const Plan& plan) { return row_of(plan).layout(plan); }

bool pairs_passes(const Plan& plan) {
  if (plan.pipeline_schedule == PipelineSchedule::table) {
    return std::ranges::any_of(plan.schedule_table->passes, [](const auto& passes) {
      return std::ranges::any_of(passes, &PipelinePass::with_next);
    });
  }
  return plan.pipeline_schedule == PipelineSchedule::dualpipe ||
         plan.pipeline_schedule == PipelineSchedule::dualpipe_v ||
         (plan.overlap_micro_batches && takes_turns(plan));
}

bool overlaps_sends(const Plan& plan) {
  // Megatron's training/arguments.py turns `overlap_p2p_comm` off unless it interleaves.
  const bool is_turned_off = plan.stack.framework == Framework::megatron && plan.vpp == 1 &&
                             takes_turns(plan) && !plan.overlap_micro_batches;
  return plan.overlap_pipeline && !is_turned_off;
}

PipelineTable pipeline_table(const Plan& plan, const ModelBlocks& blocks) {
  if (plan.pipeline_schedule == PipelineSchedule::table) return *plan.schedule_table;
  return row_of(plan).write(shape_of_pipeline(plan, blocks));
}

PipelineTable abridged_table(const Plan& plan, const ModelBlocks& blocks) {
  const ScheduleRow& row = row_of(plan);
  if (row.rounds_to_fill == 0) return pipeline_table(plan, blocks);
  PipelineShape shape = shape_of_pipeline(plan, blocks);
  const bool is_plain = takes_turns(plan) && plan.vpp == 1 && !shape.paired;
  const bool has_rounds = takes_turns(plan) && plan.vpp > 1;
  const std::uint32_t round = has_rounds ? shape.round : plan.pp;
  const std::uint32_t needed = (is_plain ? 1 : row.rounds_to_fill) * round;
  // A short last round, or one more micro-batch in one direction, changes how the step ends.
  const std::uint32_t remainder = is_plain ? 0 : shape.micro_batches % round;
  shape.micro_batches = std::min(shape.micro_batches, needed + remainder);
  return row.write(shape);
}

}  // namespace astra::workloads
