#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "workloads/transformer/plan.hpp"
#include "workloads/transformer/step/script.hpp"
#include "workloads/workload.hpp"

namespace astra {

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
  /// All of that group, in ascending order.
  [[nodiscard]] std::vector<Rank> members(Rank rank, Partner group) const;
  /// The ranks fall into aligned runs of this length, and no group of the role crosses two.
  [[nodiscard]] std::uint32_t span(Partner group) const;
  /// The length of the runs of neighbouring ranks that share a stage.
  [[nodiscard]] std::uint32_t stage_run() const { return stage_stride_; }
  /// The rank that has the same place in another stage.
  [[nodiscard]] Rank in_stage(Rank rank, std::uint32_t stage) const {
    return rank_at(stage, place(rank));
  }
  [[nodiscard]] Peer peer(Rank rank, Partner role) const;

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

  /// Along which the members of a group within a stage differ. The second may have one position.
  [[nodiscard]] std::array<Axis, 2> axes_of(Partner group) const;
  [[nodiscard]] std::uint32_t place(Rank rank) const;
  [[nodiscard]] Rank rank_at(std::uint32_t stage, std::uint32_t place) const;

  std::uint32_t stages_;
  std::uint32_t stage_stride_ = 1;
  Axis tensor_;
  Axis context_;
  Axis data_;
  Axis expert_tensor_;
  Axis expert_;
  Axis expert_node_;
  Axis expert_data_;
};

}  // namespace astra
