#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "astra_core/engine/execution_graph.hpp"
#include "simulation/cost/chooser.hpp"
#include "simulation/lowering/lower.hpp"

namespace astra::simulation {

/// Adds communicators and their collectives to a graph. Groups of one shape get one schedule,
/// and a group's collectives share footprints.
class CollectiveTable {
 public:
  /// Keeps references to all its arguments. `view` is that of the settings' cluster.
  CollectiveTable(const Settings& settings, ClusterView& view, Router& router,
                  ExecutionGraph& graph, Warnings& warnings);

  /// Numbers a cohort: groups that run side by side. Gives none if that would change no choice.
  [[nodiscard]] std::uint32_t add_cohort(const std::vector<std::vector<NpuId>>& groups);
  /// Adds a communicator, whose `npus` are by group rank and are one of the groups of `cohort`.
  /// `listed` is as for `ScheduleBuilder::candidates`. A `chunk_schedule` runs all its collectives.
  std::uint32_t add_communicator(
      std::vector<NpuId> npus, bool listed, std::uint32_t cohort = kNone,
      const collectives::synthesis::ChunkSchedule* chunk_schedule = nullptr);
  /// Adds the communicator of one of the groups of a job's workload.
  std::uint32_t add_communicator(const PlacedJob& job, std::uint32_t group);

  /// The call that a rank makes `times` times in all. Its collective is added and routed if it is
  /// new.
  [[nodiscard]] Call call(std::uint32_t communicator, std::uint32_t group_rank,
                          const collectives::CollectiveRequest& request, std::int64_t times);

  /// Notes the bytes and transfers of all the calls, and how they are run.
  void add_traffic(Lowered& lowered) const;
  void add_uses(Lowered& lowered) const;

  void refuse_unused_schedules() const { chooser_.refuse_unused_schedules(); }

 private:
  /// A communicator in one arrangement.
  struct Arranged {
    collectives::Layout layout;
    std::uint32_t shape = 0;
    std::map<const Bundle*, FootprintId> footprints;
  };
  /// A collective that a communicator has called before.
  struct Known {
    std::uint32_t collective = 0;
    const Arranged* arranged = nullptr;  ///< Null if its schedule is joint.
  };
  struct Communicator {
    std::vector<NpuId> npus;
    bool listed = false;
    std::uint32_t cohort = kNone;
    const collectives::synthesis::ChunkSchedule* chunk_schedule = nullptr;
    std::map<collectives::Arrangement, Arranged> arrangements;
    std::map<collectives::CollectiveRequest, Known> collectives;
  };
  /// A decision on how to run a collective, once it is lowered.
  struct Decided {
    std::uint32_t lowered_schedule = 0;
    CollectiveUse use;
  };

  [[nodiscard]] std::vector<std::uint32_t> cohorts_of(const PlacedJob& job);
  Known add_collective(Communicator& communicator, const collectives::CollectiveRequest& request);
  Decided& lower_decided(const collectives::Decision& decision, const Arranged& arranged,
                         const collectives::CollectiveRequest& request);
  Known add_uneven(Communicator& communicator, const collectives::CollectiveRequest& request);
  /// Appends the collective that runs a schedule on a communicator's links.
  Known wire(Decided& decided, Arranged& arranged);
  Arranged& arrange(Communicator& communicator, collectives::Arrangement arrangement);
  std::uint32_t schedule_for(const collectives::Schedule& schedule);
  std::uint32_t add_schedule(WiredSchedule wired);
  FootprintId footprint_of(Arranged& arranged, const Bundle* bundle);

  Grain grain_;
  bool hashes_routes_;
  bool cohorts_matter_;
  collectives::ScheduleBuilder& builder_;
  std::optional<ClusterView> chosen_for_;  ///< If the choices are those of another cluster.
  PhaseLowering phase_lowering_;
  Chooser chooser_;
  Router& router_;
  ExecutionGraph& graph_;
  std::map<NpuId, std::vector<std::uint32_t>> cohorts_;  ///< By a job's first NPU, and group.
  std::vector<Communicator> communicators_;
  /// By decision, shape and root.
  std::map<std::tuple<const collectives::Decision*, std::uint32_t, std::uint32_t>, Decided>
      decided_;
  std::deque<Decided> uneven_;
  std::map<collectives::Schedule, std::uint32_t> schedules_;
  std::vector<WiredSchedule> wirings_;  ///< By schedule.
  std::vector<Decided*> decided_for_;   ///< By collective; null for a group of one.
  std::vector<std::int64_t> runs_;      ///< By collective.
};

}  // namespace astra::simulation
