#pragma once

#include <cstddef>
#include <vector>

#include "search/cluster/branch_and_bound.hpp"

// The designs that come nearest to the winner, and are unlike it and each other.

namespace astra::search::design {

/// Searches for `count` rivals. Returns false if the limit on work came first.
bool seek_rivals(BranchAndBound& searcher, const Candidate& winner, std::size_t count,
                 double work_limit);

/// The best rivals that are known, the nearest first. Each has another shape than the winner and
/// the rivals before it: another NPU, fast domain, topology or oversubscription. If the space has
/// too few shapes, designs of another size follow, and then any others.
[[nodiscard]] std::vector<const Candidate*> known_rivals(const Candidates& candidates,
                                                         const Goal& goal, const Candidate& winner,
                                                         std::size_t count);

}  // namespace astra::search::design
