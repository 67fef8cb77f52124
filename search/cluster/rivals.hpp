#pragma once

#include <cstddef>
#include <vector>

#include "search/cluster/race.hpp"

// The designs that come nearest to the winner, and are unlike it and each other.

namespace astra::search::design {

/// Searches for so many rivals. Gives false if the limit on work came first.
bool seek_rivals(Race& race, const Candidate& winner, std::size_t count, double work_limit);

/// The best that are known, the nearest first. Each has another shape than the winner and those
/// before it: another NPU, fast domain, topology or oversubscription. Where the space has too few
/// shapes, those of another size follow, and then any others.
[[nodiscard]] std::vector<const Candidate*> known_rivals(const Candidates& field, const Goal& goal,
                                                         const Candidate& winner,
                                                         std::size_t count);

}  // namespace astra::search::design
