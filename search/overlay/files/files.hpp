#pragma once

#include <string>

#include "astra_core/warnings.hpp"
#include "search/overlay/network.hpp"

namespace astra::search::overlay {

/// Reads GML, GraphML, or a CSV of sites or of links, which it tells apart by content.
[[nodiscard]] SiloNetwork read_silo_network(const std::string& path, Warnings& warnings);

/// Reads rows of src,dst. Refuses an overlay in which some silo's model never reaches another.
[[nodiscard]] Overlay read_overlay(const std::string& path, const SiloNetwork& network,
                                   Warnings& warnings);

/// An overlay as the CSV text that `read_overlay` reads.
[[nodiscard]] std::string overlay_csv(const Overlay& arcs, const SiloNetwork& network);

}  // namespace astra::search::overlay
