#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "workloads/npu.hpp"
#include "workloads/transformer/step/chunks.hpp"
#include "workloads/workload.hpp"

namespace astra::workloads {

/// A program, and the role behind each of its numbers for groups and for peers.
struct StageProgram {
  Program program;
  std::vector<Partner> groups;
  std::vector<Role> peers;
};

/// All that the stages of a step are written from.
struct StepParts {
  const Model& model;
  const Plan& plan;
  const Npu& npu;
  const PipelineTable& table;
  std::span<const ModelChunk> chunks;
  Time outer_exchange{};  ///< A step's share of the wait for other sites, under local steps.
};

/// One training step of the ranks of a stage.
[[nodiscard]] StageProgram build_stage_program(const StepParts& parts, std::uint32_t stage);

}  // namespace astra::workloads
