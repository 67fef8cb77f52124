#pragma once

#include <optional>

#include "simulation/lowering/fold.hpp"

namespace astra::simulation {

/// A run of fewer tasks takes some tens of milliseconds, and may as well be exact.
constexpr double kFewestTasksForGangs = 4e6;

/// Folds each group whose members differ only in speed into one rank, a gang. Every rank must be in
/// such a group, all of one size, and what leaves a group must keep each member's place in it.
/// Nothing if that is not so, or if the members' routes are not alike.
[[nodiscard]] std::optional<Folded> fold_into_gangs(const ExecutionGraph& graph,
                                                    bool shared_resources);

/// Whether the ranks that each rank of a slice stands for are such a group, whatever their speeds.
[[nodiscard]] bool stands_for_gangs(const ExecutionGraph& graph, const Slice& slice);

/// Folds a slice that `stands_for_gangs`, and has no obstacle to folding. The result is what
/// `fold_into_gangs` makes of the whole job.
[[nodiscard]] Folded fold_slice_into_gangs(const ExecutionGraph& graph, const Slice& slice,
                                           bool shared_resources);

}  // namespace astra::simulation
