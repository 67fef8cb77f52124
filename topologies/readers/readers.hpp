#pragma once

#include <string>
#include <string_view>

#include "astra_core/io/document.hpp"
#include "topologies/network_spec.hpp"

// One reader for each kind of network file.

namespace astra::topologies {

[[nodiscard]] NetworkSpec read_astra_sim_2_network(const Value& document, Warnings& warnings);
[[nodiscard]] NetworkSpec read_astra_sim_1_network(const Value& document, Warnings& warnings);

/// Reads a CSV with a row for each directed link: `src,dst,bandwidth_GBps,latency_ns`.
[[nodiscard]] LinkGraph read_link_csv(std::string_view text, const std::string& path,
                                      Warnings& warnings);
/// Reads ns-3's or SimAI's list of cables.
[[nodiscard]] LinkGraph read_link_list(std::string_view text, const std::string& path,
                                       Warnings& warnings);
/// The path of the link list that an ns-3 configuration names.
[[nodiscard]] std::string find_ns3_link_list(std::string_view configuration,
                                             const std::string& path);
/// Reads htsim's `.topo`: a fat tree of two or three tiers, given by the radix of each.
[[nodiscard]] LinkGraph read_htsim_topology(std::string_view text, const std::string& path,
                                            Warnings& warnings);

// Checks that the readers of links have in common.
void require_linked_npus(const LinkGraph& graph, const std::string& path);
void refuse_loop(const LinkGraph::Edge& edge, const Field& dst);

}  // namespace astra::topologies
