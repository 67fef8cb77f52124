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

/// A rank's group or send in one role, and its crowd: the others of that role that lie among its
/// members, and so may share its links.
struct CrowdMember {
  const workloads::Plan& plan;
  const workloads::RankLayout& layout;
  std::span<const NpuId> npus;  ///< By rank.
  Rank rank = 0;
  workloads::Role role;
  bool all_stages = false;  ///< Or else the crowd is of the rank's own stage.
};

struct CommSeconds {
  double alone = 0;
  double crowded = 0;  ///< If its whole crowd starts with it.
};

/// Times exchanges with the engine, and remembers them. On a regular network, crowds that differ
/// only in where they start are timed once, at the start of the cluster, where they cross the
/// fewest switches.
class Crowds {
 public:
  /// Keeps references to both.
  Crowds(const Problem& problem, WorkMeter& meter);

  /// Whether groups that lie as those of the first so many NPUs do are nowhere faster than there.
  [[nodiscard]] bool is_regular(std::uint32_t npus) const;
  /// Members that have one fingerprint have the same times.
  [[nodiscard]] std::uint64_t fingerprint(const CrowdMember& member) const;
  /// Of a collective, or of a send of the request's size.
  [[nodiscard]] CommSeconds seconds(const CrowdMember& member, std::uint64_t fingerprint,
                                    const collectives::CollectiveRequest& request);

 private:
  using Npus = std::vector<NpuId>;
  struct Crowd {
    std::map<collectives::CollectiveRequest, CommSeconds> times;
    /// Whether the others load the busiest link at all. Most do not, and are then asked no more.
    std::map<CollectiveKind, bool> contends;
  };
  /// What the crowds need only for a new request. It is dropped when there is much of it.
  struct Routed {
    Routed(const Settings& settings, const topologies::Topology& topology)
        : costs{settings, topology} {}
    CommCosts costs;
    std::unordered_map<std::uint64_t, std::vector<std::uint32_t>> groups;  ///< By fingerprint.
  };

  /// What moves these NPUs to the start of each regular axis.
  [[nodiscard]] std::uint32_t offset_of(std::span<const Npus> groups) const;
  /// The member's own group or pair, and then the others.
  [[nodiscard]] std::vector<Npus> list(const CrowdMember& member, bool with_others) const;
  [[nodiscard]] CommSeconds time_send(Routed& routed, Crowd& crowd, const CrowdMember& member,
                                      const collectives::CollectiveRequest& request) const;
  [[nodiscard]] CommSeconds time_collective(Routed& routed, Crowd& crowd, const CrowdMember& member,
                                            std::uint64_t fingerprint,
                                            const collectives::CollectiveRequest& request) const;

  const Problem& problem_;
  WorkMeter& meter_;
  Settings settings_;                                    ///< The problem's, on the simpler network.
  std::shared_ptr<const topologies::Topology> sprayed_;  ///< Null if the problem's own serves.
  std::vector<topologies::Axis> regular_axes_;
  std::unique_ptr<Routed> routed_;
  std::unordered_map<std::uint64_t, Crowd> crowds_;
};

/// The settings at the `phases` grain, with all shortcuts, on a backend that can play that.
[[nodiscard]] Settings at_default_fidelity(Settings settings);

}  // namespace astra::simulation::parallelism
