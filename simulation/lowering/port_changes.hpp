#pragma once

#include <span>
#include <vector>

#include "backends/port_graph.hpp"
#include "topologies/network_spec.hpp"

namespace astra::simulation {

/// What the network's timed faults do to the topology's ports, in order of time.
[[nodiscard]] std::vector<backends::PortChange> port_changes(
    const topologies::NetworkSpec& network, const topologies::Topology& topology,
    std::span<const backends::OutputPort> ports);

}  // namespace astra::simulation
