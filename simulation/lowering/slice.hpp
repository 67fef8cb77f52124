#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "astra_core/engine/fabric.hpp"
#include "simulation/lowering/shifts.hpp"

namespace astra::simulation {

/// Says how a graph that holds one slice of a job stands for all of it. The slice has the ranks in
/// which the digits of some shifts are zero, with their sends and the whole of each collective that
/// they call, on real links. The shifts carry it onto the rest. Such a graph must be folded before
/// it is played, since it lacks the contention of the other slices.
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

/// A slice with only its ranks and offsets. Without shifts, it has every rank. `npus` are by rank.
[[nodiscard]] Slice slice_under(std::span<const Shift> shifts, std::span<const NpuId> npus);

/// By resource, whose links are `links`.
[[nodiscard]] std::vector<Slice::Orbit> link_orbits(const topologies::Topology& topology,
                                                    std::span<const topologies::LinkId> links,
                                                    std::span<const Shift> shifts);

/// Whether the shifts map a footprint onto itself: it loads all the links of an orbit alike, or
/// none of them. A ring's does, and a tree's need not. `links` are by resource.
[[nodiscard]] bool is_invariant(const topologies::Topology& topology,
                                std::span<const topologies::LinkId> links,
                                std::span<const Load> loads, std::span<const Shift> shifts);

}  // namespace astra::simulation
