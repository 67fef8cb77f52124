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

/// For a run that is then tried again with the setting that this names.
constexpr std::string_view kProgramOrderWarning =
    "under the text workload's queue order, ranks that drift apart pick different collectives and "
    "stall, so all take them in the order of their start (in_program_order)";

/// Throws an InputError that says who waits, in which node, for whom. The outcome is of the jobs'
/// own graph, not of a folded one, and has not succeeded.
[[noreturn]] void report_stall(std::span<const PlacedJob> jobs, const Outcome& outcome);

}  // namespace astra::simulation
