#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "astra_core/names.hpp"
#include "astra_core/warnings.hpp"
#include "topologies/prices.hpp"
#include "topologies/topology.hpp"

// A network as the user describes it.

namespace astra::topologies {

enum class Shape : std::uint8_t {
  ring,
  switched,
  fully_connected,
  mesh,
  torus,
  hypercube,
  fat_tree,
  rail_optimized,
  rail_only,
  dragonfly,
  graph,
};

constexpr auto kShapes = std::to_array<Named<Shape>>({
    {"ring", Shape::ring},
    {"switch", Shape::switched},
    {"fully-connected", Shape::fully_connected},
    {"mesh", Shape::mesh},
    {"torus", Shape::torus},
    {"hypercube", Shape::hypercube},
    {"fat-tree", Shape::fat_tree},
    {"rail-optimized", Shape::rail_optimized},
    {"rail-optimised", Shape::rail_optimized},
    {"rail-only", Shape::rail_only},
    {"dragonfly", Shape::dragonfly},
    {"graph", Shape::graph},
});

/// Whether the shape is a folded Clos network, one copy of which takes in every NPU below it.
[[nodiscard]] constexpr bool has_tiers(Shape shape) {
  return shape == Shape::fat_tree || shape == Shape::rail_optimized || shape == Shape::rail_only;
}

/// Whether the shape's switches may reduce in the network.
[[nodiscard]] constexpr bool can_reduce(Shape shape) {
  return shape == Shape::switched || shape == Shape::graph || has_tiers(shape);
}

/// What a dimension's bandwidth is the rate of, one way.
enum class BandwidthOf : std::uint8_t {
  npu,    ///< All that one NPU has in the dimension.
  link,   ///< Each link.
  group,  ///< One uplink that the whole group below shares.
};

/// A network given as a list of directed links. NPUs are the vertices from 0; switches follow them.
struct LinkGraph {
  struct Edge {
    std::uint32_t src = 0;
    std::uint32_t dst = 0;
    Bandwidth bandwidth;
    Time latency{};
  };
  std::uint32_t npus = 0;
  std::vector<std::string> switches;
  std::vector<Edge> edges;
  // The next two are set only where the graph's file names the servers, as SimAI's does.
  std::uint32_t npus_per_server = 0;
  std::vector<std::uint32_t> server_switches;  ///< The vertices of the NVSwitches.
  /// Given routes, each as its vertices from one NPU to another. A pair that has any takes no
  /// other path.
  std::vector<std::vector<std::uint32_t>> routes;
};

/// One level of a network's hierarchy: a shape that joins the groups of NPUs below it.
struct DimensionSpec {
  std::string name;
  Shape shape = Shape::switched;
  std::uint32_t size = 8;  ///< How many groups of the dimension below it joins.
  /// Mesh and torus: the sides, innermost first. Dragonfly: members a router, routers a group,
  /// groups. They multiply to `size`; if empty, they are chosen.
  std::vector<std::uint32_t> sides;
  Bandwidth bandwidth = 50_GBps;
  BandwidthOf bandwidth_of = BandwidthOf::npu;
  Time latency = 1us;           ///< The latency of each link.
  std::uint32_t radix = 64;     ///< Ports of a switch in a fat tree or a rail fabric.
  std::uint32_t tiers = 0;      ///< The tiers of those switches; 0 for as few as will do.
  double oversubscription = 1;  ///< A leaf's bandwidth down over its bandwidth up.
  bool pxn = true;  ///< Rail-optimised: change rail inside the node, and not across the spine.
  std::shared_ptr<const LinkGraph> graph;
  Cabling cabling = Cabling::automatic;
  PartPrices prices;
  Location where;
  bool in_network_reduction = false;  ///< Its switches sum what they receive, and copy the result.
  bool folds_directions = false;      ///< Ring: an NPU's two links share the bandwidth of one.
  std::uint32_t pod_size = 0;  ///< Members under the second tier; 0 for as many as its ports allow.
  std::vector<std::string> schedule_files;  ///< Schedules for its phases of collectives.
  /// As `oversubscription`, for each tier above the leaves in turn. The first is that between pods.
  std::vector<double> upper_oversubscription;
  std::vector<std::string> reducing_switches;  ///< Graph: if given, only these reduce.
};

/// Whether some tier has less bandwidth up than down.
[[nodiscard]] bool is_oversubscribed(const DimensionSpec& dimension);

/// How a message is divided among equal paths.
enum class Routing : std::uint8_t { spray, ecmp, adaptive };

constexpr auto kRoutings = std::to_array<Named<Routing>>({
    {"spray", Routing::spray},
    {"ecmp", Routing::ecmp},
    {"adaptive", Routing::adaptive},
});

/// A slow or failed cable, in both directions. Its ends are named as by `Topology::link_ends`.
struct LinkFault {
  std::string first;
  std::string second;
  double speed = 0;  ///< A share of nominal; 0 if it has failed.
  Location where;
};

/// A fault that holds only from `start` until `end`. It is no part of the topology.
struct TimedFault {
  LinkFault fault;
  Time start{};
  Time end = Time::max();
};

constexpr std::size_t kMaxDimensions = 64;

/// A whole network: its dimensions, its routing and its faults.
struct NetworkSpec {
  std::vector<DimensionSpec> dimensions;  ///< Innermost first.
  Routing routing = Routing::spray;
  std::vector<LinkFault> faults;
  std::uint32_t queue_pairs = 1;  ///< Under ECMP: a message is cut into so many, each hashed alone.
  bool pooled = true;  ///< Links that spraying loads alike may be one, unless routes are pinned.
  std::vector<TimedFault> timed_faults;
  Time reroute_delay{};  ///< The time from a link's change until the routes follow it.
};

/// One line for people: "torus of 4x4x8, 300 GB/s per NPU each way, 1 us per link". A GB is
/// 10^9 bytes.
[[nodiscard]] std::string describe(const DimensionSpec& dimension);

/// As many sides as the dimension has, as equal as they can be, that multiply to `size`.
[[nodiscard]] std::vector<std::uint32_t> resized_sides(const DimensionSpec& dimension,
                                                       std::uint32_t size);

/// Sizes the outermost dimension so that there are at least `npus` NPUs.
void resize_network(NetworkSpec& spec, std::uint32_t npus);

/// Builds the network, with `seed` for ECMP's hash. Refuses a shape that cannot be built, a fault
/// on a link that is not there, and a split network.
[[nodiscard]] std::shared_ptr<const Topology> build_topology(const NetworkSpec& spec,
                                                             std::uint64_t seed);

/// Builds the network with spraying in place of any hashing, so that it needs no seed.
[[nodiscard]] std::shared_ptr<const Topology> build_sprayed(NetworkSpec spec);

/// Reads ASTRA-sim 2's YAML, ASTRA-sim 1.0's JSON, a link CSV, an ns-3 or SimAI link list, the
/// list that an ns-3 configuration names, or htsim's topology, which it tells apart by content.
[[nodiscard]] NetworkSpec read_network(const std::string& path, Warnings& warnings);

/// Whether this is the text of a configuration of ns-3's RDMA model: lines such as `CC_MODE 1`.
[[nodiscard]] bool is_ns3_configuration(std::string_view text);

}  // namespace astra::topologies
