#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "workloads/transformer/plan.hpp"
#include "workloads/transformer/step/partner.hpp"
#include "workloads/workload.hpp"

namespace astra::workloads {

/// Which ranks play each role for a rank.
///
/// A rank has a stage, and a place in it. The places form a grid of tp x cp x dp, and for the
/// expert layers another of etp x ep x the experts' replicas, both in the plan's order.
class RankLayout {
 public:
  explicit RankLayout(const Plan& plan);

  [[nodiscard]] std::uint32_t stage(Rank rank) const { return rank / stage_stride_ % stages_; }
  /// The rank's position in its expert group.
  [[nodiscard]] std::uint32_t expert_position(Rank rank) const {
    return expert_.position(place(rank));
  }
  /// The lowest rank of one of the rank's groups, which tells that group from others of its role.
  [[nodiscard]] Rank leader(Rank rank, Partner group) const;
  /// All the ranks of that group, in ascending order.
  [[nodiscard]] std::vector<Rank> members(Rank rank, Partner group) const;
  /// The ranks fall into aligned runs of this length, and no group of the role crosses two.
  [[nodiscard]] std::uint32_t span(Partner group) const;
  /// As `span`, for all the replicas of some weights, however they are grouped. `group` is one of
  /// their groups.
  [[nodiscard]] std::uint32_t span_of_replicas(Partner group) const;
  /// The length of the runs of neighbouring ranks that share a stage.
  [[nodiscard]] std::uint32_t stage_run() const { return stage_stride_; }
  /// The rank that has the same place in another stage.
  [[nodiscard]] Rank in_stage(Rank rank, std::uint32_t stage) const {
    return rank_at(stage, place(rank));
  }
  [[nodiscard]] Peer peer(Rank rank, Role role) const;

 private:
  struct Axis {
    std::uint32_t size = 1;
    std::uint32_t stride = 1;
    [[nodiscard]] std::uint32_t position(std::uint32_t place) const {
      return place / stride % size;
    }
    /// The place at position 0 of this axis.
    [[nodiscard]] std::uint32_t origin(std::uint32_t place) const {
      return place - (position(place) * stride);
    }
  };

  /// The groups of one role within a stage. Places are numbered along two axes, the inner first,
  /// and a group has a `run` of those numbers.
  struct Pattern {
    Axis inner;
    Axis outer;
    ReplicaRun run;

    /// The place of a member of the group that has `place`.
    [[nodiscard]] std::uint32_t member(std::uint32_t place, std::uint32_t position) const;
  };

  [[nodiscard]] static bool joins_stages(Partner group) {
    return group >= Partner::embedding_group;
  }
  /// The two stages of such a group, the lower first.
  [[nodiscard]] std::array<std::uint32_t, 2> stages_of(Rank rank, Partner group) const;
  [[nodiscard]] std::uint32_t span_of(const Pattern& pattern) const;
  [[nodiscard]] std::uint32_t place(Rank rank) const;
  [[nodiscard]] Rank rank_at(std::uint32_t stage, std::uint32_t place) const;

  std::uint32_t stages_;
  std::uint32_t stage_stride_ = 1;
  std::array<std::uint32_t, 2> end_stages_;  ///< The stages of the first and the last chunk.
  Axis context_;
  Axis expert_;
  std::array<Pattern, index_of(Partner::embedding_group)> patterns_;
};

}  // namespace astra::workloads
