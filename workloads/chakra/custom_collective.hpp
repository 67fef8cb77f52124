#pragma once

#include <string>

#include "workloads/workload.hpp"

namespace astra::workloads {

/// ASTRA-sim's custom collective: the traces PREFIX.i.et, as a workload of sends, receives and
/// compute whose ranks are positions in a group. Any other trace node is refused, and so is a set
/// that cannot finish.
[[nodiscard]] Workload read_custom_collective(const std::string& prefix);

}  // namespace astra::workloads
