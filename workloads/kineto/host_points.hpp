#pragma once

#include <cstdint>
#include <vector>

#include "workloads/kineto/device_waits.hpp"

namespace astra::workloads::kineto {

/// An instant at which a thread gives work to the device or to another thread, or takes it back.
/// The host's time is the stretches between such points.
struct HostPoint {
  Nanos time = 0;
  std::uint32_t thread = 0;
  std::uint32_t launch = kNone;       ///< The call whose ops may start from here.
  const OpList* awaited = nullptr;    ///< Ops that the thread was blocked on.
  std::vector<std::uint32_t> wakers;  ///< Earlier points of the threads that it took over from.
  /// If a step begins or ends here: 0 at the start of the first, and k after the k-th.
  std::uint32_t mark = kNone;
};

/// The points of all threads, in order of time. Threads that do no work have none.
[[nodiscard]] std::vector<HostPoint> find_host_points(const Timeline& timeline,
                                                      const DeviceWaits& waits);

}  // namespace astra::workloads::kineto
