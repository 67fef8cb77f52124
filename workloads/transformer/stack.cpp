#include "workloads/transformer/stack.hpp"

#include <array>

namespace astra::workloads {
namespace {

double parse_kernel_speed(const Field& field) {
  const double speed = parse_share(field);
  if (speed < 0.01 || speed > 10) {
    field.refuse("is not a speed relative to the NPU's efficiency", "give a value from 0.01 to 10");
  }
  return speed;
}

double parse_jitter(const Field& field) {
  const double share = parse_share(field);
  if (share > 0.5) field.refuse("is not a small share of a kernel's time", "give at most 50%");
  return share;
}

}  // namespace

const Section<Stack>& stack_keys() {
  static const Section<Stack> keys{
      {"name", "The stack's name in results",
       [](Stack& stack, const Field& field) { stack.name = field.text; },
       [](const Stack& stack) { return stack.name; }},
      {{"kernel_speed", "The speed of its GEMMs and attention, relative to the NPU's efficiency"},
       &Stack::kernel_speed,
       codec::kNumber<parse_kernel_speed>},
      {{"attention_speed", "Multiplies kernel_speed for fused attention"},
       &Stack::attention_speed,
       codec::kNumber<parse_kernel_speed>},
      {{"launch_time", "The host's time to launch each kernel, collective, send or receive"},
       &Stack::launch_time,
       codec::long_time},
      {{"exchange_traffic",
        "The bytes of memory traffic that each byte communicated takes from compute"},
       &Stack::exchange_traffic,
       codec::kNumber<parse_number>},
      {{"step_overhead", "The host's time once a step, for data, the gradient norm and logging"},
       &Stack::step_overhead,
       codec::long_time},
      {{"slot_overhead", "The host's time for each pass in a pipeline's schedule"},
       &Stack::slot_overhead,
       codec::long_time},
      {{"exchange_overhead",
        "The host's time for each blocking send or receive, and "
        "each tensor or context collective between nodes"},
       &Stack::exchange_overhead,
       codec::long_time},
      {{"jitter", "The mean delay of an NPU's kernels, as a share; all wait for the slowest"},
       &Stack::jitter,
       codec::kNumber<parse_jitter>},
      {{"master_gradients", "Whether the optimiser makes an fp32 copy of 16-bit gradients"},
       &Stack::master_gradients,
       codec::boolean},
      {{"parallel_loss", "Whether an unfused loss leaves the logits split among tensor ranks"},
       &Stack::parallel_loss,
       codec::boolean},
      {{"trims_recompute", "Whether recomputation stops once all that is needed has been made"},
       &Stack::trims_recompute,
       codec::boolean},
      {{"framework",
        "Whose rules say which plans would start: megatron, torchtitan, fsdp, maxtext or any"},
       &Stack::framework,
       codec::kChoice<kFrameworks>},
      {{"runtime_memory", "What the driver and the runtime take of an NPU's memory"},
       &Stack::runtime_memory,
       codec::size},
      {{"group_memory", "The communication buffers of each communicator that a rank is in"},
       &Stack::group_memory,
       codec::size},
      {{"fragmentation",
        "Memory that the allocator cannot use, as a share of the activations and temporaries"},
       &Stack::fragmentation,
       codec::kNumber<parse_share>},
  };
  return keys;
}

}  // namespace astra::workloads
