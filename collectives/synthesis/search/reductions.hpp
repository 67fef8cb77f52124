#pragma once

#include "astra_core/random.hpp"
#include "collectives/synthesis/search/list_schedule.hpp"

namespace astra::collectives::synthesis {

/// Plays backwards an all-gather over the reversed links, so that the tree along which a chunk
/// spread becomes the one along which it is summed. That is a reduce-scatter.
void reverse_in_time(Timetable& timetable);

/// The all-reduce that runs the whole reduce-scatter, and then the all-gather.
[[nodiscard]] Timetable one_after_the_other(Timetable scatter, const Timetable& gather);

/// An all-reduce whose trees are chosen for both halves together, so that a member with few links
/// passes little on. Its times are those of each chunk alone, and serve only `overlapped`.
/// `discount` is that of `cheapest_paths`, and `rounds` that of `balanced_trees`.
[[nodiscard]] Timetable pack_trees(const LinkModel& model, const Task& task, double discount,
                                   std::uint32_t rounds, Random& random);

/// The trees of an all-reduce, to be timed anew so that the first chunks spread while the last are
/// still being summed. Each chunk is held back by up to `stagger` times the original's length.
[[nodiscard]] Untimed overlapped(const Timetable& all_reduce, double stagger, Random& random);

}  // namespace astra::collectives::synthesis
