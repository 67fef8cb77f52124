#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "astra_core/engine/fabric.hpp"
#include "simulation/lowering/detours.hpp"
#include "topologies/link_numbers.hpp"
#include "topologies/topology.hpp"

namespace astra::simulation {

class Router;

/// Sums the routes of a footprint's streams into its loads, in place of the router.
class LoadSum {
 public:
  virtual ~LoadSum() = default;

  virtual void add(std::span<const topologies::Hop> hops, double weight) = 0;
  /// Appends the footprint's loads, on resources that it has the router add, and begins the next.
  virtual void finish(Router& router, std::vector<Load>& loads) = 0;
};

/// Turns routes into footprints. Only the links that are used become resources.
class Router {
 public:
  /// With `whole_messages`, a message is not sprayed, and takes the equal paths in turn.
  Router(const topologies::Topology& topology, bool whole_messages, Fabric& fabric)
      : topology_{topology}, whole_messages_{whole_messages}, fabric_{fabric} {}

  /// Has the router note timed faults. Call it before any routing; the timeline must outlive it.
  void follow(const LinkTimeline& timeline) { timeline_ = timeline.empty() ? nullptr : &timeline; }
  /// What those faults do to all that has been routed. This adds the detours to the fabric.
  [[nodiscard]] FabricChanges changes();

  /// Leaves the loads of the footprints that follow to `sum`, until this is called with null.
  void sum_with(LoadSum* sum) { sum_ = sum; }

  /// The link's resource, which is added to the fabric if it is new.
  [[nodiscard]] ResourceId resource_of(topologies::LinkId id);
  /// The footprint of one message.
  [[nodiscard]] FootprintId between(NpuId src, NpuId dst);
  /// The footprint of one message whose route the caller has chosen.
  [[nodiscard]] FootprintId along(const topologies::Route& route, const StreamEnds& ends);

  /// Adds a stream to the next footprint. All the streams of a footprint move as one transfer.
  void add_stream(NpuId src, NpuId dst, double weight);
  /// Adds a stream on links that the caller has chosen, which no fault moves. The fabric must have
  /// no ports.
  void add_pinned(const topologies::Route& path, double weight);
  /// Adds a stream from each of the NPUs to each other.
  void add_all_pairs(std::span<const NpuId> npus, double weight);
  /// Makes a footprint of the streams so far. The factors multiply its weights on links within a
  /// node, and on the others.
  [[nodiscard]] FootprintId finish(double within_node = 1, double between_nodes = 1);

  /// The link of each resource.
  [[nodiscard]] const std::vector<topologies::LinkId>& links() const { return numbers_.links(); }

 private:
  struct NotedStream {
    StreamEnds ends;
    bool stays_in_node;
  };

  void add_resource(topologies::LinkId id);
  void add_route(double weight);
  /// Adds what `route` gives on the topology, and keeps it if a fault may move it.
  void add_routed(double weight, const auto& route);
  /// Keeps the ends of the stream that was routed last, if the fabric has ports.
  void note_stream(const StreamEnds& ends);

  const topologies::Topology& topology_;
  bool whole_messages_;
  Fabric& fabric_;
  topologies::LinkNumbers numbers_;
  std::unordered_map<std::uint64_t, FootprintId> messages_;
  std::vector<bool> is_within_node_;  ///< By resource.
  topologies::Route route_;
  LoadSum* sum_ = nullptr;
  const LinkTimeline* timeline_ = nullptr;
  FabricChanges changes_;
  std::vector<bool> moves_routes_;  ///< By resource.
  std::vector<MovableFootprint> movable_;
  // The footprint in the making.
  std::vector<Load> loads_;
  std::vector<std::uint32_t> place_in_loads_;  ///< By resource.
  std::vector<NotedStream> streams_;
  std::vector<MovableStream> movable_streams_;
  Time latency_{};
};

}  // namespace astra::simulation
