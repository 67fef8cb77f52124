#pragma once

#include <string>
#include <vector>

#include "search/cluster/goal.hpp"
#include "simulation/settings/settings.hpp"

// The space that is searched when the user gives none.

namespace astra::search::design {

/// The key of a dimension's bandwidth, such as "cluster.network.rail.bandwidth".
[[nodiscard]] std::string bandwidth_key(const topologies::DimensionSpec& dimension);

/// Without a limit, the fastest design would be the largest. Gives such a goal the cluster's own
/// cost as its budget, or else its own power, with a warning that says so.
void limit_to_own(Goal& goal, simulation::Settings settings, Warnings& warnings);

/// Designs around the cluster, as the texts of --vary: the counts of NPUs that the limits come
/// nearest to paying for, if `may_resize`; other fabrics; and other bandwidths. Some combinations
/// cannot be built, such as a single switch that is oversubscribed.
[[nodiscard]] std::vector<std::string> space_around(const simulation::Cluster& cluster,
                                                    const Goal& goal, bool may_resize);

}  // namespace astra::search::design
