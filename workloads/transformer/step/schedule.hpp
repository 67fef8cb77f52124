#pragma once

#include <cstdint>
#include <string_view>

#include "workloads/pipeline/table.hpp"
#include "workloads/transformer/plan.hpp"

// From a plan to the table of its pipeline.

namespace astra::workloads {

struct ModelBlocks;

struct ScheduleTraits {
  std::string_view label;  ///< As its paper writes it.
  std::uint32_t vpp = 0;   ///< That it must have, or 0 for any.
  bool splits_backward = false;
};
[[nodiscard]] const ScheduleTraits& traits_of(PipelineSchedule schedule);

/// The VPP that the request's schedule or table must have, or 0 for any.
[[nodiscard]] std::uint32_t vpp_of_schedule(const Plan& request);

// The rest take a possible plan.

[[nodiscard]] std::uint32_t model_chunks(const Plan& plan);
[[nodiscard]] ChunkLayout chunk_layout(const Plan& plan);
/// Whether some of its slots have both a forward and a backward pass.
[[nodiscard]] bool pairs_passes(const Plan& plan);
/// Whether a stage computes on while it sends.
[[nodiscard]] bool overlaps_sends(const Plan& plan);

/// The zero-bubble schedules suit themselves to the costs of the `blocks`.
[[nodiscard]] PipelineTable pipeline_table(const Plan& plan, const ModelBlocks& blocks);
/// The same without the micro-batches that only repeat what each stage has had in flight.
[[nodiscard]] PipelineTable abridged_table(const Plan& plan, const ModelBlocks& blocks);

}  // namespace astra::workloads
