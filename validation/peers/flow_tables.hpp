#pragma once

#include <cstdint>
#include <vector>

#include "simulation/settings/resolve.hpp"
#include "simulation/traffic.hpp"
#include "validation/measurements.hpp"

// Networks and flows from the tables that SimGrid's and the packet simulators' cases share.

namespace astra::validation {

/// flow-networks.csv. A row has a cable from each vertex of `lower` to each of `upper`. Those cells
/// are ranges of NPUs, such as "0..3", or of switches, such as "leaf0..3".
[[nodiscard]] CsvTable read_flow_networks(const Measurements& measurements);

/// The settings that `options` give beside the network of this name, as a link CSV.
[[nodiscard]] simulation::Settings settings_on_network(const CsvTable& networks, const Field& name,
                                                       std::vector<simulation::Option> options);

/// Appends a flow from each NPU of the row's `src` to each other NPU of its `dst`.
void add_flows(const CsvRow& row, std::uint32_t npus, std::vector<simulation::Flow>& flows);

}  // namespace astra::validation
