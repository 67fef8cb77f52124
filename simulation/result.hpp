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

namespace astra::simulation {

/// One rank's time. Compute, exposed communication, idle and host time add up to `finish`.
struct RankResult {
  Time finish{};
  Time compute{};                ///< Its device computes.
  Time exposed_communication{};  ///< It does not, and one of its transfers is in flight.
  Time idle{};
  Time in_calls{};  ///< In a collective, a send or a receive, even one that only waits.
  Time computing_in_calls{};
  Time host{};  ///< Its device waits for the host.
};

/// Collectives of one kind that were run in one way.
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
  double bytes = 0;             ///< Of payload, summed over its links.
  std::string busiest_link;     ///< "3 -> s0"; empty if there was no traffic.
  Time busiest_link_time{};     ///< What that link's bytes take, with overheads.
  std::int64_t collisions = 0;  ///< Under ECMP: links that are busier than any is under spraying.
};

/// A rank's communication by ParallelAxis: while its device is idle, and behind compute.
struct AxisTimes {
  std::array<Time, index_of(workloads::ParallelAxis::unknown) + 1> exposed{};
  std::array<Time, index_of(workloads::ParallelAxis::unknown) + 1> hidden{};
};

struct JobResult {
  std::string name;
  std::vector<RankResult> ranks;
  std::uint32_t last_rank = 0;     ///< The last to finish; the lowest of them on a tie.
  std::optional<Time> time_alone;  ///< Where other jobs ran beside it.
  std::uint32_t steps = 1;         ///< That it took beside the first job. Its figures are of one.
  std::uint32_t programs = 0;      ///< Distinct ones.
  std::int64_t ops = 0;            ///< Over all ranks.

  AxisTimes last;  ///< Of the last rank.
  /// The last rank again, unless another computes and waits on traffic for 5% of the step longer.
  /// A pipeline ends on its first stage, which may have the least to do.
  std::uint32_t busiest_rank = 0;
  AxisTimes busiest;

  std::uint32_t domains = 0;           ///< The fast domains that have any of its ranks.
  std::uint32_t most_in_a_domain = 0;  ///< Of its ranks.

  std::optional<ModelStep> model;  ///< If its workload was generated from one.
  bool has_given_compute = false;  ///< Otherwise, whether it states its own compute times.

  [[nodiscard]] Time time() const { return ranks[last_rank].finish; }
  /// The whole step on the busiest rank, which is idle once it has finished. Summaries and reports
  /// show this.
  [[nodiscard]] RankResult breakdown() const {
    RankResult rank = ranks[busiest_rank];
    rank.idle += time() - rank.finish;
    rank.finish = time();
    return rank;
  }
};

struct Result {
  std::vector<JobResult> jobs;  ///< As in the settings.
  std::uint32_t npus = 0;       ///< That have a rank.
  std::uint32_t idle_npus = 0;
  topologies::NetworkSpec network_in_use;  ///< What is paid for: the racks that have a rank.
  backends::Backend backend{};
  Grain grain{};  ///< As played: the queueing backend always plays messages.
  std::vector<CollectiveUse> collectives;  ///< Most bytes first.
  double sent_bytes = 0;                   ///< The payload that the ranks of all jobs send.
  std::vector<AxisUse> axes;
  std::shared_ptr<const backends::NetworkCounters> counters;  ///< Null unless the backend counts.
  Explanation explanation;

  // What was simulated, once the shortcuts had their say.
  std::int64_t simulated_ops = 0;  ///< A region counts as one for each member.
  std::int64_t transfers = 0;
  std::int64_t remembered_collectives = 0;
  std::uint32_t simulated_ranks = 0;
  std::uint32_t gang_size = 0;     ///< If not 0, each of those was a gang of so many.
  std::string not_folded_because;  ///< Empty if ranks that behave alike were simulated once.

  Warnings warnings;  ///< Those of the settings too.
};

}  // namespace astra::simulation
