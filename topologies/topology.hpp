#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "astra_core/ids.hpp"
#include "astra_core/units.hpp"
#include "topologies/digit.hpp"

namespace astra::topologies {

struct LinkFault;

/// The number of a directed link. Cables and pools have the numbers below `Topology::link_count()`,
/// and limits those above it. The numbering may have gaps, such as that of a failed link: no route
/// names a gap, and it has no bandwidth.
enum class LinkId : std::uint64_t {};

/// A directed link, or a pool of parallel ones that spraying loads evenly.
struct Link {
  Bandwidth bandwidth;  ///< For a pool, the sum over its cables.
  Time latency{};
  std::uint32_t axis = 0;
};

/// A link that a route crosses.
struct Hop {
  LinkId link{};
  double share = 1;  ///< The share of the message's bytes that cross the link.
};

/// The links that carry a message, on one path or on several side by side.
struct Route {
  std::vector<Hop> hops;  ///< From sender to receiver; each link appears once.
  Time latency{};         ///< The latency of its longest path.
};

/// A coordinate of the NPUs, along which a hierarchical collective runs a phase. A dimension has
/// one axis, or one for each side of a mesh or torus. NPU n is at (n / stride) % size.
struct Axis {
  std::string name;
  std::uint32_t size = 1;
  std::uint32_t stride = 1;
  std::uint32_t dimension = 0;
  bool reduces = false;  ///< Its switches can sum what they receive, and copy the result to all.
  bool logical = false;  ///< One of the sides into which the user cut a graph.
  /// The axis lies inside a server. That holds for the first dimension, or only for its first side
  /// if the network is a single graph.
  bool within_node = false;
  bool tiered = false;  ///< It may have several switches between two NPUs, which reduce as a tree.
};

/// The links that shifts of some digits carry one link to.
struct LinkOrbit {
  LinkId first{};  ///< The same for all links of the orbit, and one of them.
  std::uint32_t size = 1;
};

struct LinkMap;

/// NPUs, directed links and routes. Immutable, and safe to share between threads.
class Topology {
 public:
  virtual ~Topology() = default;

  [[nodiscard]] virtual std::uint32_t npu_count() const = 0;
  /// The axes, innermost first. Their sizes multiply to the NPU count.
  [[nodiscard]] virtual std::span<const Axis> axes() const = 0;
  [[nodiscard]] virtual std::uint64_t link_count() const = 0;
  [[nodiscard]] virtual Link link(LinkId id) const = 0;
  /// A limit is a link that is no cable: it has a bandwidth that routes share, and no latency. One
  /// keeps detours from being faster than the link that they replace, and one holds the two
  /// directions of a ring to a common rate. Routes list limits after the cables that they are for.
  [[nodiscard]] bool is_limit(LinkId id) const { return index_of(id) >= link_count(); }
  /// The link's ends as users name them: "3", "s0", "rail.leaf2".
  [[nodiscard]] virtual std::pair<std::string, std::string> link_ends(LinkId id) const = 0;
  /// The ends of a single link as numbers: the NPUs have their own, and the rest follow them.
  [[nodiscard]] virtual std::pair<std::uint32_t, std::uint32_t> link_vertices(LinkId id) const = 0;
  /// The network as a directed graph. This takes time in proportion to the links.
  [[nodiscard]] virtual LinkMap link_map() const = 0;
  /// The sum of the NPU's outgoing links. An uplink that its group shares counts in full.
  [[nodiscard]] virtual Bandwidth injection(NpuId npu) const = 0;
  /// Whether all lines of NPUs along an axis have the same links: no fault, and no logical axis.
  [[nodiscard]] virtual bool is_uniform() const = 0;
  /// The links on the longest route when none has failed.
  [[nodiscard]] virtual std::uint32_t diameter() const = 0;

  /// Replaces `route` with the way from `src` to `dst` under the routing setting: sprayed over all
  /// equal paths, or hashed to one of them. It has no hops if the two are one NPU.
  virtual void route(NpuId src, NpuId dst, Route& route) const = 0;
  /// Replaces `route` with the sum of the routes from each of these distinct NPUs to each other, so
  /// that a share counts pairs. The latency adds up the longest of each dimension. The work follows
  /// the links that are loaded, except under ECMP and across failed links, where it is per pair.
  virtual void route_all_pairs(std::span<const NpuId> npus, Route& route) const = 0;

  /// For a network that forwards packets: the route as it would be sprayed, over single links. A
  /// vertex's next hops are the links of it that leave that vertex.
  virtual void next_hops(NpuId src, NpuId dst, Route& route) const = 0;

  /// For a network that moves whole messages: how many paths they may take in turn (the queue
  /// pairs under ECMP), and path number `turn` modulo that count, over single links. Neighbouring
  /// senders start on different paths.
  [[nodiscard]] virtual std::uint32_t path_count(NpuId src, NpuId dst) const = 0;
  virtual void path(NpuId src, NpuId dst, std::uint32_t turn, Route& route) const = 0;

  /// Whether a shift of the digit maps the network onto itself, and each route onto the route
  /// between the shifted ends. It may miss a symmetry, and finds none with faults or ECMP.
  [[nodiscard]] virtual bool repeats_along(Digit /*digit*/) const { return false; }
  /// The orbit of a link that `route` names. The network repeats along each of the digits, and no
  /// two of them overlap.
  [[nodiscard]] virtual LinkOrbit orbit(LinkId id, std::span<const Digit> /*digits*/) const {
    return {.first = id};
  }

  /// The same network, with the same link ids, once more of the cables that its timed faults name
  /// are slow or down. A pair that this cuts off keeps its route. Null if routes never change.
  [[nodiscard]] virtual std::shared_ptr<const Topology> with_faults(
      std::span<const LinkFault> /*faults*/) const {
    return nullptr;
  }

  /// Reorders NPUs so that a ring through them has short, fast hops that share few links.
  virtual void order_ring(std::span<NpuId> npus) const = 0;
};

[[nodiscard]] inline std::uint32_t npus_per_node(std::span<const Axis> axes) {
  std::uint32_t npus = 1;
  for (const Axis& axis : axes) npus *= axis.within_node ? axis.size : 1;
  return npus;
}

}  // namespace astra::topologies
