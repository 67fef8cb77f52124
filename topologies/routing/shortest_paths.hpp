#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "topologies/routing/arc_graph.hpp"
#include "topologies/routing/path_finder.hpp"
#include "topologies/routing/rotations.hpp"
#include "topologies/shapes/wiring.hpp"

namespace astra::topologies {

/// Routes on any directed graph, along the paths that a `PathFinder` gives. Safe to share between
/// threads. Routes are asked for only between vertices that are connected.
class ShortestPaths {
 public:
  ShortestPaths(std::uint32_t vertices, std::uint32_t endpoints,
                std::span<const NumberedWire> wires);

  [[nodiscard]] const ArcGraph& graph() const { return graph_; }

  void spray(std::uint32_t src, std::uint32_t dst, Trail trail) const;
  /// As `Wiring::spray_all`. Many senders cost one pass over the graph for each receiver, or for
  /// each set of receivers that its symmetries make alike.
  void spray_all(Parties senders, Parties receivers, Trail trail) const;
  /// The turns after which `path` has loaded the links as `spray` does, within a limit.
  [[nodiscard]] std::uint32_t path_count(std::uint32_t src, std::uint32_t dst) const;
  void path(std::uint32_t src, std::uint32_t dst, Pick pick, Trail trail) const;

  /// The links on a best path, plus a tiny fraction that grows as the paths get narrower.
  [[nodiscard]] double distance(std::uint32_t src, std::uint32_t dst) const;

 private:
  struct ArcLoad {
    std::uint32_t arc;
    double pairs;
  };

  /// Calls `cross(vertex, step)` for each link of the paths that are ready, nearest to `src` first,
  /// once `amounts_` has `first` for `src` and zero for the other vertices.
  void walk(std::uint32_t src, double first, const auto& cross) const;

  // These two append the arcs that they load, and give the longest latency. The mutex is held.
  Time load_arcs(Parties senders, Parties receivers, std::vector<ArcLoad>& arcs) const;
  /// For traffic from each of the parties to each other, where all have the same count.
  Time load_arcs_by_symmetry(Parties parties, std::vector<ArcLoad>& arcs) const;

  ArcGraph graph_;
  double widest_ = 0;  ///< The greatest capacity of any link.

  /// Guards what follows, which is kept so that a route allocates nothing.
  mutable std::mutex mutex_;
  mutable std::optional<std::vector<GraphSymmetry>> rotations_;  ///< Found when first needed.
  mutable PathFinder finder_;
  mutable std::vector<double> amounts_;  ///< By vertex; zero between calls.
  mutable std::vector<double> loads_;    ///< By arc; zero between calls.
  mutable std::vector<std::uint32_t> reached_;
};

}  // namespace astra::topologies
