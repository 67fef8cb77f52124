#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "astra_core/engine/execution_graph.hpp"

namespace astra::simulation {

/// Things sorted into classes, which are numbered by their first member.
struct Classes {
  std::vector<std::uint32_t> of;
  std::vector<std::uint32_t> first;
  std::vector<std::uint32_t> sizes;

  explicit Classes(const std::vector<std::uint64_t>& fingerprints = {});
};

/// The parts of a graph that behave alike. Members of a class have the same attributes, and the
/// same numbers of neighbours in each other class.
struct Symmetry {
  Classes ranks;
  Classes communicators;
  Classes collectives;
  Classes connections;
  Classes resources;  ///< Empty unless they are shared.
};

/// Refines classes until they are stable. Gives nothing once no two ranks are alike. The graph's
/// plans are all joint. Without `shared_resources`, each collective or send has them to itself.
/// `speeds`, if given, are fingerprints by rank that replace the ranks' own speeds.
[[nodiscard]] std::optional<Symmetry> find_symmetry(const ExecutionGraph& graph,
                                                    bool shared_resources,
                                                    std::span<const std::uint64_t> speeds = {});

}  // namespace astra::simulation
