#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "workloads/kineto/timeline.hpp"

namespace astra::workloads::kineto {

/// Entries of `RankEvents::ops`.
using OpList = std::vector<std::uint32_t>;

/// What waits for the device, beyond the order of each stream.
struct DeviceWaits {
  /// For each device op, the ops of other streams that it waited for.
  std::vector<OpList> of_op;
  /// For each call that blocked its thread, the ops that it waited for.
  std::map<std::uint32_t, OpList> of_call;
};

/// Follows the profile's own records of waits where it has them. Elsewhere it infers them from the
/// calls around each launch, and keeps a guess only if the recorded times agree with it.
[[nodiscard]] DeviceWaits find_device_waits(const Timeline& timeline);

}  // namespace astra::workloads::kineto
