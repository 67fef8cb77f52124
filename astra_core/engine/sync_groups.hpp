#pragma once

#include <cstdint>
#include <vector>

#include "astra_core/engine/execution_graph.hpp"

namespace astra {

/// A communicator that all its members meet most often, such as a tensor group.
struct SyncGroup {
  std::uint32_t communicator = 0;
  std::vector<std::uint32_t> ranks;
};

/// Those whose members have one program and constant speeds, and call the same joint collectives
/// of it.
[[nodiscard]] std::vector<SyncGroup> find_sync_groups(const ExecutionGraph& graph);

}  // namespace astra
