#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "astra_core/keys/section.hpp"
#include "astra_core/names.hpp"
#include "astra_core/units.hpp"

namespace astra::workloads {

/// The framework whose rules say which plans would start.
enum class Framework : std::uint8_t { any, megatron, fsdp, torchtitan, maxtext };

constexpr auto kFrameworks = std::to_array<Named<Framework>>({
    {"any", Framework::any},
    {"megatron", Framework::megatron},
    {"fsdp", Framework::fsdp},
    {"torchtitan", Framework::torchtitan},
    {"maxtext", Framework::maxtext},
});

/// The constants of the training software stack. `stack_keys()` says what each means. With the
/// defaults here, the software costs no time; settings start from a preset instead.
struct Stack {
  std::string name;
  double kernel_speed = 1;
  double attention_speed = 1;
  Time launch_time{};
  double exchange_traffic = 0;
  Time step_overhead{};
  Time slot_overhead{};
  Time exchange_overhead{};
  double jitter = 0;
  bool master_gradients = false;
  bool parallel_loss = false;
  bool trims_recompute = false;
  Framework framework = Framework::any;
  // docs/models/memory.md has the sources of these three.
  Bytes runtime_memory = 2_GiB;
  Bytes group_memory = 600_MiB;
  double fragmentation = 0.02;
  friend bool operator==(const Stack&, const Stack&) = default;
};

[[nodiscard]] const Section<Stack>& stack_keys();

}  // namespace astra::workloads
