#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "astra_core/quantity.hpp"
#include "astra_core/warnings.hpp"
#include "search/overlay/network.hpp"

// What the readers of all kinds of network share.

namespace astra::search::overlay {

/// A site's value for a key, or nothing where its file is silent.
using SiteField = std::function<std::optional<Field>(std::string_view key)>;

/// Reads the coordinates, the access bandwidth and the compute time.
void read_site_details(Site& site, const SiteField& field);

/// Refuses fewer than two silos, and more than `kMaxSilos`.
void check_site_count(std::size_t count, const std::string& path);
[[noreturn]] void refuse_repeated_site(const Site& site, const Site& first);

/// A network as its file has it. Switches are numbered after the sites.
struct LinkedSites {
  std::vector<Site> sites;
  std::vector<CoreLink> links;
  std::uint32_t switches = 0;
};

/// Keeps only the connected component with the most sites, with a warning if there are others.
void keep_largest_part(LinkedSites& network, const std::string& path, Warnings& warnings);

/// Puts each site that has no coordinates at the mean of its neighbours. The network is connected,
/// and at least one site has coordinates.
void place_by_neighbours(LinkedSites& network);

}  // namespace astra::search::overlay
