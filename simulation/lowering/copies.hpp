#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "astra_core/engine/execution_graph.hpp"
#include "simulation/lowering/router.hpp"
#include "simulation/settings/settings.hpp"

namespace astra::simulation {

/// Puts copies to the host and to storage on a graph's fabric. Host links and storage are no part
/// of the topology, so their resources follow those of its links.
class Copies {
 public:
  /// Keeps references to all its arguments.
  Copies(const Cluster& cluster, const topologies::Topology& topology, Router& router)
      : cluster_{cluster}, topology_{topology}, router_{router} {}

  /// Notes that this connection of the graph is where an NPU's copies along a path go.
  void add(std::uint32_t connection, NpuId npu, workloads::CopyPath path);
  /// Gives those connections their footprints. No link may be routed afterwards.
  void finish(ExecutionGraph& graph) const;

 private:
  /// One NPU's copies along one path.
  struct Way {
    std::optional<ResourceId> link;  ///< The network's link that they cross, if any.
    std::vector<std::uint32_t> connections;
  };

  [[nodiscard]] std::optional<ResourceId> link_to_storage(NpuId npu, bool writes);

  const Cluster& cluster_;
  const topologies::Topology& topology_;
  Router& router_;
  std::map<std::pair<NpuId, workloads::CopyPath>, Way> ways_;
  topologies::Route route_;
};

}  // namespace astra::simulation
