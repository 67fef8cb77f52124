#include "collectives/synthesis/trees/problem.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "collectives/synthesis/strong_components.hpp"
#include "topologies/link_numbers.hpp"

namespace astra::collectives::synthesis {

using topologies::Hop;
using topologies::LinkId;
using topologies::LinkMap;
using topologies::Route;

namespace {

/// On a large switch a few peers serve as well as all, and trees grow much faster.
constexpr std::uint32_t kMostMembersWithAllPeers = 32;
constexpr std::size_t kMostPeersAlike = 7;

struct OwnRoute {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  Route route;
};

bool joins_all(std::uint32_t members, const std::vector<OwnRoute>& routes) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> ends;
  ends.reserve(routes.size());
  for (const OwnRoute& own : routes) ends.emplace_back(own.from, own.to);
  return std::ranges::max(strong_components(members, ends)) == 0;
}

/// The routes between members. With `sparingly`, none that passes another member, who could as well
/// keep a copy, and with `few` only some of a member's routes of each length.
std::vector<OwnRoute> own_routes(const LinkChart& chart, std::span<const NpuId> npus,
                                 bool sparingly, bool few) {
  std::vector<bool> is_member(chart.topology.npu_count());
  for (const NpuId npu : npus) is_member[index_of(npu)] = true;
  const std::uint32_t members = size32(npus);
  std::vector<OwnRoute> routes;
  Route route;
  for (std::uint32_t from = 0; from < members; ++from) {
    std::map<std::pair<std::size_t, Time>, std::vector<OwnRoute>> alike;
    for (std::uint32_t ahead = 1; ahead < members; ++ahead) {
      const std::uint32_t to = (from + ahead) % members;
      chart.topology.route(npus[from], npus[to], route);
      const auto reaches_another = [&](const Hop& hop) {
        const LinkMap::Arc* arc = chart.arc_of(hop.link);
        return arc != nullptr && arc->dst < is_member.size() && is_member[arc->dst] &&
               arc->dst != index_of(npus[to]);
      };
      if (sparingly && std::ranges::any_of(route.hops, reaches_another)) continue;
      alike[{route.hops.size(), route.latency}].push_back({from, to, route});
    }
    for (auto& [length, peers] : alike) {
      const std::size_t kept = few ? std::min(peers.size(), kMostPeersAlike) : peers.size();
      for (std::size_t nth = 0; nth < kept; ++nth) {
        routes.push_back(std::move(peers[(from + (nth * peers.size() / kept)) % peers.size()]));
      }
    }
  }
  return routes;
}

std::vector<OwnRoute> routes_to_offer(const LinkChart& chart, CollectiveKind kind,
                                      std::span<const NpuId> npus) {
  if (!chart.map.has_shared_uplink) {
    const bool few = npus.size() > kMostMembersWithAllPeers && kind != CollectiveKind::all_to_all;
    std::vector<OwnRoute> routes = own_routes(chart, npus, true, few);
    if (joins_all(size32(npus), routes)) return routes;
  }
  return own_routes(chart, npus, false, false);
}

/// The part of the map that some groups may use.
class Territory {
 public:
  Territory(const LinkChart& chart, bool whole) : chart_{chart}, whole_{whole} {}

  void admit(NpuId npu) { npus_.insert(index_of(npu)); }
  void admit(const Route& route) {
    for (const Hop& hop : route.hops) {
      const LinkMap::Arc* arc = chart_.arc_of(hop.link);
      if (arc == nullptr || !links_.insert(hop.link).second) continue;
      if (arc->dst < chart_.topology.npu_count()) {
        npus_.insert(arc->dst);
      } else {
        admit_fabric(arc->dst);
      }
      dimensions_.insert(dimension_of(hop.link));
    }
  }

  /// The territory's arcs, in the order of a breadth-first search from the members.
  [[nodiscard]] std::vector<LinkMap::Arc> arcs(std::span<const std::vector<NpuId>> groups) const {
    std::vector<std::uint32_t> queue;
    for (const std::vector<NpuId>& group : groups) {
      for (const NpuId npu : group) queue.push_back(index_of(npu));
    }
    std::unordered_set<std::uint32_t> seen{queue.begin(), queue.end()};
    std::vector<LinkMap::Arc> found;
    for (std::size_t next = 0; next < queue.size(); ++next) {
      for (const std::uint32_t index : chart_.out_of[queue[next]]) {
        const LinkMap::Arc& arc = chart_.map.arcs[index];
        if (!allows(arc)) continue;
        found.push_back(arc);
        if (seen.insert(arc.dst).second) queue.push_back(arc.dst);
      }
    }
    while (drop_dead_ends(found)) {
    }
    return found;
  }

 private:
  /// Admits a switch, and those that it reaches through switches alone.
  void admit_fabric(std::uint32_t first) {
    if (!switches_.insert(first).second) return;
    for (std::vector<std::uint32_t> waiting{first}; !waiting.empty();) {
      const std::uint32_t vertex = waiting.back();
      waiting.pop_back();
      for (const std::uint32_t index : chart_.out_of[vertex]) {
        const std::uint32_t next = chart_.map.arcs[index].dst;
        if (next >= chart_.topology.npu_count() && switches_.insert(next).second) {
          waiting.push_back(next);
        }
      }
    }
  }

  [[nodiscard]] std::uint32_t dimension_of(LinkId link) const {
    return chart_.topology.axes()[chart_.topology.link(link).axis].dimension;
  }

  [[nodiscard]] bool allows(const LinkMap::Arc& arc) const {
    return whole_ || ((switches_.contains(arc.dst) || npus_.contains(arc.dst)) &&
                      dimensions_.contains(dimension_of(arc.link)));
  }

  /// Drops the arcs of vertices with one neighbour, which forward nothing. Returns whether there
  /// were any.
  bool drop_dead_ends(std::vector<LinkMap::Arc>& arcs) const {
    std::unordered_map<std::uint32_t, std::uint32_t> only_neighbour;
    const auto meet = [&](std::uint32_t vertex, std::uint32_t other) {
      std::uint32_t& known = only_neighbour.try_emplace(vertex, other).first->second;
      if (known != other || npus_.contains(vertex)) known = kNone;
    };
    for (const LinkMap::Arc& arc : arcs) {
      meet(arc.src, arc.dst);
      meet(arc.dst, arc.src);
    }
    return std::erase_if(arcs, [&](const LinkMap::Arc& arc) {
             return only_neighbour[arc.src] != kNone || only_neighbour[arc.dst] != kNone;
           }) > 0;
  }

  const LinkChart& chart_;
  bool whole_;
  std::unordered_set<std::uint32_t> npus_;
  std::unordered_set<std::uint32_t> switches_;
  std::unordered_set<LinkId> links_;
  std::set<std::uint32_t> dimensions_;
};

/// Makes every switch that reduces a vertex, and each of its links to another vertex a way.
void add_reducing_switches(const TreeProblem& problem, TreeGroup& group) {
  const RateGraph& graph = problem.graph;
  for (std::uint32_t vertex = 0; vertex < graph.vertices(); ++vertex) {
    if (graph.reduces[vertex]) group.in_graph.push_back(vertex);
  }
  std::vector<std::uint32_t> group_vertex(graph.vertices(), kNone);
  for (std::uint32_t vertex = 0; vertex < group.vertices(); ++vertex)
    group_vertex[group.in_graph[vertex]] = vertex;
  for (std::uint32_t link = 0; link < graph.arcs.size(); ++link) {
    const std::uint32_t from = group_vertex[graph.arcs[link].src];
    const std::uint32_t to = group_vertex[graph.arcs[link].dst];
    if (std::max(from, to) == kNone || std::max(from, to) < group.members) continue;
    group.ways.push_back({.from = from,
                          .to = to,
                          .links = {{link}},
                          .latency = problem.latencies[link],
                          .pinned = true});
  }
}

}  // namespace

void prune_switches(const TreeGroup& group, bool inward, std::vector<std::uint32_t>& edges) {
  if (group.vertices() == group.members) return;
  std::vector<bool> is_needed(group.vertices());
  std::fill_n(is_needed.begin(), group.members, true);
  for (auto edge = edges.rbegin(); edge != edges.rend(); ++edge) {
    const Way& way = group.ways[*edge];
    if (is_needed[inward ? way.from : way.to]) {
      is_needed[inward ? way.to : way.from] = true;
    } else {
      *edge = kNone;
    }
  }
  std::erase(edges, kNone);
}

PosedProblem pose(const LinkChart& chart, CollectiveKind kind, std::uint32_t root,
                  std::span<const std::vector<NpuId>> groups, Freedom freedom) {
  const LinkMap& map = chart.map;
  TreeProblem problem{.kind = kind,
                      .root = root,
                      .pins = freedom.pins && !map.has_fixed_routes && !map.has_shared_uplink};
  std::unordered_map<std::uint32_t, std::uint32_t> vertices;
  const auto vertex_of = [&](std::uint32_t vertex) {
    const auto [entry, is_new] = vertices.try_emplace(vertex, size32(vertices));
    if (is_new) problem.graph.reduces.push_back(map.reduces[vertex]);
    return entry->second;
  };
  topologies::LinkNumbers numbers;
  const auto link_of = [&](LinkId id) {
    const std::uint32_t number = numbers.number(id);
    if (number == problem.rates.size()) {
      const topologies::Link link = chart.topology.link(id);
      problem.rates.push_back(static_cast<double>(link.bandwidth.bytes_per_second));
      problem.latencies.push_back(to_seconds(link.latency));
    }
    return number;
  };

  Territory territory{chart, freedom.whole_network};
  std::vector<std::vector<OwnRoute>> routes;
  for (const std::vector<NpuId>& npus : groups) {
    TreeGroup& group = problem.groups.emplace_back(size32(npus));
    for (const NpuId npu : npus) {
      group.in_graph.push_back(vertex_of(index_of(npu)));
      territory.admit(npu);
    }
    routes.push_back(routes_to_offer(chart, kind, npus));
    for (const OwnRoute& own : routes.back()) territory.admit(own.route);
  }
  if (!map.has_shared_uplink) {
    for (const auto& [link, src, dst] : territory.arcs(groups)) {
      const std::uint32_t number = link_of(link);
      problem.graph.arcs.push_back({vertex_of(src), vertex_of(dst), problem.rates[number]});
    }
  }
  for (std::size_t index = 0; index < groups.size(); ++index) {
    TreeGroup& group = problem.groups[index];
    for (const auto& [from, to, route] : routes[index]) {
      Way& way = group.ways.emplace_back(from, to);
      way.latency = to_seconds(route.latency);
      for (const Hop& hop : route.hops) way.links.push_back({link_of(hop.link), hop.share});
    }
    // Where each member has its own share to send or take, the links into the members are as
    // full with a switch's help as without it.
    if (problem.pins && !problem.has_shares()) add_reducing_switches(problem, group);
  }
  return {std::move(problem), numbers.links()};
}

}  // namespace astra::collectives::synthesis
