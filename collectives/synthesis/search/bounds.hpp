#pragma once

#include <string_view>

#include "collectives/synthesis/search/link_model.hpp"

// Times that no timetable can beat, with these chunks on these links. A reduce-scatter has the
// bounds of an all-gather on the reversed links.

namespace astra::collectives::synthesis {

struct Bound {
  Time time{};
  std::string_view reason;  ///< What it counts, for people.
};

/// A lower bound from the links of single members. It takes no search.
[[nodiscard]] Bound quick_bound(const LinkModel& model, const Task& task);

/// A lower bound from distances and cuts too. It stops as soon as it gets to `reached`, a
/// timetable's time.
[[nodiscard]] Bound full_bound(const LinkModel& model, const Task& task, const Distances& distances,
                               Time reached);

}  // namespace astra::collectives::synthesis
