#pragma once

#include <memory>

#include "collectives/planner.hpp"
#include "simulation/settings/settings.hpp"

namespace astra {

/// A cluster as those who plan its collectives see it.
class PlanningView {
 public:
  /// Keeps references to all four. `routed` is the cluster's topology; if it is null, one is built.
  PlanningView(const Settings& settings, const Cluster& cluster, const Topology* routed,
               Warnings& warnings);
  PlanningView(const PlanningView&) = delete;
  PlanningView& operator=(const PlanningView&) = delete;

  /// With its faults and its own routing.
  [[nodiscard]] const Topology& routed() const { return routed_; }
  /// Algorithms are chosen on this, since no library knows which flows a hash makes collide.
  [[nodiscard]] const Topology& sprayed() const { return sprayed_; }
  /// The same without faults, which is all that NCCL sees.
  [[nodiscard]] const Topology& healthy() const { return faultless_ ? *faultless_ : sprayed_; }

  [[nodiscard]] nccl::Model& nccl() { return nccl_; }
  [[nodiscard]] Planner& planner() { return planner_; }

 private:
  // Each is null where another topology serves.
  std::shared_ptr<const Topology> built_;
  std::shared_ptr<const Topology> unhashed_;
  std::shared_ptr<const Topology> faultless_;
  const Topology& routed_;
  const Topology& sprayed_;
  nccl::Model nccl_;
  Planner planner_;
};

}  // namespace astra
