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

/// How a step under local steps has its share of the exchange between sites.
struct OuterShare {
  Time wait{};  ///< The step ends with this wait, and sends nothing for it.
  /// In place of a wait, the step ends with the exchange's collectives, at its share of their
  /// bytes.
  bool as_collectives = false;
};

/// All that the stages of a step are written from.
struct StepParts {
  const Model& model;
  const Plan& plan;
  const Npu& npu;
  const PipelineTable& table;
  std::span<const ModelChunk> chunks;
  OuterShare outer;
};

/// One training step of the ranks of a stage.
[[nodiscard]] StageProgram build_stage_program(const StepParts& parts, std::uint32_t stage);

}  // namespace astra::workloads
