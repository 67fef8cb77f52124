#include "search/overlay/network.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <set>

#include <fmt/core.h>

#include "astra_core/text.hpp"
#include "search/overlay/graphs.hpp"

namespace astra::search::overlay {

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

double seconds_per_byte(const CoreLink& link) {
  return link.bandwidth ? 1 / static_cast<double>(link.bandwidth->bytes_per_second) : 0;
}

Bandwidth parallel_speed(Bandwidth first, Bandwidth second) {
  return {first.bytes_per_second +
          std::min(second.bytes_per_second, INT64_MAX - first.bytes_per_second)};
}

std::string describe(const Site& site) {
  return site.name == site.id ? "silo " + excerpt(site.id)
                              : fmt::format("silo {} ({})", site.id, excerpt(site.name));
}

SiloNetwork::SiloNetwork(std::vector<Site> sites)
    : sites_{std::move(sites)},
      vertices_{size()},
      linked_pairs_{all_pairs(size())},
      routes_(sites_.size() * sites_.size()) {
  for (Silo origin = 0; origin < size(); ++origin) {
    for (Silo end = 0; end < origin; ++end) {
      routes_[at(origin, end)] = {
          .length = great_circle_km(*sites_[origin].coordinates, *sites_[end].coordinates),
          .links = 1,
          .before = origin};
    }
  }
}

SiloNetwork::SiloNetwork(std::vector<Site> sites, std::span<const CoreLink> links,
                         std::optional<MeasuredCore> measured)
    : sites_{std::move(sites)},
      measured_{measured},
      vertices_{size() + (measured ? measured->switches : 0)} {
  merge_links(links);
  assume_missing_speeds();
  // Ties between routes go by the order of the file, so the links are routed as it lists them.
  std::vector<CoreLink> listed;
  for (const CoreLink& link : links) {
    if (link.ends.src == link.ends.dst) continue;
    listed.push_back(link);
    if (has_speeds()) listed.back().bandwidth = speed_of(link.ends);
  }
  routes_ = shortest_routes(vertices_, listed);
  if (measured_) {
    // The Internet does not relay through a third site, even where that would be quicker. `before`
    // stays, since other routes may lead through here.
    for (const CoreLink& link : links_) {
      Route& route = routes_[at(link.ends.dst, link.ends.src)];
      route = {.length = link.length,
               .seconds_per_byte = seconds_per_byte(link),
               .links = 1,
               .before = route.before};
    }
  }
  find_linked_pairs();
}

void SiloNetwork::merge_links(std::span<const CoreLink> links) {
  std::map<Arc, CoreLink> merged;
  for (const CoreLink& link : links) {
    if (link.ends.src == link.ends.dst) continue;
    const Arc pair = pair_of(link.ends);
    CoreLink& sum =
        merged.try_emplace(pair, CoreLink{.ends = pair, .length = link.length}).first->second;
    sum.length = std::min(sum.length, link.length);
    if (!link.bandwidth) continue;
    sum.bandwidth = parallel_speed(sum.bandwidth.value_or(Bandwidth{}), *link.bandwidth);
  }
  links_.reserve(merged.size());
  for (const auto& [pair, link] : merged) links_.push_back(link);
}

void SiloNetwork::assume_missing_speeds() {
  std::vector<Bandwidth> speeds;
  for (const CoreLink& link : links_) {
    if (link.bandwidth) speeds.push_back(*link.bandwidth);
  }
  if (speeds.empty()) return;
  std::ranges::sort(speeds);
  median_speed_ = speeds[(speeds.size() - 1) / 2];
  assumed_speeds_ = size32(links_) - size32(speeds);
  for (CoreLink& link : links_) {
    if (!link.bandwidth) link.bandwidth = median_speed_;
  }
}

void SiloNetwork::find_linked_pairs() {
  std::set<Arc> pairs;
  for (const CoreLink& link : links_) {
    if (link.ends.dst < size()) pairs.insert(link.ends);
  }
  for (const Arc ends : all_pairs(vertices_ > size() ? size() : 1)) {
    std::vector<Silo> silos = path(ends.src, ends.dst);
    std::erase_if(silos, [&](Silo vertex) { return vertex >= size(); });
    for (std::size_t step = 1; step < silos.size(); ++step) {
      pairs.insert(pair_of({silos[step - 1], silos[step]}));
    }
  }
  linked_pairs_.assign(pairs.begin(), pairs.end());
}

Bandwidth SiloNetwork::speed_of(Arc link) const {
  return std::ranges::lower_bound(links_, pair_of(link), {}, &CoreLink::ends)->bandwidth.value();
}

std::vector<Silo> SiloNetwork::path(Silo src, Silo dst) const {
  if (route(src, dst).links == 1) return {src, dst};
  const Silo origin = std::max(src, dst);
  std::vector silos{std::min(src, dst)};
  while (silos.back() != origin) silos.push_back(routes_[at(origin, silos.back())].before);
  if (origin == src) std::ranges::reverse(silos);
  return silos;
}

}  // namespace astra::search::overlay
