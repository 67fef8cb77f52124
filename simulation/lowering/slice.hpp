#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "astra_core/engine/fabric.hpp"

namespace astra::simulation {

/// Says how a graph that holds one slice of a job stands for all of it. The slice has the ranks in
/// which the digits of some shifts are zero, with their sends and the collectives that they call.
/// The shifts carry it onto the rest. Such a graph must be folded before it is played, since it
/// lacks the contention of the other slices.
struct Slice {
  /// The links that the shifts carry a resource's link to. The graph has only some of them.
  struct Orbit {
    std::uint32_t first = 0;  ///< The lowest resource in the orbit.
    std::uint32_t size = 1;
  };

  /// Rank r of the graph stands for the job's ranks `ranks[r] + offset`. Both lists ascend.
  std::vector<Rank> ranks;
  std::vector<Rank> offsets;
  std::vector<double> slowness;  ///< By rank of the graph, and offset.
  /// By communicator and by collective: how many of the job's it stands for.
  std::vector<std::uint32_t> communicator_copies;
  std::vector<std::uint32_t> collective_copies;
  std::vector<Orbit> orbits;  ///< By resource.
  /// Of the links that a collective's own shifts make alike, its footprints have only one. This
  /// counts them for each such load. Those of footprint f begin at `first_load[f]`.
  std::vector<std::uint32_t> links_of_load;
  std::vector<std::size_t> first_load;

  /// How many slices the job has. A rank and a connection each stand for so many.
  [[nodiscard]] std::uint32_t copies() const { return size32(offsets); }
  /// How many links a resource counts for. The first of an orbit counts for all of it.
  [[nodiscard]] std::uint32_t links_counted(std::uint32_t resource) const {
    return orbits[resource].first == resource ? orbits[resource].size : 0;
  }
  /// Replaces `value(resource)`, for each resource, with the sum over its orbit.
  void sum_by_orbit(const auto& value) const {
    for (std::uint32_t resource = 0; resource < orbits.size(); ++resource) {
      if (orbits[resource].first != resource) value(orbits[resource].first) += value(resource);
    }
    for (std::uint32_t resource = 0; resource < orbits.size(); ++resource) {
      value(resource) = value(orbits[resource].first);
    }
  }
};

/// Calls `visit(load, links)` for each load of a footprint, with the count of links that have it.
/// That is 1 if there is no slice.
void for_each_counted_load(const Fabric& fabric, FootprintId footprint, const Slice* slice,
                           const auto& visit) {
  if (slice == nullptr || index_of(footprint) >= slice->first_load.size()) {
    for (const Load& load : fabric.loads(footprint)) visit(load, 1U);
    return;
  }
  std::size_t index = slice->first_load[index_of(footprint)];
  for (const Load& load : fabric.loads(footprint)) visit(load, slice->links_of_load[index++]);
}

}  // namespace astra::simulation
