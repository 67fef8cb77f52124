#pragma once

#include <cstdint>
#include <vector>

#include "topologies/network_spec.hpp"

// The servers of a graph: as its file names them, or else as its links show them.

namespace astra::topologies {

/// By vertex, whether it is a switch inside a server, as an NVSwitch is. Unless the file says, such
/// switches join some of the NPUs and nothing else, and together give each of them at least twice
/// the rate of the slowest link that any NPU has.
[[nodiscard]] std::vector<bool> find_scale_up_switches(const LinkGraph& graph);

/// The NPUs of a server, and the servers. Empty unless there are several, each a run of NPUs of the
/// same length.
[[nodiscard]] std::vector<std::uint32_t> server_sides(const LinkGraph& graph);

}  // namespace astra::topologies
