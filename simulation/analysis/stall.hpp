#pragma once

#include <span>
#include <string_view>

#include "astra_core/engine/engine.hpp"
#include "simulation/lowering/lower.hpp"

namespace astra::simulation {

/// The workload could finish, but not in the order that this run's times and streams gave it.
class OrderError : public InputError {
 public:
  using InputError::InputError;
};

/// The warning for a run that stalled, and is tried again with `in_program_order`.
constexpr std::string_view kProgramOrderWarning =
    "under the text workload's queue order, ranks that drift apart pick different collectives and "
    "stall, so all take them in the order of their start (in_program_order)";

/// Throws an InputError that says which rank waits, in which operation, for which other. The
/// outcome has not succeeded, and is of the jobs' own graph, without symmetry reduction.
[[noreturn]] void report_stall(std::span<const PlacedJob> jobs, const Outcome& outcome);

}  // namespace astra::simulation
