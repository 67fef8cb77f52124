#pragma once

#include <string_view>
#include <variant>

#include "astra_core/engine/execution_graph.hpp"
#include "simulation/lowering/symmetry.hpp"

namespace astra::simulation {

struct Folded {
  ExecutionGraph graph;
  Symmetry symmetry;                        ///< The graph's part i stands for class i.
  std::vector<std::uint8_t> place_in_gang;  ///< By real rank; empty unless the ranks are gangs.
};

/// Keeps one of each class of ranks, groups and links that behave alike, or says why it cannot.
///
/// With `shared_resources`, a transfer of the smaller graph puts on a class's link what all of
/// its own class put on one such link, so that contention is counted in full. `speeds` are
/// as for `find_symmetry`.
[[nodiscard]] std::variant<Folded, std::string_view> fold(
    const ExecutionGraph& graph, bool shared_resources, std::span<const std::uint64_t> speeds = {});

}  // namespace astra::simulation
