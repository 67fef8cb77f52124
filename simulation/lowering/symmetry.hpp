#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "astra_core/engine/execution_graph.hpp"

namespace astra::simulation {

struct Slice;

/// Things sorted into classes, which are numbered by their first member.
struct Classes {
  std::vector<std::uint32_t> of;     ///< The class of each thing.
  std::vector<std::uint32_t> first;  ///< By class, as are the sizes.
  std::vector<std::uint32_t> sizes;

  /// Things with equal fingerprints are in one class.
  explicit Classes(const std::vector<std::uint64_t>& fingerprints = {});
};

/// The parts of a graph that behave alike. Members of a class have the same attributes, and the
/// same numbers of neighbours in each other class.
struct Symmetry {
  Classes ranks;
  Classes communicators;
  Classes collectives;
  Classes connections;
  Classes resources;  ///< Empty unless transfers contend for them.
};

/// Refines classes until they are stable. Gives nothing once no two ranks are alike. The graph's
/// schedules are all joint. Without `shared_resources`, each collective or send has them to itself.
/// `speeds`, if given, are fingerprints by rank that replace the ranks' own speeds.
///
/// If the graph is a `slice` of a job, there is always an answer, and the sizes of its classes
/// count the parts of the whole job.
[[nodiscard]] std::optional<Symmetry> find_symmetry(const ExecutionGraph& graph,
                                                    bool shared_resources,
                                                    std::span<const std::uint64_t> speeds,
                                                    const Slice* slice);

}  // namespace astra::simulation
