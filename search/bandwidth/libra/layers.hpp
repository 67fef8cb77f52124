#pragma once

#include "search/bandwidth/libra/files.hpp"
#include "search/bandwidth/problem/loop.hpp"
#include "workloads/workload.hpp"

// LIBRA's model of a layer: as terms of the formula, and as work for the simulator.

namespace astra::search::bandwidth {

/// The parts of a layer: for each pass, its compute and then its collective.
constexpr auto kLayerParts = std::to_array<Vocabulary::Part>({
    {"cf", "forward compute"},
    {"tf", "forward"},
    {"ci", "input gradient compute"},
    {"ti", "input gradient"},
    {"cw", "weight gradient compute"},
    {"tw", "weight gradient"},
});
constexpr Vocabulary kLayerVocabulary{kLayerParts, "cf + tf + ci + max(ti, cw + tw)"};

/// The bytes that one NPU sends in each dimension, over groups of these sizes.
[[nodiscard]] std::vector<double> bytes_by_dimension(CollectiveKind kind, double bytes,
                                                     std::span<const std::uint32_t> groups,
                                                     const topologies::NetworkSpec& network);

/// A layer's compute and traffic, by part of `kLayerParts`.
[[nodiscard]] std::vector<Amount> amounts_of(const LayerPasses& layer,
                                             const Communicator& communicator,
                                             const topologies::NetworkSpec& network);

/// The layers as a workload for the simulator, with a rank on every NPU. The terms of a sum in the
/// loop run in turn, and those of a maximum at once. Weight-gradient groups are spread evenly over
/// a dimension, and the other groups are neighbours, so that the two kinds can divide it between
/// them.
[[nodiscard]] workloads::Workload workload_of(std::span<const LayerPasses> layers,
                                              const Communicator& communicator, const Loop& loop,
                                              const topologies::NetworkSpec& network,
                                              const std::string& source);

}  // namespace astra::search::bandwidth
