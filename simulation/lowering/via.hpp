#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "astra_core/quantity.hpp"
#include "topologies/topology.hpp"

// Routes that must cross a given switch. The topology must not pool its links.

namespace astra::simulation {

/// Finds switches and NPUs by the names that users give them.
class VertexNames {
 public:
  explicit VertexNames(const topologies::Topology& topology);
  /// The vertex with this name. Refuses a name that the network does not have.
  [[nodiscard]] std::uint32_t find(const Field& name) const;

 private:
  std::map<std::string, std::uint32_t> vertices_;  ///< In lower case.
};

/// Keeps those of the paths from `Topology::next_hops` that cross `vertex`, in their proportions.
/// False if none does.
[[nodiscard]] bool keep_paths_through(const topologies::Topology& topology, std::uint32_t vertex,
                                      topologies::Route& route);

/// Keeps one path, which `hash` chooses in proportion to the shares.
void keep_one_path(const topologies::Topology& topology, std::uint64_t hash,
                   topologies::Route& route);

}  // namespace astra::simulation
