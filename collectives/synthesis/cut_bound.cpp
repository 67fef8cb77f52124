#include "collectives/synthesis/cut_bound.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "collectives/max_flow.hpp"
#include "collectives/synthesis/disjoint_sets.hpp"
#include "collectives/synthesis/sockets.hpp"

namespace astra::synthesis {
namespace {

/// The sets that are tried, times the links that each one's flow visits.
constexpr std::size_t kMostFlowWork = 200'000;

using MemberSet = std::vector<bool>;

/// The buffers that must leave a set of `inside` members.
double buffers_leaving(CollectiveKind kind, double members, double inside, bool has_root) {
  if (kind == CollectiveKind::all_reduce) return 1;
  if (kind == CollectiveKind::broadcast) return has_root ? 1 : 0;
  if (kind == CollectiveKind::all_gather) return inside / members;
  return (members - inside) / members * (kind == CollectiveKind::all_to_all ? inside : 1);
}

/// The first half of the members by number, and then the islands that the links from some speed up
/// leave, the largest islands first.
std::vector<MemberSet> sets_to_try(LinkGraph graph, std::span<const NpuId> npus) {
  std::vector<NpuId> sorted{npus.begin(), npus.end()};
  std::ranges::sort(sorted);
  MemberSet half;
  for (const NpuId npu : npus) half.push_back(npu < sorted[sorted.size() / 2]);

  const std::size_t most = std::max<std::size_t>(kMostFlowWork / graph.edges.size(), 2);
  std::vector<MemberSet> sets;
  std::ranges::sort(graph.edges, std::greater{}, &LinkGraph::Edge::bandwidth);
  auto joined = disjoint_sets(graph.npus + graph.switches.size());
  for (auto next = graph.edges.begin(); next != graph.edges.end();) {
    const Bandwidth alike{next->bandwidth.bytes_per_second / 5 * 4};
    for (; next != graph.edges.end() && next->bandwidth >= alike; ++next) {
      joined.union_set(next->src, next->dst);
    }
    std::map<std::size_t, std::vector<std::uint32_t>> islands;
    for (std::uint32_t member = 0; member < npus.size(); ++member) {
      islands[joined.find_set(index_of(npus[member]))].push_back(member);
    }
    std::size_t taken = 0;
    for (const auto& [name, members] : islands) {
      if (members.size() == 1 || members.size() == npus.size() || taken++ >= most) continue;
      MemberSet& set = sets.emplace_back(npus.size());
      for (const std::uint32_t member : members) set[member] = true;
    }
  }
  sets.push_back(std::move(half));
  std::ranges::reverse(sets);
  sets.resize(std::min(sets.size(), most));
  return sets;
}

}  // namespace

Bound cut_bound(const NetworkSpec& network, CollectiveKind kind, Bytes size,
                std::span<const NpuId> npus) {
  Bound bound;
  if (has_shared_uplink(network)) return bound;
  const LinkGraph graph = single_links(network);
  const auto members = static_cast<double>(npus.size());
  const auto require = [&](double inside, bool has_root, double rate, std::string_view reason) {
    const double bytes =
        static_cast<double>(size.count) * buffers_leaving(kind, members, inside, has_root);
    // Rounded down, so that a schedule which meets the bound is not below it.
    const Time time = from_seconds(bytes / rate * (1 - 1e-12));
    if (time > bound.time) bound = {time, reason};
  };

  const std::uint32_t source = graph.npus + size32(graph.switches);
  std::vector<FlowArc> arcs;
  std::vector<double> into(source);
  std::vector<double> out_of(source);
  double all = 0;
  for (const LinkGraph::Edge& edge : graph.edges) {
    const auto rate = static_cast<double>(edge.bandwidth.bytes_per_second);
    arcs.push_back({edge.src, edge.dst, rate});
    out_of[edge.src] += rate;
    into[edge.dst] += rate;
    all += rate;
  }
  for (const NpuId npu : npus) {
    require(members - 1, npu != npus.front(), into[index_of(npu)], "the links into one NPU");
    require(1, npu == npus.front(), out_of[index_of(npu)], "the links out of one NPU");
  }
  for (const MemberSet& set : sets_to_try(graph, npus)) {
    for (const bool side : {true, false}) {
      arcs.resize(graph.edges.size());
      for (std::size_t member = 0; member < npus.size(); ++member) {
        const std::uint32_t vertex = index_of(npus[member]);
        arcs.push_back(set[member] == side ? FlowArc{source, vertex, all}
                                           : FlowArc{vertex, source + 1, all});
      }
      require(static_cast<double>(std::ranges::count(set, side)), set.front() == side,
              max_flow(source + 2, arcs, source, source + 1), "the links out of a set of NPUs");
    }
  }
  return bound;
}

}  // namespace astra::synthesis
