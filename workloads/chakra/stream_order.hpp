#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "workloads/workload.hpp"

namespace astra::workloads {

/// An operation of a converted PyTorch trace that ran on a stream of the device.
struct StreamOp {
  std::uint32_t op = 0;
  std::int64_t stream = 0;
  std::uint64_t start_micros = 0;  ///< 0 if the start was not recorded.
};

/// PyTorch's converter ties each kernel to its launch and to nothing else. These are the edges that
/// it leaves out: along each stream, into each collective from the kernel before it, and into a
/// kernel from a collective that it is seen to have waited for.
[[nodiscard]] std::vector<Dependencies::Edge> order_streams(std::vector<StreamOp> on_streams,
                                                            std::span<const Operation> ops);

}  // namespace astra::workloads
