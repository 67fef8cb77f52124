#pragma once

#include <optional>

#include "search/bandwidth/problem/problem.hpp"
#include "simulation/settings/settings.hpp"

// Conversions between a cluster's network and a split.

namespace astra::search::bandwidth {

/// The bandwidth of the best-connected NPU in each dimension. A shared uplink counts as its even
/// share, and a dimension of size 1 as zero.
[[nodiscard]] Split split_of(const topologies::NetworkSpec& network);

/// The network with all links of each dimension scaled alike, so that it has this split. A
/// dimension that is given nothing keeps a trickle, since a link cannot have a rate of zero.
[[nodiscard]] topologies::NetworkSpec with_split(topologies::NetworkSpec network,
                                                 const Split& split);

/// The cost of the NPUs and the network as a function of the split, if the cluster has prices.
[[nodiscard]] std::optional<Linear> cost_of(const simulation::Cluster& cluster, Warnings& warnings);

}  // namespace astra::search::bandwidth
