#pragma once

#include <cstdint>
#include <string_view>
#include <variant>
#include <vector>

#include "astra_core/engine/execution_graph.hpp"

namespace astra {

struct Folded {
  ExecutionGraph graph;
  std::vector<std::uint32_t> rank_of;  ///< For each original rank, the one that stands for it.
};

/// Keeps one of each class of ranks, groups and links that behave alike, or says why it cannot.
///
/// With `shared_resources`, a transfer of the smaller graph puts on a class's link what all of
/// its own class put on one such link, so that contention is counted in full.
[[nodiscard]] std::variant<Folded, std::string_view> fold(const ExecutionGraph& graph,
                                                          bool shared_resources);

}  // namespace astra
