#pragma once

#include <cstdint>
#include <vector>

#include "workloads/transformer/step/pipeline.hpp"
#include "workloads/workload.hpp"

namespace astra {

/// A program, and the role behind each of its numbers for groups and for peers.
struct StageProgram {
  Program program;
  std::vector<Partner> groups;
  std::vector<Partner> peers;
};

/// One training step of the ranks of stage number `index`.
[[nodiscard]] StageProgram build_stage_program(const Model& model, const Plan& plan,
                                               const Roofline& roofline, const PipelineStage& stage,
                                               std::uint32_t index);

/// One forward or backward pass over one block, with nothing around it.
[[nodiscard]] StageProgram build_pass_program(const Plan& plan, const Script& pass);

}  // namespace astra
