#pragma once

#include <cstdint>
#include <string_view>

#include "workloads/pipeline/table.hpp"
#include "workloads/transformer/plan.hpp"

// From a plan to the table of its pipeline.

namespace astra::workloads {

struct ModelBlocks;

/// What the rest of the program may assume of a pipeline schedule.
struct ScheduleTraits {
  std::string_view label;  ///< Its name, as its paper writes it.
  std::uint32_t vpp = 0;   ///< The VPP that it must have, or 0 for any.
  bool splits_backward = false;
};
[[nodiscard]] const ScheduleTraits& traits_of(PipelineSchedule schedule);

/// The VPP that the request's schedule or table must have, or 0 for any.
[[nodiscard]] std::uint32_t vpp_of_schedule(const Plan& request);

// The functions below need a plan that is possible.

[[nodiscard]] std::uint32_t model_chunks(const Plan& plan);
[[nodiscard]] ChunkLayout chunk_layout(const Plan& plan);
/// Whether some of the schedule's slots have both a forward and a backward pass.
[[nodiscard]] bool pairs_passes(const Plan& plan);
/// Whether a stage computes on while it sends.
[[nodiscard]] bool overlaps_sends(const Plan& plan);

/// The plan's pipeline schedule. The zero-bubble schedules adapt to the costs of the `blocks`.
[[nodiscard]] PipelineTable pipeline_table(const Plan& plan, const ModelBlocks& blocks);
/// That schedule without the micro-batches that only repeat what each stage has had in flight.
[[nodiscard]] PipelineTable abridged_table(const Plan& plan, const ModelBlocks& blocks);

}  // namespace astra::workloads
