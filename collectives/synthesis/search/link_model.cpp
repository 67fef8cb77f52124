#include "collectives/synthesis/search/link_model.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/dijkstra_shortest_paths.hpp>

#include "astra_core/parallel.hpp"

namespace astra::collectives::synthesis {

/// An edge's property is the number of its link.
struct LinkModel::Graph {
  using Type =
      boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, std::uint32_t,
                                         boost::no_property, std::uint32_t, std::uint32_t>;
  Type edges;
};

namespace {

struct TreeRecorder : boost::default_dijkstra_visitor {
  PathTree* tree = nullptr;

  void examine_vertex(std::uint32_t member, const auto& /*graph*/) const {
    tree->order.push_back(member);
  }
  void edge_relaxed(auto edge, const auto& graph) const {
    tree->last_link[boost::target(edge, graph)] = graph[edge];
  }
};

}  // namespace

LinkModel::LinkModel(std::uint32_t member_count, std::vector<TimedLink> all_links)
    : members{member_count},
      links{std::move(all_links)},
      into(member_count),
      out_of(member_count),
      shortest{std::ranges::min(links, {}, &TimedLink::duration).duration},
      longest{std::ranges::max(links, {}, &TimedLink::duration).duration} {
  // Sums of a few distances then need no check.
  static_cast<void>(checked_product(longest, 4 * std::int64_t{members}));
  std::vector<std::pair<std::uint32_t, std::uint32_t>> ends(links.size());
  std::vector<std::uint32_t> numbers(links.size());
  for (std::uint32_t link = 0; link < links.size(); ++link) {
    into[links[link].dst].push_back(link);
    out_of[links[link].src].push_back(link);
    ends[link] = {links[link].src, links[link].dst};
    numbers[link] = link;
  }
  graph = std::make_shared<const Graph>(Graph::Type{
      boost::edges_are_unsorted_multi_pass, ends.begin(), ends.end(), numbers.begin(), members});
}

LinkModel LinkModel::reversed() const {
  std::vector<TimedLink> flipped = links;
  for (TimedLink& link : flipped) std::swap(link.src, link.dst);
  return {members, std::move(flipped)};
}

std::vector<std::uint32_t> PathTree::reach(const LinkModel& model) const {
  std::vector<std::uint32_t> counts(order.size(), 1);
  for (std::size_t at = order.size(); --at > 0;) {
    counts[model.links[last_link[order[at]]].src] += counts[order[at]];
  }
  return counts;
}

PathTree cheapest_paths(const LinkModel& model, std::uint32_t source,
                        std::span<const std::int64_t> costs, double discount) {
  PathTree tree{std::vector<std::int64_t>(model.members),
                std::vector<std::uint32_t>(model.members, kNone)};
  tree.order.reserve(model.members);
  const LinkModel::Graph::Type& graph = model.graph->edges;
  boost::dijkstra_shortest_paths(
      graph, source,
      boost::weight_map(
          boost::make_iterator_property_map(costs.data(), boost::get(boost::edge_bundle, graph)))
          .distance_map(boost::make_iterator_property_map(tree.cost.begin(),
                                                          boost::get(boost::vertex_index, graph)))
          .distance_combine([discount](std::int64_t parent, std::int64_t link) {
            return parent - static_cast<std::int64_t>(discount * static_cast<double>(parent)) +
                   link;
          })
          .visitor(TreeRecorder{{}, &tree}));
  return tree;
}

Distances::Distances(const LinkModel& model, unsigned threads) : to_(model.members) {
  const LinkModel backwards = model.reversed();
  const std::vector<std::int64_t> costs = durations(model);
  parallel_for(model.members, threads, [&](std::size_t to) {
    to_[to] = cheapest_paths(backwards, static_cast<std::uint32_t>(to), costs).cost;
  });
  for (const std::vector<std::int64_t>& row : to_) {
    farthest_ = std::max(farthest_, Time{std::ranges::max(row)});
    mean_ += std::accumulate(row.begin(), row.end(), 0.0) / model.members / (model.members - 1);
  }
}

std::vector<std::int64_t> durations(const LinkModel& model) {
  std::vector<std::int64_t> costs(model.links.size());
  std::ranges::transform(model.links, costs.begin(),
                         [](const TimedLink& link) { return link.duration.count(); });
  return costs;
}

}  // namespace astra::collectives::synthesis
