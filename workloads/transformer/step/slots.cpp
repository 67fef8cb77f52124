#include "workloads/transformer/step/slots.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "workloads/transformer/step/sharding.hpp"

namespace astra::workloads {
namespace {

std::vector<PipelineSlot> in_slots(const std::vector<PipelinePass>& passes) {
  std::vector<PipelineSlot> slots;
  slots.reserve(passes.size());
  bool shares_slot = false;
  for (const PipelinePass& pass : passes) {
    if (!std::exchange(shares_slot, pass.with_next)) slots.emplace_back();
    SlotPass& own = pass.kind == PassKind::forward ? slots.back().forward : slots.back().backward;
    own = {.chunk = pass.chunk, .kind = pass.kind, .receives = pass.receives};
  }
  return slots;
}

void mark_gathers(std::vector<PipelineSlot>& slots, std::size_t chunks, const Plan& plan) {
  const Sharding sharding{plan};
  if (!sharding.gathers_for_passes && !(sharding.gathers_updates && plan.overlap_parameters))
    return;
  const KeepWeights kept = sharding.keeps;
  std::vector<bool> whole(chunks);
  for (PipelineSlot& slot : slots) {
    for (SlotPass* pass : {&slot.forward, &slot.backward}) {
      // A weight's gradient comes of activations alone.
      if (!pass->runs() || pass->kind == PassKind::weight_gradient) continue;
      pass->gathers = !whole[pass->chunk];
      whole[pass->chunk] = kept == KeepWeights::step ||
                           (kept == KeepWeights::backward && pass->kind == PassKind::forward);
    }
  }
}

void mark_reductions(std::vector<PipelineSlot>& slots, std::size_t chunks, const Plan& plan) {
  const bool each_pass = Sharding{plan}.reduces_each_pass;
  if (!each_pass && !plan.overlap_gradients) return;
  std::vector<bool> has_later(chunks);
  for (PipelineSlot& slot : std::views::reverse(slots)) {
    SlotPass& pass = slot.backward;
    if (!pass.runs() || pass.kind == PassKind::input_gradient) continue;
    if (each_pass) pass.reduction = GradientReduction::partial;
    if (!has_later[pass.chunk]) pass.reduction = GradientReduction::last;
    has_later[pass.chunk] = true;
  }
}

}  // namespace

std::vector<PipelineSlot> slots_of(const PipelineTable& table, std::uint32_t stage,
                                   const Plan& plan) {
  std::vector<PipelineSlot> slots = in_slots(table.passes[stage]);
  // One step stands for all, so it starts with what the one before has left.
  if (!table.carried_over.empty()) {
    std::ranges::rotate(slots, slots.end() - table.carried_over[stage]);
  }
  mark_gathers(slots, table.layout.stage_of.size(), plan);
  mark_reductions(slots, table.layout.stage_of.size(), plan);
  return slots;
}

}  // namespace astra::workloads
