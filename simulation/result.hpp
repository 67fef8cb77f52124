#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "astra_core/collective_kind.hpp"
#include "astra_core/units.hpp"
#include "astra_core/warnings.hpp"
#include "backends/backend.hpp"
#include "simulation/explanation.hpp"
#include "simulation/model_step.hpp"
#include "simulation/settings/settings.hpp"

// What a simulation gives: times by job and rank, and the traffic on the network.

namespace astra::simulation {

/// One rank's time. Compute, exposed communication, idle and host time add up to `finish`.
struct RankResult {
  Time finish{};
  Time compute{};  ///< The time in which the device computes.
  /// The time in which the device is not computing and a transfer of the rank is in flight.
  Time exposed_communication{};
  Time idle{};
  Time in_calls{};            ///< The time inside communication ops, even those that only wait.
  Time computing_in_calls{};  ///< The part of `in_calls` that overlaps compute.
  Time host{};                ///< The time in which the device waits for the host.
};

/// The collectives of one kind that ran with one algorithm, on communicators of one size.
struct CollectiveUse {
  CollectiveKind kind{};
  std::uint32_t members = 0;
  std::string algorithm;  ///< "ring on nvlink, halving-doubling on rail"
  std::uint32_t chunks = 1;
  std::int64_t count = 0;
  Bytes smallest;
  Bytes largest;
  double bytes = 0;  ///< Their sizes, summed over all members.
};

/// The traffic along one axis of the network.
struct AxisUse {
  std::string name;
  double bytes = 0;             ///< The payload, summed over the axis's links.
  std::string busiest_link;     ///< "3 -> s0"; empty if there was no traffic.
  Time busiest_link_time{};     ///< The time that the busiest link's bytes take, with overheads.
  std::int64_t collisions = 0;  ///< Under ECMP: links that are busier than any is under spraying.
};

/// A rank's communication time by `ParallelAxis`: exposed, and hidden behind compute.
struct AxisTimes {
  std::array<Time, index_of(workloads::ParallelAxis::unknown) + 1> exposed{};
  std::array<Time, index_of(workloads::ParallelAxis::unknown) + 1> hidden{};
};

/// The times of one job.
struct JobResult {
  std::string name;
  std::vector<RankResult> ranks;
  std::uint32_t last_rank = 0;  ///< The last to finish; the lowest of them on a tie.
  /// The job's time without the other jobs, if there were any.
  std::optional<Time> time_alone;
  /// The steps that the job took beside the first job. Its times are those of the mean step.
  std::uint32_t steps = 1;
  std::uint32_t programs = 0;  ///< The number of distinct programs.
  std::int64_t ops = 0;        ///< The operations of all ranks.

  AxisTimes last;  ///< The communication of `last_rank`.
  /// The rank whose breakdown is shown. It is `last_rank`, unless another rank's compute and
  /// exposed communication are longer by 5% of the step. A pipeline ends on its first stage, which
  /// may have the least to do.
  std::uint32_t busiest_rank = 0;
  AxisTimes busiest;

  std::uint32_t domains = 0;           ///< The fast domains that hold any of the job's ranks.
  std::uint32_t most_in_a_domain = 0;  ///< The most ranks that one of those holds.

  std::optional<ModelStep> model;  ///< Present if the workload was generated from a model.
  bool has_given_compute = false;  ///< Whether any other workload states its own compute times.

  [[nodiscard]] Time time() const { return ranks[last_rank].finish; }
  /// The whole step on the busiest rank, which counts as idle once it has finished. Summaries and
  /// reports show this.
  [[nodiscard]] RankResult breakdown() const {
    RankResult rank = ranks[busiest_rank];
    rank.idle += time() - rank.finish;
    rank.finish = time();
    return rank;
  }
};

/// The output of `simulate`.
struct Result {
  std::vector<JobResult> jobs;  ///< In the order of the settings' jobs.
  std::uint32_t npus = 0;       ///< The NPUs that have a rank.
  std::uint32_t idle_npus = 0;
  topologies::NetworkSpec network_in_use;  ///< What is paid for: the racks that have a rank.
  backends::Backend backend{};
  Grain grain{};  ///< As it was played: the queueing backend always plays messages.
  std::vector<CollectiveUse> collectives;  ///< Most bytes first.
  double sent_bytes = 0;                   ///< The payload that the ranks of all jobs send.
  std::vector<AxisUse> axes;
  std::shared_ptr<const backends::NetworkCounters> counters;  ///< Null unless the backend counts.
  Explanation explanation;

  // How much the engine played, after the shortcuts.
  std::int64_t simulated_ops = 0;  ///< A region counts as one for each member.
  std::int64_t transfers = 0;
  std::int64_t remembered_collectives = 0;
  std::uint32_t simulated_ranks = 0;
  /// If not 0, each simulated rank stood for a gang of this many.
  std::uint32_t gang_size = 0;
  std::string not_folded_because;  ///< Empty if ranks that behave alike were simulated once.

  Warnings warnings;  ///< These include the settings' warnings.
};

}  // namespace astra::simulation
