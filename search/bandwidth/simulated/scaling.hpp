#pragma once

#include <optional>

#include "search/bandwidth/problem/problem.hpp"
#include "simulation/settings/settings.hpp"

// Between a cluster's network and a split.

namespace astra::search::bandwidth {

/// What the best-connected NPU has in each dimension; of a shared uplink, its even share. A
/// dimension of size 1 has nothing.
[[nodiscard]] Split split_of(const topologies::NetworkSpec& network);

/// Each dimension's links, scaled alike so that it has this split. A dimension that is given
/// nothing keeps a trickle, since a link cannot have a rate of zero.
[[nodiscard]] topologies::NetworkSpec with_split(topologies::NetworkSpec network,
                                                 const Split& split);

/// Of the NPUs and the network, from the cluster's prices if it has any.
[[nodiscard]] std::optional<Linear> cost_of(const simulation::Cluster& cluster, Warnings& warnings);

}  // namespace astra::search::bandwidth
