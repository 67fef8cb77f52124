#pragma once

#include <cstdint>
#include <vector>

#include "search/parallelism/column.hpp"
#include "simulation/lowering/tasks.hpp"
#include "workloads/transformer/step/pipeline.hpp"

namespace astra::parallelism {

/// The generator's programs for a plan, with each pass of a block cut down to one piece of compute
/// that takes the pass's least time. Only pipeline and data-parallel traffic is left as nodes, so
/// they are some tens of times smaller than those that are simulated.
class StagePrograms {
 public:
  /// Keeps references to the problem and the plan, whose batch may change between calls.
  StagePrograms(const Problem& problem, const Plan& plan, ModelBlocks blocks);
  StagePrograms(const StagePrograms&) = delete;
  StagePrograms& operator=(const StagePrograms&) = delete;

  /// The least seconds that the stage's data-parallel collectives keep its busiest stream.
  [[nodiscard]] double data_traffic(Column& column, std::uint32_t stage);
  /// The least seconds in which the column runs the programs of all stages.
  [[nodiscard]] double longest_chain(Column& column);
  /// The least seconds that the sends between stages keep their busiest link in use.
  [[nodiscard]] double pipeline_traffic(Column& column);

 private:
  struct Timed;
  [[nodiscard]] Timed build(Column& column, std::uint32_t stage);

  const Problem& problem_;
  const Plan& plan_;
  ModelBlocks whole_;
  ModelBlocks brief_;                  ///< Its scripts are those of the stage that is being built.
  std::vector<PipelineStage> stages_;  ///< They point into `brief_`.
};

}  // namespace astra::parallelism
