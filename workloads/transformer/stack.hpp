#pragma once

#include <span>
#include <string>

#include "astra_core/units.hpp"
#include "workloads/transformer/member_key.hpp"

namespace astra {

/// The constants of the training software. `stack_keys()` says what each means. As they stand here,
/// the software costs nothing; settings start from a preset instead.
struct Stack {
  std::string name;
  double kernel_speed = 1;
  double attention_speed = 1;
  Time launch_time{};
  double exchange_traffic = 0;
  Time step_overhead{};
  friend bool operator==(const Stack&, const Stack&) = default;
};

[[nodiscard]] std::span<const MemberKey<Stack>> stack_keys();

}  // namespace astra
