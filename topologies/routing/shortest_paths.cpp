#include "topologies/routing/shortest_paths.hpp"

#include <algorithm>
#include <limits>
#include <mutex>
#include <utility>

#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/strong_components.hpp>
#include <boost/range/iterator_range.hpp>
#include <fmt/core.h>

namespace astra {

/// The number of links above `kLinkShift`, and the sum of their slowness below it.
using PathCost = std::uint64_t;
constexpr unsigned kLinkShift = 40;
constexpr PathCost kOneLink = PathCost{1} << kLinkShift;
constexpr PathCost kUnreached = std::numeric_limits<PathCost>::max() / 2;
/// A link's slowness is 1 / bandwidth, rounded on a scale where the fastest link has this.
constexpr double kFastestSlowness = 64;
constexpr double kMostSlowness = 1U << 18U;

constexpr std::size_t kMostStoredCosts = std::size_t{1} << 24U;  // 128 MiB
constexpr std::uint32_t kMostGraphPaths = 1024;

struct InArc {
  PathCost cost;
  std::uint32_t edge;  ///< Its place among the arcs of the forward graph.
};

struct OutArc {
  PathCost cost;
  std::uint64_t id;
  Time latency;
  std::uint32_t width;
};

template <typename Arc>
using ArcGraph = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, Arc,
                                                    boost::no_property, std::uint32_t>;

namespace {

/// A search's queue, which keeps what it has held. It runs dry once the cost of `goal` is final.
struct SearchQueue {
  std::vector<std::uint32_t>* found;
  const PathCost* costs;
  const PathCost* goal;
  std::size_t head = 0;

  void push(std::uint32_t vertex) const { found->push_back(vertex); }
  void pop() { ++head; }
  [[nodiscard]] std::uint32_t top() const { return (*found)[head]; }
  [[nodiscard]] bool empty() const {
    return head == found->size() || (costs[top()] >> kLinkShift) >= (*goal >> kLinkShift);
  }
};

struct CostVisitor : boost::default_bfs_visitor {
  PathCost* costs;

  void examine_edge(auto arc, const ArcGraph<InArc>& graph) const {
    PathCost& cost = costs[target(arc, graph)];
    cost = std::min(cost, costs[source(arc, graph)] + graph[arc].cost);
  }
};

/// "0 to 3, 8 and 2 more".
std::string list_vertices(std::span<const std::uint32_t> vertices, const auto& name_of) {
  std::string text;
  std::size_t index = 0;
  for (int runs = 0; runs < 4 && index < vertices.size(); ++runs) {
    const std::size_t first = index++;
    while (index < vertices.size() && vertices[index] == vertices[index - 1] + 1) ++index;
    text += (runs > 0 ? ", " : "") + name_of(vertices[first]);
    if (index - first > 1) text += " to " + name_of(vertices[index - 1]);
  }
  if (index < vertices.size()) text += fmt::format(" and {} more", vertices.size() - index);
  return text;
}

}  // namespace

class ShortestPaths::Search {
 public:
  Search(std::uint32_t vertices, std::span<const Edge> edges)
      : tables_(vertices),
        costs_(vertices, kUnreached),
        colours_(vertices, boost::white_color),
        visits_(vertices) {
    const auto cable_rate = [](const Wire& wire) {
      return static_cast<double>(wire.link.bandwidth.bytes_per_second) / wire.width;
    };
    double fastest = 0;
    for (const Edge& edge : edges) fastest = std::max(fastest, cable_rate(edge.wire));

    std::vector<std::pair<std::uint32_t, std::uint32_t>> ends;
    std::vector<OutArc> out_arcs;
    ends.reserve(edges.size());
    out_arcs.reserve(edges.size());
    for (const auto& [id, wire] : edges) {
      const double slowness =
          std::min(kFastestSlowness * fastest / cable_rate(wire), kMostSlowness);
      const PathCost cost = kOneLink + static_cast<PathCost>(std::round(slowness));
      ends.emplace_back(wire.src, wire.dst);
      out_arcs.push_back({cost, id, wire.link.latency, wire.width});
    }
    forward = {boost::edges_are_unsorted_multi_pass, ends.begin(), ends.end(), out_arcs.begin(),
               vertices};

    std::vector<InArc> in_arcs;
    ends.clear();
    for (const auto arc : boost::make_iterator_range(boost::edges(forward))) {
      ends.emplace_back(target(arc, forward), source(arc, forward));
      in_arcs.push_back({forward[arc].cost, size32(in_arcs)});
    }
    backward_ = {boost::edges_are_unsorted_multi_pass, ends.begin(), ends.end(), in_arcs.begin(),
                 vertices};
  }

  /// What a walk from the sender knows of a vertex.
  struct Visit {
    double share = 0;
    Time latency{};
    std::uint32_t period = 1;
    bool seen = false;
  };

  /// Readies the best paths from `src` to `dst`. A vertex with one link in is reached through its
  /// neighbour, whose table then serves all the NPUs of a leaf.
  void aim(std::uint32_t src, std::uint32_t dst) {
    dst_ = dst;
    root_ = dst;
    last_arc_ = nullptr;
    if (out_degree(dst, backward_) == 1) {
      const auto arc = *out_edges(dst, backward_).first;
      root_ = target(arc, backward_);
      last_arc_ = &forward[ArcGraph<OutArc>::edge_descriptor{root_, backward_[arc].edge}];
    }
    std::vector<PathCost>& table = tables_[root_];
    if (table.empty()) {
      // A search that ends nearby is cheaper to repeat than to finish and keep.
      search(&costs_[src]);
      if (4 * found_.size() > costs_.size() && stored_ + costs_.size() <= kMostStoredCosts) {
        search(&kUnreached);
        table = costs_;
        stored_ += table.size();
      }
    }
    to_root_ = table.empty() ? costs_.data() : table.data();
  }

  [[nodiscard]] PathCost cost_from(std::uint32_t src) const {
    return to_root_[src] + (last_arc_ != nullptr ? last_arc_->cost : 0);
  }

  struct Step {
    const OutArc* arc;
    std::uint32_t to;
  };

  /// The links out of `vertex` on the best paths; valid until the next call.
  std::span<const Step> steps_from(std::uint32_t vertex) {
    steps_.clear();
    if (vertex == dst_) return steps_;
    if (vertex == root_) {
      steps_.push_back({last_arc_, dst_});
      return steps_;
    }
    for (const auto arc : boost::make_iterator_range(out_edges(vertex, forward))) {
      const std::uint32_t to = target(arc, forward);
      if (to_root_[to] + forward[arc].cost == to_root_[vertex])
        steps_.push_back({&forward[arc], to});
    }
    return steps_;
  }

  /// Calls `cross` for each link of the best paths, nearest to `src` first, with the visits of its
  /// ends and the links that leave beside it. Returns the visit of the destination.
  Visit spread(std::uint32_t src, const auto& cross) {
    for (const std::uint32_t vertex : reached_) visits_[vertex] = {};
    reached_.assign(1, src);
    visits_[src].share = 1;
    for (std::size_t index = 0; index < reached_.size(); ++index) {
      const std::uint32_t vertex = reached_[index];
      const std::span<const Step> steps = steps_from(vertex);
      std::uint32_t cables = 0;
      for (const Step& step : steps) cables += step.arc->width;
      for (const Step& step : steps) {
        if (!std::exchange(visits_[step.to].seen, true)) reached_.push_back(step.to);
        cross(*step.arc, visits_[vertex], visits_[step.to], cables);
      }
    }
    return visits_[dst_];
  }

  ArcGraph<OutArc> forward;
  std::mutex mutex;  ///< Held from `aim` until its paths have been read.

 private:
  /// Breadth first from the root, against the links, until the cost at `goal` is final.
  void search(const PathCost* goal) {
    for (const std::uint32_t vertex : found_) {
      costs_[vertex] = kUnreached;
      colours_[vertex] = boost::white_color;
    }
    found_.clear();
    costs_[root_] = 0;
    SearchQueue queue{&found_, costs_.data(), goal};
    boost::breadth_first_visit(backward_, root_, queue, CostVisitor{{}, costs_.data()},
                               colours_.data());
  }

  ArcGraph<InArc> backward_;
  std::vector<std::vector<PathCost>> tables_;  ///< By root: the cost from every vertex, or nothing.
  std::size_t stored_ = 0;

  std::uint32_t dst_ = 0;
  std::uint32_t root_ = 0;
  const OutArc* last_arc_ = nullptr;  ///< From the root to the destination, if they differ.
  const PathCost* to_root_ = nullptr;

  // Kept between calls, so that a route allocates nothing and touches only what it visits.
  std::vector<PathCost> costs_;
  std::vector<boost::default_color_type> colours_;
  std::vector<std::uint32_t> found_;
  std::vector<Visit> visits_;
  std::vector<std::uint32_t> reached_;
  std::vector<Step> steps_;
};

ShortestPaths::ShortestPaths(std::uint32_t vertices, std::span<const Edge> edges)
    : search_{std::make_unique<Search>(vertices, edges)} {}

ShortestPaths::~ShortestPaths() = default;

void ShortestPaths::spray(std::uint32_t src, std::uint32_t dst, Trail trail) const {
  const std::scoped_lock lock{search_->mutex};
  search_->aim(src, dst);
  const auto cross = [&](const OutArc& arc, const auto& from, auto& to, std::uint32_t cables) {
    const double share = from.share * arc.width / cables;
    trail.add(arc.id, share);
    to.share += share;
    to.latency = std::max(to.latency, checked_sum(from.latency, arc.latency));
  };
  trail.wait(search_->spread(src, cross).latency);
}

std::uint32_t ShortestPaths::path_count(std::uint32_t src, std::uint32_t dst) const {
  const std::scoped_lock lock{search_->mutex};
  search_->aim(src, dst);
  // A path comes round once in the product of the numbers of choices along it.
  const auto cross = [](const OutArc&, const auto& from, auto& to, std::uint32_t cables) {
    const std::uint32_t period = from.period * std::min(cables, kMostGraphPaths);
    to.period = std::min(common_period(to.period, period), kMostGraphPaths);
  };
  return search_->spread(src, cross).period;
}

void ShortestPaths::path(std::uint32_t src, std::uint32_t dst, Pick pick, Trail trail) const {
  const std::scoped_lock lock{search_->mutex};
  search_->aim(src, dst);
  pick = pick.shifted(src);
  for (std::uint32_t at = src; at != dst;) {
    const auto steps = search_->steps_from(at);
    const Search::Step step = steps[pick.choose(size32(steps))];
    trail.add(step.arc->id);
    trail.wait(step.arc->latency);
    at = step.to;
  }
}

double ShortestPaths::distance(std::uint32_t src, std::uint32_t dst) const {
  if (src == dst) return 0;
  const std::scoped_lock lock{search_->mutex};
  search_->aim(src, dst);
  return static_cast<double>(search_->cost_from(src)) / static_cast<double>(kOneLink);
}

/// Searches from 64 endpoints at once, with a bit for each.
std::uint32_t ShortestPaths::diameter(std::uint32_t endpoints) const {
  const ArcGraph<OutArc>& graph = search_->forward;
  std::uint32_t longest = 0;
  std::vector<std::uint64_t> arriving(num_vertices(graph));
  for (std::uint32_t first = 0; first < endpoints; first += 64) {
    std::vector<std::uint64_t> seen(arriving.size());
    std::vector<std::pair<std::uint32_t, std::uint64_t>> frontier;
    for (std::uint32_t src = first; src < std::min(first + 64, endpoints); ++src) {
      seen[src] = std::uint64_t{1} << (src - first);
      frontier.emplace_back(src, seen[src]);
    }
    std::vector<std::uint32_t> next;
    for (std::uint32_t links = 1; !frontier.empty(); ++links) {
      for (const auto& [vertex, senders] : frontier) {
        for (const std::uint32_t to :
             boost::make_iterator_range(adjacent_vertices(vertex, graph))) {
          const std::uint64_t fresh = senders & ~seen[to];
          if (fresh != 0 && arriving[to] == 0) next.push_back(to);
          arriving[to] |= fresh;
          seen[to] |= fresh;
        }
      }
      frontier.clear();
      for (const std::uint32_t vertex : next) {
        frontier.emplace_back(vertex, std::exchange(arriving[vertex], 0));
        if (vertex < endpoints) longest = std::max(longest, links);
      }
      next.clear();
    }
  }
  return longest;
}

std::string ShortestPaths::find_split(
    std::uint32_t endpoints, std::uint32_t block,
    const std::function<std::string(std::uint32_t)>& name_of) const {
  const ArcGraph<OutArc>& graph = search_->forward;
  std::vector<std::uint32_t> components(num_vertices(graph));
  boost::strong_components(graph, boost::make_iterator_property_map(
                                      components.begin(), get(boost::vertex_index, graph)));
  for (std::uint32_t first = 0; first < endpoints; first += block) {
    std::vector<std::uint32_t> near;
    std::vector<std::uint32_t> far;
    for (std::uint32_t vertex = first; vertex < first + block; ++vertex) {
      (components[vertex] == components[first] ? near : far).push_back(vertex);
    }
    if (far.empty()) continue;
    return fmt::format("one side has {}; the other has {}", list_vertices(near, name_of),
                       list_vertices(far, name_of));
  }
  return {};
}

}  // namespace astra
