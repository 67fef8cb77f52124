#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "astra_core/engine/cut_regions.hpp"
#include "astra_core/engine/network.hpp"

namespace astra {

/// The ranks of a graph that play regions, in groups. Regions do not depend on the ranks' speeds.
///
/// A rank's group is the communicator that it calls most often, if all its ranks run one program;
/// and otherwise the rank alone. The group's own collectives can be sure to take their isolated
/// times if whatever else uses its links is a joint collective that a member takes part in: the
/// program then says when that may be in flight.
class Regions {
 public:
  struct Group {
    std::shared_ptr<const ProgramRegions> program;
    std::vector<std::uint32_t> ranks;
    std::vector<Time> durations;  ///< By binding: the isolated times of its own collectives.
  };

  Regions() = default;
  /// Without `shares_links`, collectives never affect each other. `idle_network` makes a network of
  /// the graph's fabric, on which each group's collectives are timed.
  Regions(const ExecutionGraph& graph, bool shares_links,
          const std::function<std::unique_ptr<Network>()>& idle_network);

  [[nodiscard]] std::span<const Group> groups() const { return groups_; }
  /// `kNone` for a rank that plays every task.
  [[nodiscard]] std::uint32_t group_of(std::uint32_t rank) const {
    return group_of_.empty() ? kNone : group_of_[rank];
  }
  /// The region that begins with this task, if any.
  [[nodiscard]] const Region* at(TaskId id) const {
    return group_of(id.rank) == kNone ? nullptr : groups_[group_of(id.rank)].program->at(id.task);
  }
  /// Makes the rank and its group play every task.
  void exclude(std::uint32_t rank);

 private:
  std::vector<Group> groups_;
  std::vector<std::uint32_t> group_of_;
};

}  // namespace astra
