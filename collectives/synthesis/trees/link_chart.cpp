#include "collectives/synthesis/trees/link_chart.hpp"

#include <fmt/core.h>

#include "astra_core/error.hpp"
#include "astra_core/quantity.hpp"

namespace astra::collectives::synthesis {
namespace {

void check_link_count(const topologies::Topology& topology) {
  constexpr std::int64_t kMost = 1 << 23;  // Listing that many takes some seconds.
  const auto links = static_cast<std::int64_t>(topology.link_count());
  if (links <= kMost) return;
  throw InputError{
      {},
      fmt::format("the network has {} links, and schedules are made or checked on at most {}",
                  format_count(links), format_count(kMost)),
      "use a smaller cluster with --npus"};
}

}  // namespace

LinkChart::LinkChart(const topologies::Topology& whole) : topology{whole} {
  check_link_count(whole);
  map = whole.link_map();
  out_of.resize(map.reduces.size());
  arcs.reserve(map.arcs.size());
  for (std::uint32_t arc = 0; arc < map.arcs.size(); ++arc) {
    out_of[map.arcs[arc].src].push_back(arc);
    arcs.emplace(map.arcs[arc].link, arc);
  }
}

const topologies::LinkMap::Arc* LinkChart::arc_of(topologies::LinkId link) const {
  const auto found = arcs.find(link);
  return found == arcs.end() ? nullptr : &map.arcs[found->second];
}

RateGraph LinkChart::rates() const {
  RateGraph graph{.reduces = map.reduces};
  graph.arcs.reserve(map.arcs.size());
  for (const auto& [link, src, dst] : map.arcs) {
    graph.arcs.push_back(
        {src, dst, static_cast<double>(topology.link(link).bandwidth.bytes_per_second)});
  }
  return graph;
}

}  // namespace astra::collectives::synthesis
