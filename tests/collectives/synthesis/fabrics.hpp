#pragma once

#include <array>
#include <string>

#include "astra_core/random.hpp"
#include "tests/topologies/networks.hpp"

namespace astra::testing {

using namespace topologies;

/// Servers of unlike sizes and speeds, each with a switch or a ring of cables inside, some with
/// both. Some of their NPUs have a NIC on one of a few leaves, which spines of unlike speeds join.
inline DimensionSpec uneven_fabric(Random& random, std::uint32_t servers,
                                   std::uint32_t largest_server) {
  const auto rate = [&](std::int64_t unit) {
    constexpr auto kTimes = std::to_array<std::int64_t>({3, 4, 5, 6});
    return Bandwidth{unit * kTimes[random.below(kTimes.size())] * 500'000'000};
  };
  std::vector<std::uint32_t> sizes(servers);
  LinkGraph graph;
  for (std::uint32_t& size : sizes)
    graph.npus += size = largest_server - random.below((largest_server / 2) + 1);
  const auto add_switch = [&](const std::string& kind) {
    graph.switches.push_back(kind + std::to_string(graph.switches.size()));
    return graph.npus + size32(graph.switches) - 1;
  };
  std::vector<std::uint32_t> leaves(2 + random.below(2));
  for (std::uint32_t& leaf : leaves) leaf = add_switch("leaf");
  for (std::uint32_t spines = 1 + random.below(3); spines > 0; --spines) {
    const std::uint32_t spine = add_switch("spine");
    for (const std::uint32_t leaf : leaves) add_cable(graph, leaf, spine, rate(25));
  }
  std::uint32_t first = 0;
  for (const std::uint32_t size : sizes) {
    const std::uint32_t style = random.below(4);
    const std::uint32_t inside = style == 0 ? kNone : add_switch("nv");
    const Bandwidth fast = rate(50);
    const Bandwidth nic = rate(12);
    for (std::uint32_t place = 0; place < size; ++place) {
      if (style > 0) add_cable(graph, first + place, inside, fast);
      if (style < 2) add_cable(graph, first + place, first + ((place + 1) % size), rate(25));
      if (place > 0 && random.below(8) == 0) continue;
      add_cable(graph, first + place, leaves[random.below(size32(leaves))], nic);
    }
    first += size;
  }
  return graph_dimension(graph);
}

}  // namespace astra::testing
