#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "astra_core/warnings.hpp"
#include "search/overlay/files/gml.hpp"
#include "search/overlay/network.hpp"

// A reader for each kind of network file.

namespace astra::search::overlay {

[[nodiscard]] SiloNetwork read_site_table(std::string_view text, const std::string& path,
                                          Warnings& warnings);
[[nodiscard]] SiloNetwork read_link_table(std::string_view text, const std::string& path,
                                          Warnings& warnings);
[[nodiscard]] SiloNetwork read_graphml(std::string_view text, const std::string& path,
                                       Warnings& warnings);

/// The format that some blocks came from. GML's ids are numbers and its strings have entities,
/// while GraphML's are plain text once they are parsed.
enum class GraphSyntax : std::uint8_t { gml, graphml };

/// Makes a network from the blocks "graph", "node" and "edge" of a whole file.
[[nodiscard]] SiloNetwork read_graph(const GmlEntry& file, GraphSyntax syntax,
                                     const std::string& path, Warnings& warnings);

/// The speed in the legend of an operator's map: "45 Mbps DS-3", "2x10Gb/s" or "OC-48". Of a range
/// it is the upper end.
[[nodiscard]] std::optional<Bandwidth> speed_in_label(std::string_view label);

}  // namespace astra::search::overlay
