#include "topologies/shapes/servers.hpp"

#include <algorithm>
#include <limits>
#include <map>

namespace astra::topologies {
namespace {

/// The NPUs that have a link to a switch, and the sum of those links' rates.
struct SwitchReach {
  std::vector<std::uint32_t> npus;  ///< In ascending order.
  double rate = 0;
  bool meets_switches = false;
};

std::vector<SwitchReach> reach_of_switches(const LinkGraph& graph) {
  std::vector<SwitchReach> switches(graph.switches.size());
  for (const LinkGraph::Edge& edge : graph.edges) {
    if (edge.dst < graph.npus) continue;
    SwitchReach& reach = switches[edge.dst - graph.npus];
    if (edge.src < graph.npus) {
      reach.npus.push_back(edge.src);
      reach.rate += static_cast<double>(edge.bandwidth.bytes_per_second);
    } else {
      reach.meets_switches = true;
      switches[edge.src - graph.npus].meets_switches = true;
    }
  }
  for (SwitchReach& reach : switches) {
    std::ranges::sort(reach.npus);
    reach.npus.erase(std::unique(reach.npus.begin(), reach.npus.end()), reach.npus.end());
  }
  return switches;
}

/// The NPUs of a server, if direct links and the switches inside servers cut the NPUs into runs of
/// one length. Otherwise zero.
std::uint32_t server_size_by_links(const LinkGraph& graph) {
  std::vector<std::uint32_t> last_joined(graph.npus);
  const auto join = [&](std::uint32_t first, std::uint32_t last) {
    last_joined[first] = std::max(last_joined[first], last);
  };
  for (const LinkGraph::Edge& edge : graph.edges) {
    const auto [first, last] = std::minmax(edge.src, edge.dst);
    if (last < graph.npus) join(first, last);
  }
  const std::vector<bool> is_scale_up = find_scale_up_switches(graph);
  const std::vector<SwitchReach> switches = reach_of_switches(graph);
  for (std::uint32_t index = 0; index < switches.size(); ++index) {
    const std::vector<std::uint32_t>& npus = switches[index].npus;
    if (is_scale_up[graph.npus + index] && !npus.empty()) join(npus.front(), npus.back());
  }
  std::uint32_t size = 0;
  std::uint32_t last = 0;
  for (std::uint32_t npu = 0; npu < graph.npus; ++npu) {
    last = std::max(last, last_joined[npu]);
    const bool ends_run = last <= npu;
    if (size == 0 && ends_run) size = npu + 1;
    if (size > 0 && ends_run != ((npu + 1) % size == 0)) return 0;
  }
  return size;
}

}  // namespace

std::vector<bool> find_scale_up_switches(const LinkGraph& graph) {
  std::vector<bool> is_scale_up(graph.npus + graph.switches.size());
  if (graph.npus_per_server > 0) {
    for (const std::uint32_t vertex : graph.server_switches) is_scale_up[vertex] = true;
    return is_scale_up;
  }
  double slowest = std::numeric_limits<double>::infinity();
  for (const LinkGraph::Edge& edge : graph.edges) {
    if (edge.src >= graph.npus) continue;
    slowest = std::min(slowest, static_cast<double>(edge.bandwidth.bytes_per_second));
  }
  const std::vector<SwitchReach> switches = reach_of_switches(graph);
  std::map<std::vector<std::uint32_t>, double> rates;
  for (const SwitchReach& reach : switches) {
    if (!reach.meets_switches) rates[reach.npus] += reach.rate;
  }
  for (std::uint32_t index = 0; index < switches.size(); ++index) {
    const SwitchReach& reach = switches[index];
    is_scale_up[graph.npus + index] = !reach.meets_switches && reach.npus.size() < graph.npus &&
                                      rates.at(reach.npus) >= 2 * slowest * size32(reach.npus);
  }
  return is_scale_up;
}

std::vector<std::uint32_t> server_sides(const LinkGraph& graph) {
  const std::uint32_t size =
      graph.npus_per_server > 0 ? graph.npus_per_server : server_size_by_links(graph);
  if (size < 2 || size >= graph.npus) return {};
  return {size, graph.npus / size};
}

}  // namespace astra::topologies
