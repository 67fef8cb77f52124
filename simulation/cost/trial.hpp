#pragma once

#include <map>
#include <vector>

#include "collectives/layout.hpp"
#include "simulation/cost/isolated_timer.hpp"
#include "simulation/lowering/phase_lowering.hpp"
#include "simulation/lowering/shifted_groups.hpp"

namespace astra::simulation {

/// Tries schedules out on groups that have one grid and run side by side, in step, on a network
/// that has nothing else to carry. Each round is routed once, for all schedules that have it.
class Trial {
 public:
  /// Keeps references to the first two.
  Trial(const topologies::Topology& topology, PhaseLowering& schedules,
        std::vector<collectives::Layout> groups);
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;

  /// The first group's layout, for which the schedules are made.
  [[nodiscard]] const collectives::Layout& layout() const { return groups_.front(); }

  [[nodiscard]] Time time(const collectives::Schedule& schedule);
  /// The seconds for which the schedule keeps its busiest link in use.
  [[nodiscard]] double busiest_link(const collectives::Schedule& schedule);

 private:
  [[nodiscard]] std::uint32_t block_size(const Bundle& bundle) const;
  [[nodiscard]] FootprintId route(const Bundle& bundle);
  [[nodiscard]] std::vector<FootprintId> routes_of(const WiredSchedule& wired);

  const topologies::Topology& topology_;
  PhaseLowering& schedules_;
  std::vector<collectives::Layout> groups_;  ///< Without those that `shifted_` spares.
  ShiftedGroups shifted_;
  Fabric fabric_;
  Router router_;
  IsolatedTimer isolated_;
  std::map<const Bundle*, FootprintId> footprints_;
  std::map<collectives::Schedule, Time> times_;
};

}  // namespace astra::simulation
