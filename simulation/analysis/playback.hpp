#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "simulation/analysis/link_use.hpp"
#include "simulation/reduce.hpp"

namespace astra::simulation {

/// A run that succeeded, and what it was made from. A `TaskId` refers to the graph that was played,
/// in which a rank may stand for a class of like ranks. Operations and groups are the first job's.
struct Playback {
  const topologies::Topology& topology;
  std::span<const PlacedJob> jobs;
  const Lowered& lowered;
  std::span<const LinkUse> links;    ///< By resource, as the footprints predict.
  std::span<const LinkUse> carried;  ///< The same, or the backend's own counts if it has any.
  const ReducedRun& run;
  const Outcome& outcome;
  const Folded* folded = run.folded();  ///< Null if the lowered graph itself was played.

  [[nodiscard]] const ExecutionGraph& played() const { return run.graph(); }
  [[nodiscard]] std::uint32_t played_rank(Rank rank) const {
    return folded == nullptr ? rank : folded->symmetry.ranks.of[rank];
  }
  /// The first real rank that a played rank stands for; for a gang, its slowest member.
  [[nodiscard]] Rank real_rank(std::uint32_t rank) const {
    return folded == nullptr ? rank : folded->symmetry.ranks.first[rank];
  }
  [[nodiscard]] std::uint32_t ranks_like(std::uint32_t rank) const {
    return folded == nullptr ? 1 : folded->symmetry.ranks.sizes[rank];
  }
  /// The times of a real rank.
  [[nodiscard]] RankTimes times_of(Rank rank) const;
  /// The first job's ranks come first, played or not.
  [[nodiscard]] bool in_first_job(std::uint32_t rank) const {
    return rank < played().ranks.size() && real_rank(rank) < jobs[0].npus.size();
  }

  [[nodiscard]] const TaskGraph& tasks(std::uint32_t rank) const {
    return played().programs[played().ranks[rank].program];
  }
  [[nodiscard]] const Task& task(TaskId id) const { return tasks(id.rank).tasks[id.task]; }
  /// The footprints, in the lowered graph, of a task that runs on the network; none for any other.
  [[nodiscard]] std::span<const FootprintId> real_routes(TaskId id) const;
  [[nodiscard]] const workloads::Workload& workload() const { return *jobs[0].workload; }
  [[nodiscard]] const workloads::Program& program(std::uint32_t rank) const {
    return *workload().programs[played().ranks[rank].program];
  }
  [[nodiscard]] const workloads::Operation& op(TaskId id) const {
    return program(id.rank).ops[id.task];
  }
  [[nodiscard]] const std::string& name(TaskId id) const {
    return program(id.rank).names[op(id).name];
  }
  [[nodiscard]] const workloads::Group& group(TaskId id) const {
    return workload().groups[workload().ranks[real_rank(id.rank)].groups[op(id).partner]];
  }
};

/// What one collective or message puts on each axis of the network, worked out when first asked.
class Traffic {
 public:
  struct OnAxis {
    double bytes = 0;    ///< With their overheads.
    double seconds = 0;  ///< The bytes on its busiest link, over that link's bandwidth.
  };
  struct Profile {
    std::vector<OnAxis> axes;
    double seconds = 0;        ///< The most on any axis.
    std::uint32_t copies = 1;  ///< The like ops that this one stands for, itself included.
  };

  explicit Traffic(const Playback& playback)
      : playback_{playback}, load_{playback.lowered.graph.fabric} {}

  /// The traffic of a task, which is a collective, a send or a receive.
  [[nodiscard]] const Profile& of(TaskId id);

 private:
  Profile measure(std::span<const FootprintId> routes, std::span<const double> bytes);

  const Playback& playback_;
  std::unordered_map<std::uint32_t, Profile> collectives_;
  std::unordered_map<std::uint32_t, Profile> connections_;
  LinkLoad load_;
};

}  // namespace astra::simulation
