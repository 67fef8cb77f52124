#pragma once

#include "search/cluster/search.hpp"

namespace astra::search::design {

/// What a buyer should know before trusting an answer: a search that was cut short, designs that
/// were omitted, costs that are incomplete, and the warnings of the winner's own simulations.
[[nodiscard]] Warnings warnings_about(const Answer& answer, const Candidates& candidates,
                                      const SearchOptions& options);

}  // namespace astra::search::design
