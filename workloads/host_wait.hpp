#pragma once

#include <algorithm>
#include <cmath>

namespace astra::workloads {

/// How long a device waits for its host in a pass whose kernels take `device` and whose launches
/// take `host`. The slower of the two sets the pace. Where they are close, each holds the other up
/// at times, since kernels are uneven and the host's lead is short: so the maximum is a soft one.
[[nodiscard]] inline double wait_for_launches(double device, double host) {
  if (host == 0) return 0;
  return std::max(std::sqrt(std::hypot(device * device, host * host)) - device, 0.0);
}

}  // namespace astra::workloads
