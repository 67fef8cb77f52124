#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "astra_core/text.hpp"
#include "topologies/routing/ring_search.hpp"
#include "topologies/routing/shortest_paths.hpp"
#include "topologies/shapes/servers.hpp"
#include "topologies/shapes/shapes.hpp"
#include "topologies/shapes/twin_switches.hpp"

namespace astra::topologies {
namespace {

/// The search for a ring needs the distance between every two NPUs. Where all links end at
/// switches, it has little to gain over the order of their numbers.
constexpr std::uint32_t kMostNpusToOrder = 2048;
constexpr std::uint32_t kMostSwitchedNpusToOrder = 256;

/// The outermost logical axis along which two NPUs differ.
std::uint32_t axis_between(std::span<const std::uint32_t> sides, std::uint32_t first,
                           std::uint32_t second) {
  std::uint32_t axis = 0;
  for (; axis + 1 < sides.size() && first / sides[axis] != second / sides[axis]; ++axis) {
    first /= sides[axis];
    second /= sides[axis];
  }
  return axis;
}

/// A switch lies on the outermost axis along which its NPUs differ, or on the last if it has none.
/// A link lies on the outermost axis of its ends.
std::vector<NumberedWire> edges_on_axes(const LinkGraph& graph,
                                        std::span<const std::uint32_t> sides) {
  const std::uint32_t npus = graph.npus;
  std::vector<std::uint32_t> first_npu(npus + graph.switches.size(), kNone);
  std::vector<std::uint32_t> axes(npus);
  axes.resize(first_npu.size(), sides.empty() ? 0 : size32(sides) - 1);
  for (const LinkGraph::Edge& edge : graph.edges) {
    if (edge.src >= npus || edge.dst < npus) continue;
    if (first_npu[edge.dst] == kNone) {
      first_npu[edge.dst] = edge.src;
      axes[edge.dst] = 0;
    }
    axes[edge.dst] = std::max(axes[edge.dst], axis_between(sides, first_npu[edge.dst], edge.src));
  }
  const std::vector<bool> is_scale_up = find_scale_up_switches(graph);
  std::vector<NumberedWire> edges;
  edges.reserve(graph.edges.size());
  for (const auto& [src, dst, bandwidth, latency] : graph.edges) {
    const std::uint32_t axis =
        std::max(src, dst) < npus ? axis_between(sides, src, dst) : std::max(axes[src], axes[dst]);
    edges.push_back(
        {edges.size(), {src, dst, {bandwidth, latency, axis}, 1, is_scale_up[std::max(src, dst)]}});
  }
  return edges;
}

class AnyGraph final : public Wiring {
 public:
  AnyGraph(std::string name, bool one_copy, WiredGraph graph, std::vector<bool> reducing = {})
      : name_{std::move(name)},
        one_copy_{one_copy},
        graph_{std::move(graph)},
        paths_{graph_.npus + size32(graph_.switches), graph_.npus, graph_.links},
        injection_(graph_.npus),
        reducing_{std::move(reducing)} {
    for (const auto& [id, wire] : graph_.links) {
      if (wire.src >= graph_.npus) continue;
      injection_[wire.src] = rate_sum(injection_[wire.src], wire.link.bandwidth);
      has_direct_links_ = has_direct_links_ || wire.dst < graph_.npus;
    }
  }

  void require_connected(const Location& where) const {
    const std::string split = paths_.graph().find_split(
        graph_.npus, [](std::uint32_t npu) { return std::to_string(npu); });
    if (split.empty()) return;
    throw InputError{where, "the links do not join all the NPUs both ways: " + split,
                     "add links between the two sides; a link CSV has a row for each direction"};
  }

  [[nodiscard]] std::uint32_t switch_count() const override { return size32(graph_.switches); }
  [[nodiscard]] std::string switch_name(std::uint32_t copy, std::uint32_t index) const override {
    const std::string& name = graph_.switches[index];
    return one_copy_ ? name : fmt::format("{}.{}.{}", name_, copy, name);
  }
  [[nodiscard]] bool may_reduce(std::uint32_t index) const override {
    return reducing_.empty() || reducing_[index];
  }
  [[nodiscard]] std::uint64_t link_count() const override { return graph_.links.size(); }
  [[nodiscard]] std::optional<Wire> wire(std::uint64_t link) const override {
    return graph_.links[link].wire;
  }
  [[nodiscard]] Bandwidth injection(std::uint32_t member) const override {
    return injection_[member];
  }
  [[nodiscard]] std::uint32_t diameter() const override { return paths_.graph().diameter(); }

  /// Links that run opposite ways between two vertices pair up as cables, the fastest first. A
  /// cable has the rate of its faster link.
  [[nodiscard]] Inventory inventory() const override {
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::array<std::vector<Bandwidth>, 2>> links;
    for (const auto& [id, wire] : graph_.links) {
      links[std::minmax(wire.src, wire.dst)][wire.src < wire.dst ? 0 : 1].push_back(
          wire.link.bandwidth);
    }
    Inventory parts{.switches = switch_count()};
    for (auto& [ends, ways] : links) {
      const std::size_t cables = std::max(ways[0].size(), ways[1].size());
      for (std::vector<Bandwidth>& rates : ways) {
        std::ranges::sort(rates, std::greater{});
        rates.resize(cables);
      }
      for (std::size_t cable = 0; cable < cables; ++cable) {
        for (const std::uint32_t end : {ends.first, ends.second}) {
          (end < graph_.npus ? parts.on_members : parts.on_switches)
              .add(1, std::max(ways[0][cable], ways[1][cable]));
        }
      }
    }
    return parts;
  }

  [[nodiscard]] std::uint32_t path_count(std::uint32_t src, std::uint32_t dst) const override {
    return paths_.path_count(src, dst);
  }
  void path(std::uint32_t src, std::uint32_t dst, Pick pick, Trail trail) const override {
    paths_.path(src, dst, pick, trail);
  }
  void spray(std::uint32_t src, std::uint32_t dst, Trail trail) const override {
    paths_.spray(src, dst, trail);
  }
  void spray_all(Parties senders, Parties receivers, Trail trail) const override {
    paths_.spray_all(senders, receivers, trail);
  }

  [[nodiscard]] std::shared_ptr<const Wiring> pooled(
      std::span<const std::uint64_t> apart) const override {
    if (!reducing_.empty()) return nullptr;  // Twins may differ in that.
    std::optional<WiredGraph> pools = pool_twin_switches(graph_, apart);
    return pools ? std::make_shared<AnyGraph>(name_, one_copy_, std::move(*pools)) : nullptr;
  }

  void order_ring(std::span<std::uint32_t> positions) const override {
    const std::size_t count = positions.size();
    if (count < 3 ||
        graph_.npus > (has_direct_links_ ? kMostNpusToOrder : kMostSwitchedNpusToOrder))
      return;
    std::vector<double> costs(count * count);
    for (std::size_t to = 0; to < count; ++to) {
      for (std::size_t from = 0; from < count; ++from) {
        costs[(to * count) + from] = paths_.distance(positions[from], positions[to]);
      }
    }
    std::vector<std::uint32_t> ring = search_ring(size32(positions), costs);
    for (std::uint32_t& place : ring) place = positions[place];
    std::ranges::copy(ring, positions.begin());
  }

 private:
  std::string name_;
  bool one_copy_;
  WiredGraph graph_;
  ShortestPaths paths_;
  std::vector<Bandwidth> injection_;
  std::vector<bool> reducing_;  ///< By switch; empty if all are alike.
  bool has_direct_links_ = false;
};

std::vector<bool> named_as_reducing(const DimensionSpec& dimension) {
  if (dimension.reducing_switches.empty()) return {};
  const std::vector<std::string>& names = dimension.graph->switches;
  std::vector<bool> reducing(names.size());
  for (const std::string& name : dimension.reducing_switches) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      throw InputError{
          dimension.where,
          fmt::format("dimension {}: in_network_reduction names {}, which is no switch",
                      dimension.name, excerpt(name)),
          "give true, false, or a list of the graph's switches"};
    }
    reducing[static_cast<std::size_t>(found - names.begin())] = true;
  }
  return reducing;
}

}  // namespace

std::shared_ptr<const Wiring> wire_graph(const DimensionSpec& dimension, bool one_copy) {
  const LinkGraph& graph = *dimension.graph;
  const auto wiring = std::make_shared<const AnyGraph>(
      dimension.name, one_copy,
      WiredGraph{graph.npus, graph.switches, edges_on_axes(graph, dimension.sides)},
      named_as_reducing(dimension));
  wiring->require_connected(dimension.where);
  return wiring;
}

}  // namespace astra::topologies
