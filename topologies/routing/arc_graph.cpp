#include "topologies/routing/arc_graph.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/strong_components.hpp>
#include <fmt/core.h>

namespace astra::topologies {
namespace {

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

ArcGraph::ArcGraph(std::uint32_t vertices, std::uint32_t endpoints,
                   std::span<const NumberedWire> wires)
    : endpoints_{endpoints} {
  arcs_.reserve(wires.size());
  for (const auto& [id, wire] : wires) {
    arcs_.push_back({.src = wire.src,
                     .dst = wire.dst,
                     .id = id,
                     .capacity = static_cast<double>(wire.link.bandwidth.bytes_per_second),
                     .latency = wire.link.latency,
                     .is_scale_up = wire.is_scale_up});
  }
  out_ = adjacency(vertices, &Arc::src, &Arc::dst);
  in_ = adjacency(vertices, &Arc::dst, &Arc::src);
}

ArcGraph::Adjacency ArcGraph::adjacency(std::uint32_t vertices, std::uint32_t Arc::* own,
                                        std::uint32_t Arc::* other) const {
  Adjacency lists{std::vector<std::uint32_t>(vertices + 1), std::vector<Neighbour>(arcs_.size())};
  for (const Arc& arc : arcs_) ++lists.first[arc.*own];
  std::inclusive_scan(lists.first.begin(), lists.first.end(), lists.first.begin());
  for (std::uint32_t arc = size32(arcs_); arc-- > 0;) {
    lists.neighbours[--lists.first[arcs_[arc].*own]] = {arcs_[arc].*other, arc};
  }
  return lists;
}

/// Searches from 64 endpoints at once, with a bit for each.
std::uint32_t ArcGraph::diameter() const {
  std::uint32_t longest = 0;
  std::vector<std::uint64_t> arriving(vertex_count());
  for (std::uint32_t first = 0; first < endpoints_; first += 64) {
    std::vector<std::uint64_t> seen(arriving.size());
    std::vector<std::pair<std::uint32_t, std::uint64_t>> frontier;
    for (std::uint32_t src = first; src < std::min(first + 64, endpoints_); ++src) {
      seen[src] = std::uint64_t{1} << (src - first);
      frontier.emplace_back(src, seen[src]);
    }
    std::vector<std::uint32_t> next;
    for (std::uint32_t links = 1; !frontier.empty(); ++links) {
      for (const auto& [vertex, senders] : frontier) {
        for (const auto [to, arc] : successors(vertex)) {
          const std::uint64_t fresh = senders & ~seen[to];
          if (fresh != 0 && arriving[to] == 0) next.push_back(to);
          arriving[to] |= fresh;
          seen[to] |= fresh;
        }
      }
      frontier.clear();
      for (const std::uint32_t vertex : next) {
        frontier.emplace_back(vertex, std::exchange(arriving[vertex], 0));
        if (vertex < endpoints_) longest = std::max(longest, links);
      }
      next.clear();
    }
  }
  return longest;
}

std::vector<std::uint32_t> ArcGraph::strong_components() const {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> ends;
  ends.reserve(arcs_.size());
  for (const Neighbour& next : out_.neighbours) ends.emplace_back(arcs_[next.arc].src, next.vertex);
  const boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, boost::no_property,
                                           boost::no_property, std::uint32_t>
      graph{boost::edges_are_sorted, ends.begin(), ends.end(), vertex_count()};
  std::vector<std::uint32_t> components(vertex_count());
  boost::strong_components(graph, boost::make_iterator_property_map(
                                      components.begin(), get(boost::vertex_index, graph)));
  return components;
}

std::string ArcGraph::find_split(std::uint32_t block,
                                 const std::function<std::string(std::uint32_t)>& name_of) const {
  const std::vector<std::uint32_t> components = strong_components();
  for (std::uint32_t first = 0; first < endpoints_; first += block) {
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

}  // namespace astra::topologies
