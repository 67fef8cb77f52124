#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "topologies/shapes/wiring.hpp"

namespace astra::topologies {

/// A link of a graph, with the number that routes know it by.
struct NumberedWire {
  std::uint64_t id = 0;
  Wire wire;
};

/// A directed graph, laid out for searches both ways. Its first vertices are the endpoints.
class ArcGraph {
 public:
  struct Arc {
    std::uint32_t src;
    std::uint32_t dst;
    std::uint64_t id;
    double capacity;
    Time latency;
    bool is_scale_up;
  };
  /// An arc as one of its ends sees it.
  struct Neighbour {
    std::uint32_t vertex;
    std::uint32_t arc;
  };

  ArcGraph(std::uint32_t vertices, std::uint32_t endpoints, std::span<const NumberedWire> wires);

  [[nodiscard]] std::uint32_t vertex_count() const { return size32(out_.first) - 1; }
  [[nodiscard]] std::uint32_t endpoints() const { return endpoints_; }
  [[nodiscard]] std::span<const Arc> arcs() const { return arcs_; }
  [[nodiscard]] std::span<const Neighbour> successors(std::uint32_t vertex) const {
    return out_.of(vertex);
  }
  [[nodiscard]] std::span<const Neighbour> predecessors(std::uint32_t vertex) const {
    return in_.of(vertex);
  }

  /// The links on the longest of the shortest paths between endpoints.
  [[nodiscard]] std::uint32_t diameter() const;
  /// Takes the endpoints in runs of `block`, each of which should be strongly connected. Names the
  /// two sides of the first run that is not; empty if all are.
  [[nodiscard]] std::string find_split(
      std::uint32_t block, const std::function<std::string(std::uint32_t)>& name_of) const;
  /// By vertex: a number that it shares with those that it can reach, and be reached from.
  [[nodiscard]] std::vector<std::uint32_t> strong_components() const;

 private:
  struct Adjacency {
    std::vector<std::uint32_t> first;  ///< By vertex, and one more.
    std::vector<Neighbour> neighbours;

    [[nodiscard]] std::span<const Neighbour> of(std::uint32_t vertex) const {
      return {neighbours.data() + first[vertex], neighbours.data() + first[vertex + 1]};
    }
  };

  [[nodiscard]] Adjacency adjacency(std::uint32_t vertices, std::uint32_t Arc::* own,
                                    std::uint32_t Arc::* other) const;

  std::uint32_t endpoints_;
  std::vector<Arc> arcs_;
  Adjacency out_;
  Adjacency in_;
};

}  // namespace astra::topologies
