#pragma once

#include <array>

#include "search/bandwidth/problem/loop.hpp"
#include "search/bandwidth/simulated/testbed.hpp"

// The formula's terms for any workload that can be simulated.

namespace astra::search::bandwidth {

/// The parts of a rank's step: compute, and then communication in the order of `ParallelAxis`.
constexpr auto kRankParts = std::to_array<Vocabulary::Part>({
    {"compute", "compute"},
    {"tensor", "tensor parallel"},
    {"context", "context parallel"},
    {"expert", "expert parallel"},
    {"pipeline", "pipeline"},
    {"data", "data parallel"},
    {"other", "communication"},
});
constexpr Vocabulary kRankVocabulary{
    kRankParts, "max(compute + tensor + context + expert + pipeline, data + other)"};

/// For each distinct program of the first job, its amounts by part of `kRankParts`.
///
/// A transfer's bytes in a dimension are those that the NPU's whole bandwidth there would move in
/// the time that the busiest link needs. The links carry it for all the ranks of that program at
/// once, on their real routes, so that hops, idle ports and oversubscription count.
[[nodiscard]] std::vector<std::vector<Amount>> derive_amounts(const Testbed& testbed);

}  // namespace astra::search::bandwidth
