#include "topologies/shapes/twin_switches.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include <fmt/core.h>

namespace astra::topologies {
namespace {

/// Fewer twins save little, and results are plainer with the names that the user gave.
constexpr std::size_t kFewestTwins = 8;

/// Sets of switches, by their place in the graph's list.
std::vector<std::vector<std::uint32_t>> find_twins(const WiredGraph& graph,
                                                   std::span<const std::uint64_t> apart) {
  using Port = std::tuple<std::uint32_t, bool, Bandwidth, Time, std::uint32_t, bool>;
  std::vector<std::vector<Port>> ports(graph.switches.size());
  for (const auto& [id, wire] : graph.links) {
    const auto [rate, latency, axis] = wire.link;
    if (wire.src >= graph.npus)
      ports[wire.src - graph.npus].emplace_back(wire.dst, true, rate, latency, axis,
                                                wire.is_scale_up);
    if (wire.dst >= graph.npus)
      ports[wire.dst - graph.npus].emplace_back(wire.src, false, rate, latency, axis,
                                                wire.is_scale_up);
  }
  for (const std::uint64_t link : apart) {
    for (const std::uint32_t end : {graph.links[link].wire.src, graph.links[link].wire.dst}) {
      if (end >= graph.npus) ports[end - graph.npus].clear();
    }
  }
  std::map<std::vector<Port>, std::vector<std::uint32_t>> by_ports;
  for (std::uint32_t index = 0; index < ports.size(); ++index) {
    if (ports[index].empty()) continue;
    std::ranges::sort(ports[index]);
    by_ports[std::move(ports[index])].push_back(index);
  }
  std::vector<std::vector<std::uint32_t>> sets;
  for (auto& [key, twins] : by_ports) {
    if (twins.size() >= kFewestTwins) sets.push_back(std::move(twins));
  }
  return sets;
}

std::string pool_name(const WiredGraph& graph, const std::vector<std::uint32_t>& twins) {
  std::string name =
      fmt::format("{}..{}", graph.switches[twins.front()], graph.switches[twins.back()]);
  if (twins.back() - twins.front() >= twins.size())
    name += fmt::format(" ({} of them)", twins.size());
  return name;
}

}  // namespace

std::optional<WiredGraph> pool_twin_switches(const WiredGraph& graph,
                                             std::span<const std::uint64_t> apart) {
  const auto sets = find_twins(graph, apart);
  if (sets.empty()) return std::nullopt;
  // The first of a set stands for all of it, and the others for nothing.
  std::vector<std::uint32_t> stands_for(graph.npus + graph.switches.size(), 1);
  std::vector<std::string> names = graph.switches;
  for (const std::vector<std::uint32_t>& twins : sets) {
    for (const std::uint32_t twin : twins) stands_for[graph.npus + twin] = 0;
    stands_for[graph.npus + twins.front()] = size32(twins);
    names[twins.front()] = pool_name(graph, twins);
  }
  WiredGraph pooled{graph.npus};
  std::vector<std::uint32_t> numbers(stands_for.size());
  std::iota(numbers.begin(), numbers.end(), 0U);
  for (std::uint32_t index = 0; index < names.size(); ++index) {
    if (stands_for[graph.npus + index] == 0) continue;
    numbers[graph.npus + index] = graph.npus + size32(pooled.switches);
    pooled.switches.push_back(std::move(names[index]));
  }
  for (const auto& [id, wire] : graph.links) {
    const std::uint32_t width = stands_for[wire.src] * stands_for[wire.dst];
    if (width == 0) continue;
    Wire pool{numbers[wire.src], numbers[wire.dst], wire.link, width, wire.is_scale_up};
    if (width > 1) pool.link.bandwidth = scaled_rate(wire.link.bandwidth, width);
    pooled.links.push_back({pooled.links.size(), pool});
  }
  return pooled;
}

}  // namespace astra::topologies
