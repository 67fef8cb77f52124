#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "simulation/lowering/link_weights.hpp"
#include "simulation/lowering/lower.hpp"
#include "simulation/lowering/router.hpp"

namespace astra::simulation {

/// Makes the slice of a job while the job's collectives are routed. It takes the place of the
/// router's own sums, so that the links which a collective loads alike need only one resource. A
/// shift under which a collective does not repeat is dropped.
class Slicer final : public LoadSum {
 public:
  /// Keeps references to all its arguments. Without shifts, the slice is the whole job.
  Slicer(const topologies::Topology& topology, const PlacedJob& job, std::vector<Shift>& shifts)
      : topology_{topology}, job_{job}, shifts_{shifts} {}

  /// The footprints that follow are of this group's collectives.
  void begin_group(std::uint32_t group) { group_ = &job_.workload->groups[group]; }
  void add(std::span<const topologies::Hop> hops, double weight) override;
  void finish(Router& router, std::vector<Load>& loads) override;
  void drop_all_shifts();

  /// Settles the slice's ranks, which are returned, on the shifts that are left.
  const std::vector<Rank>& choose_ranks();
  /// Whether a shift was dropped after the ranks or a footprint had relied on it.
  [[nodiscard]] bool is_stale() const { return is_stale_; }
  [[nodiscard]] std::uint32_t copies() const { return slice_.copies(); }

  /// How many of the job's communicators this one, which is that of `group`, stands for. It also
  /// cuts the communicator's size in the graph to the members in the slice.
  std::uint32_t copies_of(std::uint32_t group, std::uint32_t communicator, ExecutionGraph& graph);

  /// Completes the slice, once all is routed. Each of the links becomes the one that was met first
  /// of those that it stands for, which is the one that the whole job's result would name.
  [[nodiscard]] Slice take_slice(const ExecutionGraph& graph, std::span<topologies::LinkId> links);

 private:
  /// Links that the footprint at hand loads alike.
  struct AlikeLinks {
    topologies::LinkOrbit orbit;
    std::uint32_t first_met = 0;  ///< Its number in the footprint.
  };

  /// Sorts the footprint's links into orbits. False if it loads those of some orbit unevenly.
  bool sort_into_orbits(std::span<const Shift> shifts);
  void drop(const Shift& shift);

  const topologies::Topology& topology_;
  const PlacedJob& job_;
  std::vector<Shift>& shifts_;
  std::vector<topologies::Digit> relied_on_;
  bool is_stale_ = false;
  Slice slice_;
  std::vector<topologies::LinkId> first_met_;  ///< By resource.

  // The footprint at hand.
  const workloads::Group* group_ = nullptr;
  LinkWeights links_;
  std::vector<AlikeLinks> alike_;
};

}  // namespace astra::simulation
