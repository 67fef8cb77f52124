#pragma once

#include <memory>

#include "collectives/schedule_builder.hpp"
#include "simulation/settings/settings.hpp"

namespace astra::simulation {

/// A cluster as those who plan its collectives see it.
class ClusterView {
 public:
  /// Keeps references to all four. `routed` is the cluster's topology; if it is null, one is built.
  ClusterView(const Settings& settings, const Cluster& cluster, const topologies::Topology* routed,
              Warnings& warnings);
  ClusterView(const ClusterView&) = delete;
  ClusterView& operator=(const ClusterView&) = delete;

  /// With its faults and its own routing.
  [[nodiscard]] const topologies::Topology& routed() const { return routed_; }
  /// Algorithms are chosen on this, since no library knows which flows a hash makes collide.
  [[nodiscard]] const topologies::Topology& sprayed() const { return sprayed_; }
  /// The same without faults, which is all that NCCL sees.
  [[nodiscard]] const topologies::Topology& healthy() const {
    return faultless_ ? *faultless_ : sprayed_;
  }

  [[nodiscard]] collectives::nccl::Model& nccl() { return nccl_; }
  [[nodiscard]] collectives::ScheduleBuilder& builder() { return builder_; }

 private:
  // Each is null where another topology serves.
  std::shared_ptr<const topologies::Topology> built_;
  std::shared_ptr<const topologies::Topology> unhashed_;
  std::shared_ptr<const topologies::Topology> faultless_;
  const topologies::Topology& routed_;
  const topologies::Topology& sprayed_;
  collectives::nccl::Model nccl_;
  collectives::ScheduleBuilder builder_;
};

}  // namespace astra::simulation
