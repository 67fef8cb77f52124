#pragma once

#include <optional>

#include "simulation/lowering/fold.hpp"

namespace astra::simulation {

/// Folds each group whose members differ only in speed into one rank, a gang. Every rank must be in
/// such a group, all of one size, and what leaves a group must keep each member's place in it.
/// Nothing if that is not so, or if the members' routes are not alike.
[[nodiscard]] std::optional<Folded> fold_into_gangs(const ExecutionGraph& graph,
                                                    bool shared_resources);

}  // namespace astra::simulation
