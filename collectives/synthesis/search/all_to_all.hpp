#pragma once

#include "astra_core/parallel.hpp"
#include "astra_core/random.hpp"
#include "collectives/synthesis/search/list_schedule.hpp"

namespace astra::collectives::synthesis {

/// Routes the chunks of an all-to-all, in `rounds` of `balanced_trees`. The chunks that have
/// farthest to go come first.
[[nodiscard]] Untimed route_all_to_all(const LinkModel& model, const Task& task,
                                       std::uint32_t rounds, Random& random,
                                       const OnProgress& progress);

}  // namespace astra::collectives::synthesis
