#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "simulation/planning/sibling_times.hpp"

namespace astra::simulation::parallelism {

/// The NPU of each rank, for all plans that are placed alike.
struct RankPlaces {
  RankPlaces(const Problem& problem, const workloads::Plan& plan);

  std::vector<NpuId> npus;  ///< By rank.
  /// The rank on the slowest NPU, or of those the one with the least bandwidth.
  Rank weakest = 0;
  bool equal_speeds = true;
};

/// Which times a communication op is given.
enum class Outlook : std::uint8_t {
  least,   ///< With only the contention that is certain, for a lower bound.
  likely,  ///< With the contention that is likely too, for an estimate.
};

/// A pipeline replica: one rank of each stage, which pass micro-batches to each other. A step
/// cannot end before they do, so a bound on them is a bound on the step. One object serves all the
/// plans that have the same split, order and shard size.
class PipelineReplica {
 public:
  enum class Pick : std::uint8_t {
    /// The replica of the weakest rank, or of one whose groups lie worst; or the nearest replica to
    /// that whose experts have the busiest load.
    worst,
    best,  ///< The first replica, as if it had the fastest NPUs.
  };

  /// `plan` knows where its ranks lie. Keeps references to `problem` and `sibling_times`.
  PipelineReplica(const Problem& problem, workloads::Plan plan,
                  std::shared_ptr<const RankPlaces> places, SiblingTimes& sibling_times, Pick pick);

  [[nodiscard]] const workloads::Plan& plan() const { return plan_; }
  /// The slowness of the stage's rank, rounded down so that few values occur.
  [[nodiscard]] double slowness(std::uint32_t stage) const;
  /// The slowness of the slowest rank that runs the stage's program.
  [[nodiscard]] double most_slowness(std::uint32_t stage) const;
  /// The other end of a send or a receive, with its stage in place of its rank.
  [[nodiscard]] workloads::Peer peer(std::uint32_t stage, workloads::Role role) const;

  /// Whether the two outlooks differ.
  [[nodiscard]] bool has_estimates() const;
  /// The time of a collective, a send or a copy on the stage's rank.
  [[nodiscard]] double seconds(std::uint32_t stage, workloads::Role role,
                               const collectives::CollectiveRequest& request, Outlook outlook);
  /// Two replicas that have one fingerprint for a role have the same `seconds` for it.
  [[nodiscard]] std::uint64_t fingerprint(std::uint32_t stage, workloads::Role role,
                                          Outlook outlook);

 private:
  [[nodiscard]] RankInRole member(std::uint32_t stage, workloads::Role role, Outlook outlook) const;
  [[nodiscard]] std::uint64_t fingerprint_of(const RankInRole& member);
  /// Ranks of one speed run a stage's program in step, and so load their links at the same time.
  [[nodiscard]] bool runs_in_step() const {
    return has_phases_ && (pick_ == Pick::best ? problem_.equal_speeds : places_->equal_speeds);
  }
  [[nodiscard]] Rank most_divided_rank() const;

  const Problem& problem_;
  workloads::Plan plan_;
  std::shared_ptr<const RankPlaces> places_;
  SiblingTimes& sibling_times_;
  workloads::RankLayout layout_;
  Pick pick_;
  Rank anchor_ = 0;
  bool has_phases_;
  bool stages_share_links_;
  /// By stage; empty if no rank is slower than the replica's own.
  std::vector<double> most_slowness_;
  std::map<std::tuple<Rank, workloads::Role, bool>, std::uint64_t> fingerprints_;
};

}  // namespace astra::simulation::parallelism
