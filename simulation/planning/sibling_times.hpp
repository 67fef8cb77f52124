#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "simulation/cost/comm_costs.hpp"
#include "simulation/planning/problem.hpp"
#include "simulation/planning/work.hpp"
#include "workloads/transformer/step/rank_layout.hpp"

namespace astra::simulation::parallelism {

/// One rank's communicator, or its send, in one role. Its siblings are the other communicators or
/// sends of that role that lie among its ranks, and so may share its links.
struct RankInRole {
  const workloads::Plan& plan;
  const workloads::RankLayout& layout;
  std::span<const NpuId> npus;  ///< By rank.
  Rank rank = 0;
  workloads::Role role;
  bool all_stages = false;  ///< Whether siblings in other stages count too.
};

struct CommSeconds {
  double alone = 0;      ///< The isolated time.
  double contended = 0;  ///< The time if all its siblings start with it.
};

/// Times communication ops with the engine, alone and beside their siblings, and remembers the
/// times. On a regular network, siblings that differ only in where they start are timed once, at
/// the start of the cluster, where they cross the fewest switches.
class SiblingTimes {
 public:
  /// Keeps references to both.
  SiblingTimes(const Problem& problem, WorkMeter& meter);

  /// Whether groups within the first `npus` NPUs are at least as fast as like groups anywhere else.
  [[nodiscard]] bool is_regular(std::uint32_t npus) const;
  /// Roles that have one fingerprint have the same times.
  [[nodiscard]] std::uint64_t fingerprint(const RankInRole& member) const;
  /// The times of a collective, or of a send of the request's size.
  [[nodiscard]] CommSeconds seconds(const RankInRole& member, std::uint64_t fingerprint,
                                    const collectives::CollectiveRequest& request);

 private:
  using Npus = std::vector<NpuId>;
  struct Siblings {
    std::map<collectives::CollectiveRequest, CommSeconds> times;
    /// Whether the siblings add to the busiest link's load. Most do not, and are then not routed
    /// again.
    std::map<CollectiveKind, bool> contends;
  };
  /// The routes, which only a new request needs. They are dropped when they grow large.
  struct Routed {
    Routed(const Settings& settings, const topologies::Topology& topology)
        : costs{settings, topology} {}
    CommCosts costs;
    std::unordered_map<std::uint64_t, std::vector<std::uint32_t>> groups;  ///< By fingerprint.
  };

  /// The offset that moves these NPUs to the start of each regular axis.
  [[nodiscard]] std::uint32_t offset_of(std::span<const Npus> groups) const;
  /// The NPUs of the member's own group or pair, and then those of its siblings.
  [[nodiscard]] std::vector<Npus> list(const RankInRole& member, bool with_others) const;
  [[nodiscard]] CommSeconds time_send(Routed& routed, Siblings& siblings, const RankInRole& member,
                                      const collectives::CollectiveRequest& request) const;
  [[nodiscard]] CommSeconds time_collective(Routed& routed, Siblings& siblings,
                                            const RankInRole& member, std::uint64_t fingerprint,
                                            const collectives::CollectiveRequest& request) const;

  const Problem& problem_;
  WorkMeter& meter_;
  Settings settings_;  ///< The problem's settings, on the simpler network.
  /// Null if the problem's own topology serves.
  std::shared_ptr<const topologies::Topology> sprayed_;
  std::vector<topologies::Axis> regular_axes_;
  std::unique_ptr<Routed> routed_;
  std::unordered_map<std::uint64_t, Siblings> known_;
};

/// The settings at the `phases` granularity, with all shortcuts, on a backend that can play that.
[[nodiscard]] Settings at_default_fidelity(Settings settings);

}  // namespace astra::simulation::parallelism
