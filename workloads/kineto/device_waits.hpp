#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "workloads/kineto/timeline.hpp"

namespace astra::workloads::kineto {

using OpList = std::vector<std::uint32_t>;

/// What waits for the device, beyond the order of each stream.
struct DeviceWaits {
  std::vector<OpList> of_op;                ///< Ops of other streams, which started before it.
  std::map<std::uint32_t, OpList> of_call;  ///< The calls that block their thread.
};

/// Follows the profile's own records of waits where it has them. Elsewhere it infers them from the
/// calls around each launch, and keeps a guess only if the recorded times agree with it.
[[nodiscard]] DeviceWaits find_device_waits(const Timeline& timeline);

}  // namespace astra::workloads::kineto
