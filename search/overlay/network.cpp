#include "search/overlay/network.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/core.h>

#include "astra_core/text.hpp"
#include "search/overlay/graphs.hpp"

namespace astra::overlay {

Overlay both_ways(std::span<const Arc> pairs) {
  Overlay arcs;
  arcs.reserve(2 * pairs.size());
  for (const Arc pair : pairs) arcs.insert(arcs.end(), {pair, {pair.dst, pair.src}});
  std::ranges::sort(arcs);
  return arcs;
}

Overlay ring_through(std::span<const Silo> tour) {
  Overlay arcs(tour.size());
  for (std::size_t at = 0; at < tour.size(); ++at) {
    arcs[tour[at]] = {tour[at], tour[(at + 1) % tour.size()]};
  }
  return arcs;
}

std::vector<Arc> all_pairs(Silo silos) {
  std::vector<Arc> pairs;
  pairs.reserve(std::size_t{silos} * (silos - 1) / 2);
  for (Silo first = 0; first < silos; ++first) {
    for (Silo second = first + 1; second < silos; ++second) pairs.push_back({first, second});
  }
  return pairs;
}

double great_circle_km(Coordinates from, Coordinates to) {
  constexpr double kEarthRadiusKm = 6371.0088;
  constexpr double kRadians = std::numbers::pi / 180;
  const double north = std::sin((to.latitude - from.latitude) * kRadians / 2);
  const double east = std::sin((to.longitude - from.longitude) * kRadians / 2);
  const double narrowing = std::cos(from.latitude * kRadians) * std::cos(to.latitude * kRadians);
  const double haversine = (north * north) + (narrowing * east * east);
  return 2 * kEarthRadiusKm * std::asin(std::sqrt(std::min(haversine, 1.0)));
}

std::string describe(const Site& site) {
  return site.name == site.id ? "silo " + excerpt(site.id)
                              : fmt::format("silo {} ({})", site.id, excerpt(site.name));
}

SiloNetwork::SiloNetwork(std::vector<Site> sites)
    : sites_{std::move(sites)},
      linked_pairs_{all_pairs(size())},
      routes_(sites_.size() * sites_.size()) {
  for (Silo origin = 0; origin < size(); ++origin) {
    for (Silo end = 0; end < origin; ++end) {
      routes_[at(origin, end)] = {
          great_circle_km(*sites_[origin].coordinates, *sites_[end].coordinates), 1, origin};
    }
  }
}

SiloNetwork::SiloNetwork(std::vector<Site> sites, std::span<const CoreLink> links)
    : sites_{std::move(sites)} {
  for (const auto& [ends, km] : links) {
    if (ends.src == ends.dst) continue;
    linked_pairs_.push_back({std::min(ends.src, ends.dst), std::max(ends.src, ends.dst)});
  }
  std::ranges::sort(linked_pairs_);
  linked_pairs_.erase(std::ranges::unique(linked_pairs_).begin(), linked_pairs_.end());
  if (const auto gap = find_unreachable(size(), both_ways(linked_pairs_))) {
    throw InputError{sites_[gap->dst].where,
                     fmt::format("the network is not connected: no links lead from {} to {}",
                                 describe(sites_[gap->src]), describe(sites_[gap->dst])),
                     "add an edge that joins the parts, or remove the silos that are cut off"};
  }
  routes_ = shortest_routes(size(), links);
}

std::vector<Silo> SiloNetwork::path(Silo src, Silo dst) const {
  const Silo origin = std::max(src, dst);
  std::vector silos{std::min(src, dst)};
  while (silos.back() != origin) silos.push_back(routes_[at(origin, silos.back())].before);
  if (origin == src) std::ranges::reverse(silos);
  return silos;
}

}  // namespace astra::overlay
