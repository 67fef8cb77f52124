#include "workloads/transformer/step/pipeline_traffic.hpp"

#include <cmath>

#include "workloads/transformer/step/host_costs.hpp"
#include "workloads/transformer/step/schedule.hpp"

namespace astra::workloads {

double PipelineTraffic::boundary_bytes() const {
  const double shares = plan_.sequence_parallel || plan_.scatter_activations ? plan_.tp : 1;
  return std::ceil(2.0 * plan_.micro_batch * plan_.seq_len * parts_.model.hidden / plan_.cp /
                   shares);
}

std::uint32_t PipelineTraffic::stages_to(std::uint32_t chunk) const {
  return chunk == kNone ? 0 : (layout_.stage_of[chunk] + plan_.pp - stage_) % plan_.pp;
}

void PipelineTraffic::wait_for_host() {
  if (!overlaps_sends(plan_))
    out_.compute("exchange", host_wait(HostCosts{plan_, parts_.npu}.exchange));
}

void PipelineTraffic::receive(const SlotPass& pass) {
  if (!pass.runs()) return;
  const std::uint32_t ahead =
      stages_to(layout_.source_of({.kind = pass.kind, .chunk = pass.chunk}));
  if (ahead == 0) return;
  const bool forward = pass.kind == PassKind::forward;
  for (std::uint32_t message = 0; message < pass.receives; ++message) {
    StepWriter::Ops started;
    out_.start_between_stages(
        forward ? "receive activations" : "receive gradients",
        {forward ? Partner::activations_from : Partner::gradients_from, ahead}, boundary_bytes(),
        started);
    out_.finish(started);
  }
  wait_for_host();
  if (plan_.sequence_parallel || !plan_.scatter_activations) return;
  out_.communicate({"tensor all-gather", Partner::tensor_group, boundary_bytes() * plan_.tp,
                    CollectiveKind::all_gather});
}

void PipelineTraffic::send(const PipelineSlot& slot) {
  StepWriter::Ops started;
  for (const SlotPass& pass : {slot.forward, slot.backward}) {
    if (!pass.runs()) continue;
    const std::uint32_t ahead =
        stages_to(layout_.target_of({.kind = pass.kind, .chunk = pass.chunk}));
    if (ahead == 0) continue;
    const bool forward = pass.kind == PassKind::forward;
    wait_for_host();
    out_.start_between_stages(forward ? "send activations" : "send gradients",
                              {forward ? Partner::activations_to : Partner::gradients_to, ahead},
                              boundary_bytes(), started);
  }
  if (!overlaps_sends(plan_)) out_.finish(started);
}

}  // namespace astra::workloads
