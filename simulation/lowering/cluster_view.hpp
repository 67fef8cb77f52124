#pragma once

#include <memory>

#include "collectives/schedule_builder.hpp"
#include "simulation/settings/settings.hpp"

namespace astra::simulation {

/// The topologies and the libraries' models from which a cluster's collectives get their schedules.
class ClusterView {
 public:
  /// Keeps references to its arguments. `routed` is the cluster's topology, or null to build one.
  ClusterView(const Settings& settings, const Cluster& cluster, const topologies::Topology* routed,
              Warnings& warnings);
  ClusterView(const ClusterView&) = delete;
  ClusterView& operator=(const ClusterView&) = delete;

  /// The topology with its faults and its own routing.
  [[nodiscard]] const topologies::Topology& routed() const { return routed_; }
  /// The topology with spraying. Algorithms are chosen on it, since no library knows which flows a
  /// hash makes collide.
  [[nodiscard]] const topologies::Topology& sprayed() const { return sprayed_; }
  /// The sprayed topology without its faults, which is all that NCCL sees.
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
