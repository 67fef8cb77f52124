#include "workloads/transformer/planning/stack_offers.hpp"

namespace astra::workloads {

StackOffers offers_of(Framework framework) {
  using enum PipelineSchedule;
  constexpr Offloads kState = kOffloadOptimizer | kOffloadWeights;
  constexpr Offloads kAllButWeights = kOffloadOptimizer | kOffloadActivations;
  const std::vector<std::uint8_t> any_eighths{1, 2, 3, 4, 5, 6, 7};
  switch (framework) {
    case Framework::megatron:  // --optimizer-cpu-offload, and --recompute-method block.
      return {.schedules = {one_forward_one_backward},
              .offloads = {0, kOffloadOptimizer},
              .recomputed_eighths = any_eighths,
              .recomputes_by_chunk = true};
    case Framework::fsdp:  // CPUOffload, and a policy for which layers to wrap.
      return {.schedules = {one_forward_one_backward},
              .offloads = {0, kState},
              .recomputed_eighths = any_eighths};
    case Framework::torchtitan:  // enable_cpu_offload, and checkpoints of every n-th layer.
      return {.schedules = {one_forward_one_backward, zero_bubble_v, dualpipe_v},
              .offloads = {0, kState},
              .recomputed_eighths = {1, 2, 4}};
    case Framework::maxtext:  // Its layers are one scanned loop, with one policy.
      return {.schedules = {one_forward_one_backward},
              .offloads = {0, kOffloadOptimizer, kOffloadActivations, kAllButWeights}};
    case Framework::any:
      break;
  }
  return {.schedules = {one_forward_one_backward, zero_bubble_1p, zero_bubble_2p, zero_bubble_v,
                        dualpipe, dualpipe_v},
          .offloads = {0, kOffloadOptimizer, kOffloadActivations, kAllButWeights, kState,
                       kState | kAllButWeights},
          .recomputed_eighths = any_eighths};
}

}  // namespace astra::workloads
