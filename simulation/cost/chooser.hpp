#pragma once

#include <deque>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "simulation/cost/synthesizer.hpp"
#include "simulation/cost/trial.hpp"
#include "simulation/lowering/cluster_view.hpp"

namespace astra::simulation {

/// Decides how each collective runs. Where the policy leaves that open, the engine plays the
/// candidates, on all the groups that run side by side. Groups that are alike get one decision.
class Chooser {
 public:
  /// The communicator that calls a collective, as it is arranged for the first of its candidates.
  struct Caller {
    std::span<const NpuId> npus;  ///< In the order of the group ranks.
    const collectives::Layout& layout;
    std::uint32_t shape = 0;
    std::uint32_t cohort = kNone;  ///< `kNone` if the communicator runs alone.
    bool listed = false;           ///< As for `ScheduleBuilder::candidates`.
  };

  /// Keeps references to all five. Algorithms are chosen on `view`, and schedules are synthesised
  /// for `topology`, which is the settings' own.
  Chooser(const Settings& settings, const topologies::Topology& topology, ClusterView& view,
          PhaseLowering& schedules, Warnings& warnings);

  /// Registers a cohort: disjoint groups of one size that run their collectives at the same time.
  /// Returns its number.
  [[nodiscard]] std::uint32_t add_cohort(std::vector<std::vector<NpuId>> groups);

  /// The ways in which the policy lets the collective run. `listed` is as for
  /// `ScheduleBuilder::candidates`. A `chunk_schedule` takes the place of any algorithm.
  [[nodiscard]] std::vector<collectives::Decision> candidates(
      const collectives::CollectiveRequest& request, std::span<const NpuId> npus, bool listed,
      const collectives::synthesis::ChunkSchedule* chunk_schedule);
  /// Chooses among the candidates. The decision lives as long as the chooser, and serves only this
  /// kind and size.
  [[nodiscard]] const collectives::Decision& decide(
      const collectives::CollectiveRequest& request,
      std::span<const collectives::Decision> candidates, const Caller& caller);

  void refuse_unused_schedules() const {
    library_.refuse_unused_files();
    view_.builder().refuse_unused_phases();
  }

 private:
  using Numbers = std::vector<std::uint32_t>;
  /// Groups that can run one schedule and may share links, and so are tried together.
  struct GroupClass {
    std::vector<std::vector<NpuId>> groups;
    std::map<std::pair<const topologies::Topology*, collectives::Arrangement>, Trial> trials;
  };
  struct Cohort {
    std::vector<std::vector<NpuId>> groups;
    std::map<collectives::Arrangement, std::map<Numbers, GroupClass*>> classes;  ///< By `likeness`.
  };
  /// A kind, a size, the root as a member of the grid, and the first candidate's arrangement.
  using Call = std::tuple<CollectiveKind, Bytes, std::uint32_t, collectives::Arrangement>;

  [[nodiscard]] Numbers likeness(const collectives::Layout& layout) const;
  [[nodiscard]] std::uint64_t links_fingerprint(const collectives::Layout& layout) const;
  [[nodiscard]] GroupClass& class_of(collectives::Arrangement arrangement, const Caller& caller);
  [[nodiscard]] Trial& trial_of(GroupClass& group_class, const topologies::Topology& topology,
                                collectives::Arrangement arrangement);
  [[nodiscard]] collectives::Decision search(collectives::CollectiveRequest request,
                                             std::uint32_t root,
                                             std::span<const collectives::Decision> candidates,
                                             GroupClass& group_class);

  ClusterView& view_;
  PhaseLowering& schedules_;
  collectives::synthesis::Library library_;
  synthesis::Synthesizer synthesizer_;
  std::deque<Cohort> cohorts_;
  /// By a fingerprint of their groups' links, so that classes in copies of one part of the network
  /// are searched once.
  std::map<std::pair<collectives::Arrangement, std::uint64_t>, GroupClass> classes_;
  std::map<std::pair<collectives::Arrangement, std::uint32_t>, GroupClass*> lone_;  ///< By shape.
  std::map<std::pair<const GroupClass*, Call>, collectives::Decision> searched_;
  /// The decisions that need no search, which are NCCL's and those of explicit schedules, by shape.
  std::map<std::tuple<std::uint32_t, const collectives::synthesis::ChunkSchedule*, Call>,
           collectives::Decision>
      prescribed_;
};

}  // namespace astra::simulation
