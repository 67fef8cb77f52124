#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "topologies/topology.hpp"

namespace astra::topologies {

/// The limits of rings whose two directions share one bandwidth, as ASTRA-sim 1.0's do. Each member
/// of such a ring has two links in a row, and one limit that both load.
class RingLimits {
 public:
  /// Says that the links from `first` to just before `end` are those of such rings.
  void add_rings(std::uint64_t first, std::uint64_t end) { rings_.emplace_back(first, end); }
  /// A limit gets the number of its member's first link, plus this one.
  void number_from(std::uint64_t first_limit) { first_limit_ = first_limit; }

  [[nodiscard]] bool empty() const { return rings_.empty(); }
  /// Whether the id is that of a ring's limit.
  [[nodiscard]] bool has(LinkId id) const { return index_of(id) >= first_limit_; }
  /// The limit that a link loads, if there is one.
  [[nodiscard]] std::optional<LinkId> limit_of(LinkId link) const;
  /// Appends the limits of the route's links to it.
  void add_to(Route& route) const;

 private:
  std::vector<std::pair<std::uint64_t, std::uint64_t>> rings_;
  std::uint64_t first_limit_ = 0;
};

}  // namespace astra::topologies
