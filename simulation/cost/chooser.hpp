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
  /// A group, as it is arranged for the first of its candidates.
  struct Caller {
    std::span<const NpuId> npus;  ///< As listed.
    const collectives::Layout& layout;
    std::uint32_t shape = 0;
    std::uint32_t cohort = kNone;  ///< None if it runs alone.
    bool listed = false;           ///< As for `ScheduleBuilder::candidates`.
  };

  /// Keeps references to all five. Algorithms are chosen on `view`, and scripts are made for
  /// `topology`, which is the settings' own.
  Chooser(const Settings& settings, const topologies::Topology& topology, ClusterView& view,
          PhaseLowering& schedules, Warnings& warnings);

  /// Numbers groups of one size, without a member in common, that run their collectives together.
  [[nodiscard]] std::uint32_t add_cohort(std::vector<std::vector<NpuId>> groups);

  /// `listed` is as for `ScheduleBuilder::candidates`. A `script` takes the place of any algorithm.
  [[nodiscard]] std::vector<collectives::Decision> candidates(
      const collectives::CollectiveRequest& request, std::span<const NpuId> npus, bool listed,
      const collectives::synthesis::ChunkSchedule* chunk_schedule);
  /// The decision lives as long as the chooser, and serves only this kind and size.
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
  struct Kin {
    std::vector<std::vector<NpuId>> groups;
    std::map<std::pair<const topologies::Topology*, collectives::Arrangement>, Trial> trials;
  };
  struct Cohort {
    std::vector<std::vector<NpuId>> groups;
    std::map<collectives::Arrangement, std::map<Numbers, Kin*>> kins;  ///< By `likeness`.
  };
  /// A kind, a size, the root as a member of the grid, and the first candidate's arrangement.
  using Call = std::tuple<CollectiveKind, Bytes, std::uint32_t, collectives::Arrangement>;

  [[nodiscard]] Numbers likeness(const collectives::Layout& layout) const;
  [[nodiscard]] std::uint64_t links_fingerprint(const collectives::Layout& layout) const;
  [[nodiscard]] Kin& kin_of(collectives::Arrangement arrangement, const Caller& caller);
  [[nodiscard]] Trial& trial_of(Kin& kin, const topologies::Topology& topology,
                                collectives::Arrangement arrangement);
  [[nodiscard]] collectives::Decision search(collectives::CollectiveRequest request,
                                             std::uint32_t root,
                                             std::span<const collectives::Decision> candidates,
                                             Kin& kin);

  ClusterView& view_;
  PhaseLowering& schedules_;
  collectives::synthesis::Library library_;
  synthesis::Synthesizer synthesizer_;
  std::deque<Cohort> cohorts_;
  /// By a fingerprint of their groups' links, so that those in copies of one part of the network
  /// are searched once.
  std::map<std::pair<collectives::Arrangement, std::uint64_t>, Kin> kins_;
  std::map<std::pair<collectives::Arrangement, std::uint32_t>, Kin*> lone_;  ///< By shape.
  std::map<std::pair<const Kin*, Call>, collectives::Decision> searched_;
  /// NCCL's and scripts', by shape.
  std::map<std::tuple<std::uint32_t, const collectives::synthesis::ChunkSchedule*, Call>,
           collectives::Decision>
      prescribed_;
};

}  // namespace astra::simulation
