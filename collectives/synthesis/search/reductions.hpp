#pragma once

#include <vector>

#include "astra_core/engine/dependencies.hpp"
#include "astra_core/random.hpp"
#include "collectives/synthesis/search/link_model.hpp"

namespace astra::synthesis {

/// Plays backwards an all-gather over the reversed links, so that the tree along which a chunk
/// spread becomes the one along which it is summed. That is a reduce-scatter.
void reverse_in_time(Timetable& timetable);

/// An all-reduce: first the reduce-scatter, and then the all-gather.
[[nodiscard]] Timetable one_after_the_other(Timetable scatter, const Timetable& gather);

/// Keeps the trees of such an all-reduce and times them anew, so that the first chunks spread while
/// the last are still being summed. That fills the links which only one of the halves keeps busy.
class Overlapper {
 public:
  Overlapper(const LinkModel& model, const Timetable& all_reduce);

  /// Each chunk is held back by up to `stagger` times the length of the original.
  [[nodiscard]] std::vector<Move> overlap(double stagger, Random random) const;

 private:
  const LinkModel& model_;
  const Timetable& original_;
  Dependencies order_;
};

}  // namespace astra::synthesis
