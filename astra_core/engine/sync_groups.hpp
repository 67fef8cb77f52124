#pragma once

#include <cstdint>
#include <vector>

#include "astra_core/engine/execution_graph.hpp"

namespace astra {

/// A communicator that each of its ranks calls more often than any other, such as a tensor group.
struct SyncGroup {
  std::uint32_t communicator = 0;
  std::vector<std::uint32_t> ranks;
};

/// Finds the groups whose ranks have one program and constant speeds, and whose collectives are all
/// joint.
[[nodiscard]] std::vector<SyncGroup> find_sync_groups(const ExecutionGraph& graph);

}  // namespace astra
