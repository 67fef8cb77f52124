#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "topologies/link_numbers.hpp"
#include "topologies/topology.hpp"

namespace astra::topologies {

/// Adds up the shares of many routes, link by link.
class RouteSum {
 public:
  void add(std::span<const Hop> hops, double times = 1) {
    for (const Hop& hop : hops) {
      const std::uint32_t number = numbers_.number(hop.link);
      if (number == shares_.size()) shares_.push_back(0);
      const double share = times * hop.share;
      shares_[number] += share;
      // What is taken back leaves nothing, whatever the rounding errors.
      if (shares_[number] < -1e-11 * share) shares_[number] = 0;
    }
  }

  /// Replaces `route` with the links that are loaded, in the order in which they were met.
  void write(Route& route) const {
    route.hops.clear();
    route.latency = latency;
    for (std::size_t number = 0; number < shares_.size(); ++number) {
      if (shares_[number] != 0) route.hops.push_back({numbers_.links()[number], shares_[number]});
    }
  }

  Time latency{};

 private:
  LinkNumbers numbers_;
  std::vector<double> shares_;
};

/// `Topology::route_all_pairs` for routes that have no regularity to use.
inline void route_pair_by_pair(const Topology& topology, std::span<const NpuId> npus,
                               Route& route) {
  RouteSum sum;
  // By receiver, since a graph keeps the paths to its last destination.
  for (const NpuId dst : npus) {
    for (const NpuId src : npus) {
      topology.route(src, dst, route);
      sum.add(route.hops);
      sum.latency = std::max(sum.latency, route.latency);
    }
  }
  sum.write(route);
}

}  // namespace astra::topologies
