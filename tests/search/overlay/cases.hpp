#pragma once

#include <numeric>
#include <string>
#include <vector>

#include "search/overlay/designs/design.hpp"

namespace astra::search::overlay::testing {

inline std::vector<Site> numbered_sites(Silo count) {
  std::vector<Site> sites(count);
  for (Silo silo = 0; silo < count; ++silo)
    sites[silo].id = sites[silo].name = std::to_string(silo);
  return sites;
}

/// A model takes 100 ms on a core link and 10 ms on an access link, and a step takes 20 ms.
constexpr Conditions kRoundNumbers{10_MB, 20ms, 1, Bandwidth{100'000'000}, 1_GBps};

/// Silos in a row, with links of 0 km, so that every route's latency is 4 ms.
inline SiloNetwork silos_in_a_row(Silo count) {
  std::vector<CoreLink> links(count - 1);
  for (Silo silo = 1; silo < count; ++silo) links[silo - 1].ends = {silo - 1, silo};
  return {numbered_sites(count), links};
}

/// A random tree with some more links. If `unequal`, silos differ in access and compute.
inline SiloNetwork random_network(Silo count, bool unequal, Random& random) {
  std::vector<Site> sites = numbered_sites(count);
  std::vector<CoreLink> links;
  for (Silo silo = 0; silo < count; ++silo) {
    if (unequal) {
      sites[silo].access_bandwidth = Bandwidth{std::int64_t{50'000'000} << random.below(6)};
      sites[silo].compute_time = random.below(200) * 1ms;
    }
    for (std::uint32_t more = silo == 0 ? 0 : 1 + random.below(2); more > 0; --more) {
      links.push_back(
          {{silo, random.below(silo)}, random.below(4) == 0 ? 0 : 15'000 * random.uniform()});
    }
  }
  return {std::move(sites), links};
}

inline Conditions random_conditions(Random& random) {
  Conditions conditions = kRoundNumbers;
  conditions.access_bandwidth = Bandwidth{std::int64_t{50'000'000} << random.below(6)};
  return conditions;
}

inline std::vector<Silo> shuffled_silos(Silo count, Random& random) {
  std::vector<Silo> order(count);
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  return order;
}

/// A random strongly connected overlay. It is grown by ears, which are paths that leave the part so
/// far and return to it. Every strongly connected overlay can be made so.
inline Overlay random_overlay(Silo count, Random& random) {
  const std::vector<Silo> order = shuffled_silos(count, random);
  Overlay arcs;
  for (Silo joined = 1; joined < count;) {
    const Silo end = order[random.below(joined)];
    Silo last = order[random.below(joined)];
    for (Silo length = 1 + random.below(count - joined); length > 0; --length) {
      arcs.push_back({last, order[joined]});
      last = order[joined++];
    }
    arcs.push_back({last, end});
  }
  for (std::uint32_t more = random.below(3); more > 0; --more) {
    const Arc arc{random.below(count), random.below(count)};
    if (arc.src != arc.dst && std::ranges::count(arcs, arc) == 0) arcs.push_back(arc);
  }
  std::ranges::sort(arcs);
  return arcs;
}

}  // namespace astra::search::overlay::testing
