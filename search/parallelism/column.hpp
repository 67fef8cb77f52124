#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "search/parallelism/exchange_bounds.hpp"
#include "search/parallelism/problem.hpp"
#include "workloads/transformer/step/block.hpp"
#include "workloads/transformer/step/rank_layout.hpp"

namespace astra::parallelism {

/// What each rank of a stage sends to one of its peers in a step.
struct StageSends {
  Partner role{};
  Bytes size;
  std::uint32_t count = 0;
};

/// One rank of each stage of a plan: those that pass micro-batches to each other. A step cannot end
/// before they do, so a bound on them is a bound on all. All times are in seconds.
class Column {
 public:
  /// Takes the column of the slowest NPU, or the nearest whose experts have the busiest load. Keeps
  /// references to all three.
  Column(const Problem& problem, const Plan& plan, ExchangeBounds& exchanges);

  [[nodiscard]] double slowness(std::uint32_t stage) const {
    return problem_.slowness[layout_.in_stage(anchor_, stage)];
  }
  /// The stage at the other end of a pipeline's send or receive, and the tag that they share.
  [[nodiscard]] std::pair<std::uint32_t, std::int64_t> peer(std::uint32_t stage,
                                                            Partner role) const;

  /// The least time of a collective or a send on the stage's rank. Its size is as the job scales
  /// it.
  [[nodiscard]] double exchange(std::uint32_t stage, Partner role,
                                const CollectiveRequest& request);
  /// The least time in which that rank runs a script.
  [[nodiscard]] double least_time(std::uint32_t stage, const Script& script);
  /// The least time in which this column and all the others pass their sends, given by stage.
  [[nodiscard]] double busiest_link(const std::vector<std::vector<StageSends>>& sends);

 private:
  const Problem& problem_;
  const Plan& plan_;
  ExchangeBounds& exchanges_;
  RankLayout layout_;
  Rank anchor_;
  /// By stage and role; `kNone` until it is needed.
  std::vector<std::array<std::uint32_t, index_of(Partner::activations_to)>> groups_;
};

}  // namespace astra::parallelism
