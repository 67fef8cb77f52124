#pragma once

#include <span>
#include <vector>

#include "backends/port_graph.hpp"
#include "topologies/network_spec.hpp"

namespace astra {

/// What the faults do to the ports of a topology without pools, in order of time. Faults that
/// overlap multiply. Refuses one on a link that is not there, or that has no packets.
[[nodiscard]] std::vector<PortChange> port_changes(std::span<const TimedFault> faults,
                                                   const Topology& topology,
                                                   std::span<const OutputPort> ports);

}  // namespace astra
