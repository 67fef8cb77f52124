#pragma once

#include <string_view>
#include <variant>

#include "astra_core/engine/execution_graph.hpp"
#include "simulation/lowering/symmetry.hpp"

namespace astra::simulation {

/// A graph after symmetry reduction, or folding: it has one of each class of parts that are alike.
struct Folded {
  ExecutionGraph graph;
  /// The graph's part i stands for class i. The classes of ranks are of all the jobs' real ranks.
  Symmetry symmetry;
  std::vector<std::uint8_t> place_in_gang;  ///< By real rank; empty unless the ranks are gangs.
};

/// What keeps a graph from being folded, however alike its ranks are. Empty if nothing does.
[[nodiscard]] std::string_view obstacle_to_folding(const ExecutionGraph& graph);

/// Keeps one of each class of ranks, groups and links that behave alike, or says why it cannot.
///
/// With `shared_resources`, a transfer of the smaller graph puts on a class's link what all of
/// its own class put on one such link, so that contention is counted in full. `speeds` and
/// `slice` are as for `find_symmetry`.
[[nodiscard]] std::variant<Folded, std::string_view> fold(
    const ExecutionGraph& graph, bool shared_resources, std::span<const std::uint64_t> speeds = {},
    const Slice* slice = nullptr);

}  // namespace astra::simulation
