#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "collectives/layout.hpp"
#include "simulation/lowering/link_weights.hpp"
#include "simulation/lowering/router.hpp"

namespace astra::simulation {

/// Spares the routing of groups that run one schedule in step, where shifts of the NPUs' digits
/// carry them onto one another, as they do the data-parallel groups of a server's rails. One group
/// of each orbit is routed, and each orbit of links is one resource, with the load that all the
/// groups put on any link of it.
class ShiftedGroups final : public LoadSum {
 public:
  /// Erases the groups that others stand for. No two have an NPU in common, and the first is kept.
  /// Keeps a reference to the topology.
  ShiftedGroups(const topologies::Topology& topology, std::vector<collectives::Layout>& groups);

  /// Whether any group was erased. If so, the router of the rest must sum with this.
  [[nodiscard]] bool spares_any() const { return copies_ > 1; }

  void add(std::span<const topologies::Hop> hops, double weight) override;
  void finish(Router& router, std::vector<Load>& loads) override;

 private:
  const topologies::Topology& topology_;
  std::vector<topologies::Digit> digits_;
  std::uint32_t copies_ = 1;  ///< The groups that each one stands for.
  LinkWeights links_;         ///< Of the footprint at hand, as are the orbits.
  LinkWeights orbits_;
};

}  // namespace astra::simulation
