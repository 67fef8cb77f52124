#include "simulation/lowering/via.hpp"

#include <algorithm>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include "astra_core/hash.hpp"
#include "astra_core/names.hpp"
#include "astra_core/text.hpp"

namespace astra::simulation {

using topologies::LinkId;
using topologies::Route;
using topologies::Topology;

namespace {

/// A route as a random walk. NPUs reach a shared uplink without a link, and the walk closes that
/// gap.
struct RouteWalk {
  struct Stop {
    double traffic = 0;  ///< The traffic that leaves the vertex.
    double ahead = 0;    ///< The chance that the walk goes on from here to the chosen vertex,
    double behind = 0;   ///< and that it comes here from there.
    Time latency{};
  };
  struct Step {
    Stop* from;
    Stop* to;
  };

  RouteWalk(const Topology& topology, const Route& route) {
    for (const topologies::Hop& hop : route.hops) {
      const auto [from, to] = topology.link_vertices(hop.link);
      const auto [entry, is_new] = aliases.try_emplace(from, nullptr);
      if (is_new) entry->second = steps.empty() ? &stops[from] : steps.back().to;
      aliases[to] = &stops[to];
      steps.push_back({entry->second, &stops[to]});
      steps.back().from->traffic += hop.share;
    }
  }

  /// Drops the hops that have no share left, and works out the latency of the rest.
  void prune(const Topology& topology, Route& route) const {
    for (std::size_t index = 0; index < steps.size(); ++index) {
      if (route.hops[index].share == 0) continue;
      const auto [from, to] = steps[index];
      to->latency = std::max(
          to->latency, checked_sum(from->latency, topology.link(route.hops[index].link).latency));
    }
    if (!steps.empty()) route.latency = steps.back().to->latency;
    std::erase_if(route.hops, [](const topologies::Hop& hop) { return hop.share == 0; });
  }

  std::map<std::uint32_t, Stop> stops;
  std::map<std::uint32_t, Stop*> aliases;
  std::vector<Step> steps;  ///< By hop.
};

}  // namespace

VertexNames::VertexNames(const Topology& topology) {
  std::vector<bool> is_named;
  for (std::uint64_t link = 0; link < topology.link_count(); ++link) {
    const std::uint32_t vertex = topology.link_vertices(LinkId{link}).first;
    if (vertex == kNone) continue;
    if (vertex >= is_named.size()) is_named.resize(vertex + 1);
    if (is_named[vertex] || topology.link(LinkId{link}).bandwidth == Bandwidth{}) continue;
    is_named[vertex] = true;
    vertices_.emplace(fold_case(topology.link_ends(LinkId{link}).first), vertex);
  }
}

std::uint32_t VertexNames::find(const Field& name) const {
  const std::string wanted = fold_case(trim_space(name.text));
  if (const auto found = vertices_.find(wanted); found != vertices_.end()) return found->second;
  std::vector<std::string_view> known;
  known.reserve(vertices_.size());
  for (const auto& entry : vertices_) known.emplace_back(entry.first);
  const std::string_view nearest = near_miss(wanted, known);
  name.refuse("is no switch or NPU of this network",
              nearest.empty() ? "name it as the table of --links does"
                              : fmt::format("did you mean \"{}\"?", nearest));
}

bool keep_paths_through(const Topology& topology, std::uint32_t vertex, Route& route) {
  const RouteWalk walk{topology, route};
  const auto chosen = walk.aliases.find(vertex);
  if (chosen == walk.aliases.end()) return false;
  chosen->second->ahead = chosen->second->behind = 1;
  for (std::size_t index = walk.steps.size(); index-- > 0;) {
    const auto [from, to] = walk.steps[index];
    from->ahead += route.hops[index].share / from->traffic * to->ahead;
  }
  const double chance = walk.steps.front().from->ahead;
  for (std::size_t index = 0; index < walk.steps.size(); ++index) {
    const auto [from, to] = walk.steps[index];
    double& share = route.hops[index].share;
    const double after = from->behind * share / from->traffic;
    to->behind += after;
    share = (share * to->ahead / chance) + after;
  }
  walk.prune(topology, route);
  return true;
}

void keep_one_path(const Topology& topology, std::uint64_t hash, Route& route) {
  const RouteWalk walk{topology, route};
  if (walk.steps.empty()) return;
  // Of a vertex's next hops, the first at which a draw runs out is taken.
  const RouteWalk::Stop* at = walk.steps.front().from;
  double draw = uniform(hash, 0) * at->traffic;
  for (std::size_t index = 0; index < walk.steps.size(); ++index) {
    double& share = route.hops[index].share;
    if (walk.steps[index].from == at) draw -= share;
    share = walk.steps[index].from == at && draw < 1e-12 ? 1 : 0;
    if (share == 0) continue;
    at = walk.steps[index].to;
    draw = uniform(hash, index + 1) * at->traffic;
  }
  walk.prune(topology, route);
}

}  // namespace astra::simulation
