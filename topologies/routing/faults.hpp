#pragma once

#include <map>
#include <span>
#include <string>
#include <utility>

#include "topologies/network_spec.hpp"
#include "topologies/routing/hierarchy.hpp"

// From the names that users give cables to links.

namespace astra::topologies {

/// A key that is equal for all the ways to write the two ends of one cable.
[[nodiscard]] std::pair<std::string, std::string> cable_key(std::string first, std::string second);

/// Links that are not at their nominal speed, each with the last fault that names it.
using FaultyLinks = std::map<LinkId, LinkFault>;

/// Refuses a fault whose speed makes no sense, or that names no cable of any hierarchy.
void check_faults(std::span<const LayerHierarchy> hierarchies, std::span<const LinkFault> faults);

/// The links of one hierarchy that the faults name.
[[nodiscard]] FaultyLinks find_faults(const LayerHierarchy& hierarchy,
                                      std::span<const LinkFault> faults);

}  // namespace astra::topologies
