#include "workloads/chakra/graph.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/strong_components.hpp>
#include <fmt/core.h>

#include "astra_core/error.hpp"

namespace astra::workloads {
namespace {

using GraphEdges = std::vector<Dependencies::Edge>;

void sort_by_id(TraceGraph& graph) {
  if (std::ranges::is_sorted(graph.ids)) return;
  std::vector<std::uint32_t> order(graph.ids.size());
  std::iota(order.begin(), order.end(), 0U);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t op) { return graph.ids[op]; });
  const auto reorder = [&]<typename T>(std::vector<T>& values) {
    std::vector<T> sorted;
    sorted.reserve(values.size());
    for (const std::uint32_t op : order) sorted.push_back(std::move(values[op]));
    values = std::move(sorted);
  };
  reorder(graph.ids);
  reorder(graph.ops);
  std::vector<std::uint32_t> place(order.size());
  for (std::uint32_t op = 0; op < order.size(); ++op) place[order[op]] = op;
  for (auto& parent : graph.data_parents) parent.child = place[parent.child];
  for (auto& parent : graph.control_parents) parent.child = place[parent.child];
  for (StreamOp& each : graph.on_streams) each.op = place[each.op];
}

std::uint32_t position_of_id(const std::vector<std::uint64_t>& ids, std::uint64_t id) {
  // Most producers count up without gaps.
  const std::uint64_t guess = id - ids.front();
  if (guess < ids.size() && ids[guess] == id) return static_cast<std::uint32_t>(guess);
  const auto found = std::ranges::lower_bound(ids, id);
  return found != ids.end() && *found == id ? static_cast<std::uint32_t>(found - ids.begin())
                                            : kNone;
}

/// Removes those of the edges from `first` on whose ends lie on a common cycle.
void drop_edges_on_cycles(GraphEdges& edges, std::ptrdiff_t first, std::uint32_t op_count) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs;
  pairs.reserve(edges.size());
  for (const auto& edge : edges) pairs.emplace_back(edge.before, edge.after);
  const boost::compressed_sparse_row_graph<> graph{boost::edges_are_unsorted_multi_pass,
                                                   pairs.begin(), pairs.end(), op_count};
  std::vector<std::size_t> component(op_count);
  boost::strong_components(
      graph, boost::make_iterator_property_map(component.begin(), get(boost::vertex_index, graph)));
  const auto on_cycle = [&](auto edge) { return component[edge.before] == component[edge.after]; };
  edges.erase(std::remove_if(edges.begin() + first, edges.end(), on_cycle), edges.end());
}

[[noreturn]] void refuse_cycle(const TraceGraph& graph, const std::vector<std::uint32_t>& cycle,
                               const std::string& file) {
  constexpr std::size_t kShown = 8;
  std::string path;
  for (std::size_t step = 0; step < std::min(cycle.size(), kShown); ++step) {
    path += fmt::format("\"{}\" (id {}) -> ", graph.name_of(cycle[step]), graph.ids[cycle[step]]);
  }
  if (cycle.size() > kShown) path += fmt::format("{} more -> ", cycle.size() - kShown);
  throw InputError{
      {file, 0, fmt::format("node {}", graph.ids[cycle.front()])},
      fmt::format("data_deps form a cycle: {}\"{}\"", path, graph.name_of(cycle.front())),
      "none of these nodes can ever start; remove one of the edges"};
}

}  // namespace

LinkedGraph link_graph(TraceGraph graph, const std::string& file) {
  sort_by_id(graph);
  const std::uint32_t count = size32(graph.ops);
  const auto at = [&](std::size_t op) {
    return Location{file, 0, fmt::format("node {}", graph.ids[op])};
  };
  for (std::uint32_t op = 1; op < count; ++op) {
    if (graph.ids[op] == graph.ids[op - 1]) {
      throw InputError{at(op),
                       fmt::format(R"("{}" and "{}" both have id {})", graph.name_of(op - 1),
                                   graph.name_of(op), graph.ids[op]),
                       "give each node of a file its own id"};
    }
  }

  GraphEdges edges;
  edges.reserve(graph.data_parents.size() + graph.control_parents.size());
  for (const auto& [id, child] : std::exchange(graph.data_parents, {})) {
    edges.push_back({position_of_id(graph.ids, id), child});
    if (edges.back().before == kNone) {
      throw InputError{at(child),
                       fmt::format("\"{}\" depends on node {}, which is not in the file",
                                   graph.name_of(child), id),
                       "data_deps name nodes of the same file; it may have been cut short"};
    }
  }
  const std::ptrdiff_t data_edges = std::ssize(edges);
  for (const auto& [id, child] : graph.control_parents) {
    const std::uint32_t parent = position_of_id(graph.ids, id);
    if (parent != kNone && parent != child) edges.push_back({parent, child});
  }

  Dependencies dependencies{count, edges};
  if (!dependencies.find_cycle().empty()) {
    drop_edges_on_cycles(edges, data_edges, count);
    dependencies = Dependencies{count, edges};
    if (const auto cycle = dependencies.find_cycle(); !cycle.empty()) {
      refuse_cycle(graph, cycle, file);
    }
  }
  const std::ptrdiff_t given_edges = std::ssize(edges);
  if (!graph.on_streams.empty()) {
    std::ranges::copy(order_streams(std::move(graph.on_streams), graph.ops),
                      std::back_inserter(edges));
    dependencies = Dependencies{count, edges};
    if (!dependencies.find_cycle().empty()) {
      drop_edges_on_cycles(edges, given_edges, count);
      dependencies = Dependencies{count, edges};
    }
  }
  return {{.ops = std::move(graph.ops),
           .dependencies = std::move(dependencies),
           .names = std::move(graph.names),
           .splits = std::move(graph.splits)},
          std::ssize(graph.control_parents) - (given_edges - data_edges)};
}

}  // namespace astra::workloads
