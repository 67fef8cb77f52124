#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "astra_core/hash.hpp"
#include "backends/port_graph.hpp"

namespace astra::backends {

/// The next hops that a vertex has towards one destination. There are none at the destination.
struct NextHops {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
  friend bool operator==(NextHops, NextHops) = default;

  /// The hop that a well-mixed hash chooses. Each set has its own `first`, whose salt makes
  /// switches independent.
  [[nodiscard]] std::uint32_t hashed(std::uint32_t hash) const {
    const std::uint64_t salted = (hash ^ (first * 0x9e3779b97f4a7c15ULL)) * 0xbf58476d1ce4e5b9ULL;
    return first + static_cast<std::uint32_t>(((salted >> 32U) * count) >> 32U);
  }
};

/// A port, and the next hops at its far end.
struct NextHop {
  std::uint32_t port = 0;
  NextHops onward;
  friend bool operator==(const NextHop&, const NextHop&) = default;
};

/// The part of a stream's route that is played packet by packet, and the way back for its ACKs.
struct PacketRoute {
  NextHops out;
  NextHops back;
  Time fluid_latency{};  ///< Of the fluid parts before and after.
};

/// Routes as graphs of next hops. Those that end alike share their ends, so the table holds about
/// what the switches' own tables would.
class RouteTable {
 public:
  /// The hop that a packet is given at its destination.
  static constexpr std::uint32_t kDelivered = 0;

  explicit RouteTable(const PortGraph& graph);

  /// Stores a route and its way back, and replaces `fluid` with the ports of its fluid parts. The
  /// result's `out` is empty if the whole route is fluid.
  [[nodiscard]] PacketRoute add(std::uint32_t src, std::uint32_t dst, std::uint32_t via,
                                std::uint32_t ack_via, std::vector<PortShare>& fluid);

  /// Routes round the ports that are down: in each set of next hops, those that still lead to the
  /// destination take the others' slots. Gives, by the first hop of each set, whether it has none
  /// left. No route may be added afterwards.
  std::vector<bool> avoid(const std::vector<bool>& is_down);

  [[nodiscard]] const NextHop& operator[](std::uint32_t hop) const { return hops_[hop]; }
  [[nodiscard]] std::span<const NextHop> all() const { return std::span{hops_}.subspan(1); }
  /// The ports of the path that a hash takes.
  [[nodiscard]] std::vector<std::uint32_t> path(NextHops from, std::uint32_t hash = 0) const;
  /// Appends the ports of every path; a port may come more than once.
  void add_ports(NextHops from, std::vector<std::uint32_t>& ports);
  /// The ports of the network's longest route, whether or not anything takes it.
  [[nodiscard]] std::vector<std::uint32_t> longest_route();

 private:
  /// Hops between two vertices that all of a route's paths cross.
  using Stretch = std::span<const PortShare>;

  /// Finds a route, and cuts it into `stretches_`.
  void find(std::uint32_t src, std::uint32_t dst, std::uint32_t via);
  /// The stretches from the first that is not wholly fluid to the last such one.
  [[nodiscard]] std::span<const Stretch> packet_stretches() const;
  [[nodiscard]] std::vector<std::uint32_t> first_path(std::span<const Stretch> stretches) const;
  [[nodiscard]] NextHops store(std::span<const Stretch> stretches);
  [[nodiscard]] NextHops store_choice(std::span<const PortShare> choices);

  const PortGraph& graph_;
  std::vector<NextHop> hops_{{}};
  std::vector<NextHops> sets_;       ///< Each comes after those that it leads to.
  std::vector<NextHop> usual_hops_;  ///< As `hops_` was before anything was avoided.
  std::unordered_multimap<std::uint64_t, NextHops> stored_;  ///< By a hash of their content.
  std::vector<std::uint32_t> visits_;                        ///< By hop: the last walk to reach it.
  std::uint32_t walks_ = 0;

  // Kept between calls, to spare allocations.
  std::vector<PortShare> route_;
  std::vector<Stretch> stretches_;
  std::vector<double> reached_;   ///< By vertex: the share of the route that has come to it.
  std::vector<NextHops> onward_;  ///< By vertex.
  std::vector<NextHop> choice_;
};

/// The sum of the ports' latencies.
[[nodiscard]] Time latency_of(const PortGraph& graph, std::span<const std::uint32_t> ports);

}  // namespace astra::backends
