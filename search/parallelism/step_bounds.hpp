#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <tuple>
#include <vector>

#include "search/parallelism/column.hpp"
#include "search/parallelism/space.hpp"

namespace astra::parallelism {

/// Lower bounds on a step's time, in seconds, the quickest to work out first. They
/// come from the generator's own blocks and programs, and hold on every backend. For one thread.
class StepBounds {
 public:
  /// Keeps references to both.
  StepBounds(const Problem& problem, const Space& space) : problem_{problem}, space_{space} {}

  /// The compute of the mean stage. It holds for any VPP and ZeRO, and for more recomputation.
  [[nodiscard]] double compute(const Choices& choices);

  /// For each of the split's VPPs, and any ZeRO: the wait for a stage's first input, its compute,
  /// and the way back of its last gradient.
  [[nodiscard]] std::vector<double> pipeline(const Choices& choices);
  /// The same with the waits for one stage's tensor, context and expert traffic.
  [[nodiscard]] std::vector<double> pipeline_with_traffic(const Choices& choices);

  /// The data-parallel collectives of one stage, one after another.
  [[nodiscard]] double data_traffic(const Choices& choices);

  /// The longest chain through the programs of all stages, with each exchange at its least time.
  [[nodiscard]] double longest_chain(const Choices& choices);

  /// The bytes that all ranks' sends between stages put on one link. It alone counts contention
  /// between columns, and its work grows with the ranks.
  [[nodiscard]] double pipeline_traffic(const Choices& choices);

 private:
  /// By `BlockKind`: how many there are, or the time of a forward and a backward pass.
  using PerBlock = std::array<double, std::tuple_size_v<ModelBlocks>>;
  struct StageBlocks {
    PerBlock first_chunk{};
    PerBlock all{};
  };
  struct DataTraffic {
    double first = 0;    ///< In a step of one micro-batch.
    double further = 0;  ///< For each one more.
  };

  [[nodiscard]] ModelBlocks blocks_of(const Plan& plan) const;
  [[nodiscard]] const PerBlock& compute_times(const Choices& choices);
  [[nodiscard]] const std::vector<StageBlocks>& stages_of(const Choices& choices);
  /// `times` are those of stage `known`; any other stage has only its compute.
  [[nodiscard]] std::vector<double> pipeline(const Choices& choices, std::uint32_t known,
                                             const PerBlock& times);
  /// What was learnt of exchanges is dropped when there is much of it, and after a refusal.
  [[nodiscard]] auto with_column(const Plan& plan, const auto& work);

  const Problem& problem_;
  const Space& space_;
  std::unique_ptr<ExchangeBounds> exchanges_;
  // Each is keyed by choices in which all that it does not depend on has its default.
  std::map<Choices, PerBlock> compute_times_;
  std::map<Choices, std::vector<StageBlocks>> stages_;
  std::map<Choices, DataTraffic> data_traffic_;
};

}  // namespace astra::parallelism
