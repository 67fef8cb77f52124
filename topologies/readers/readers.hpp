#pragma once

#include <string>
#include <string_view>

#include "astra_core/io/document.hpp"
#include "topologies/network_spec.hpp"

// One reader for each kind of network file.

namespace astra {

[[nodiscard]] NetworkSpec read_astra_sim_2_network(const Value& document, Warnings& warnings);
[[nodiscard]] NetworkSpec read_astra_sim_1_network(const Value& document, Warnings& warnings);

/// A row for each directed link: `src,dst,bandwidth_GBps,latency_ns`.
[[nodiscard]] LinkGraph read_link_csv(std::string_view text, const std::string& path,
                                      Warnings& warnings);
/// ns-3's or SimAI's list of cables.
[[nodiscard]] LinkGraph read_link_list(std::string_view text, const std::string& path,
                                       Warnings& warnings);

}  // namespace astra
