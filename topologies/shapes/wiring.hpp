#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <string>

#include "astra_core/hash.hpp"
#include "topologies/shapes/parties.hpp"
#include "topologies/topology.hpp"

// What every shape provides, so that hierarchies, faults and names are written once.

namespace astra::topologies {

/// A directed link or a pool, with its ends.
struct Wire {
  std::uint32_t src = 0;
  std::uint32_t dst = 0;
  Link link;
  std::uint32_t width = 1;   ///< Cables in the pool.
  bool is_scale_up = false;  ///< It lies inside a server, as NVLink does.
};

/// Rounds to a rate that is never zero, and never so large that the sum of two overflows.
[[nodiscard]] inline Bandwidth scaled_rate(Bandwidth rate, double factor) {
  return {
      std::llround(std::clamp(static_cast<double>(rate.bytes_per_second) * factor, 1., 0x1p61))};
}

[[nodiscard]] constexpr Bandwidth rate_sum(Bandwidth first, Bandwidth second) {
  constexpr std::int64_t kMost = std::int64_t{1} << 61U;
  return {std::min(first.bytes_per_second, kMost) + std::min(second.bytes_per_second, kMost)};
}

/// The turns after which two cycles of paths have both come round, within a limit.
[[nodiscard]] constexpr std::uint32_t common_period(std::uint32_t first, std::uint32_t second) {
  constexpr std::uint64_t kMost = 1U << 20U;
  return static_cast<std::uint32_t>(std::min(std::lcm(std::uint64_t{first}, second), kMost));
}

/// Makes the choices along one path. Consecutive turns go through all the combinations, the first
/// choice fastest; a hash makes each choice independently.
struct Pick {
  std::uint64_t value = 0;
  bool hashed = false;

  /// The same turn for a sender `places` further on.
  [[nodiscard]] Pick shifted(std::uint64_t places) const {
    return {hashed ? mix(value, places) : value + places, hashed};
  }
  std::uint32_t choose(std::uint32_t choices) {
    const auto choice = static_cast<std::uint32_t>(value % choices);
    value = hashed ? mix(value, choices) : value / choices;
    return choice;
  }
};

/// Extends a route with links that are numbered from `first_link`.
struct Trail {
  Route* route = nullptr;
  std::uint64_t first_link = 0;

  void add(std::uint64_t link, double share = 1) const {
    route->hops.emplace_back(LinkId{first_link + link}, share);
  }
  void wait(Time latency, std::int64_t links = 1) const {
    route->latency = checked_sum(route->latency, checked_product(latency, links));
  }
};

/// The members that shifts of some digits carry one member to.
struct MemberOrbit {
  MemberOrbit(std::uint32_t member, std::span<const Digit> digits) : first{member} {
    for (const Digit digit : digits) {
      first = digit.cleared(first);
      size *= digit.radix;
    }
  }

  /// The orbit of one of a member's own links, where each member has `links` in a row.
  [[nodiscard]] static LinkOrbit of_own_link(std::uint64_t link, std::uint32_t links,
                                             std::span<const Digit> digits) {
    const MemberOrbit members{static_cast<std::uint32_t>(link / links), digits};
    return {.first = LinkId{(std::uint64_t{members.first} * links) + (link % links)},
            .size = members.size};
  }

  std::uint32_t first;  ///< The one whose digits are all zero.
  std::uint32_t size = 1;
};

/// Where `other` lies once the shifts that clear the digits of `member` have been made.
[[nodiscard]] inline std::uint32_t shifted_with(std::uint32_t other, std::uint32_t member,
                                                std::span<const Digit> digits) {
  for (const Digit digit : digits) {
    const std::uint32_t ahead = (digit.of(other) + digit.radix - digit.of(member)) % digit.radix;
    other = digit.cleared(other) + (ahead * digit.stride);
  }
  return other;
}

/// A count of ports, each of which is one end of a cable.
struct Ports {
  std::int64_t count = 0;
  double bytes_per_second = 0;  ///< Their rates one way, summed.

  void add(std::int64_t ports, Bandwidth each) {
    count += ports;
    bytes_per_second += static_cast<double>(ports) * static_cast<double>(each.bytes_per_second);
  }
};

/// What one copy of a shape is built from.
struct Inventory {
  std::int64_t switches = 0;
  Ports on_members;
  Ports on_switches;
};

/// One copy of a shape. Its vertices are its members, from 0, and then its switches; its links and
/// axes are numbered from 0 too. Routes join two different members, and list the links into a
/// vertex before those out of it.
class Wiring {
 public:
  virtual ~Wiring() = default;

  [[nodiscard]] virtual std::uint32_t switch_count() const { return 0; }
  /// The switch's name, which is unique among all the copies in the dimension.
  [[nodiscard]] virtual std::string switch_name(std::uint32_t /*copy*/,
                                                std::uint32_t /*index*/) const {
    return {};
  }
  /// Whether the switch takes part, if the dimension reduces in the network.
  [[nodiscard]] virtual bool may_reduce(std::uint32_t /*index*/) const { return true; }
  [[nodiscard]] virtual std::uint64_t link_count() const = 0;
  /// The link with its ends, or nothing for a gap in the numbering.
  [[nodiscard]] virtual std::optional<Wire> wire(std::uint64_t link) const = 0;
  [[nodiscard]] virtual Bandwidth injection(std::uint32_t member) const = 0;
  [[nodiscard]] virtual std::uint32_t diameter() const = 0;
  [[nodiscard]] virtual Inventory inventory() const = 0;

  [[nodiscard]] virtual std::uint32_t path_count(std::uint32_t /*src*/,
                                                 std::uint32_t /*dst*/) const {
    return 1;
  }
  virtual void path(std::uint32_t src, std::uint32_t dst, Pick pick, Trail trail) const = 0;
  virtual void spray(std::uint32_t src, std::uint32_t dst, Trail trail) const {
    path(src, dst, {}, trail);
  }
  /// Sprays from each sender to each other member among the receivers, as often as their counts
  /// multiply to, and waits for the longest route. A link may be added more than once.
  virtual void spray_all(Parties senders, Parties receivers, Trail trail) const = 0;

  /// As `Topology::repeats_along` and `Topology::orbit`, for digits of the members' numbers.
  [[nodiscard]] virtual bool repeats_along(Digit /*digit*/) const { return false; }
  [[nodiscard]] virtual LinkOrbit orbit(std::uint64_t link,
                                        std::span<const Digit> /*digits*/) const {
    return {.first = LinkId{link}};
  }

  /// Reorders distinct positions along the dimension, which come in ascending order.
  virtual void order_ring(std::span<std::uint32_t> /*positions*/) const {}

  /// The same shape, only to be sprayed over, with evenly loaded links pooled; null if there are
  /// none. The links in `apart` stay single, and their ends keep their names.
  [[nodiscard]] virtual std::shared_ptr<const Wiring> pooled(
      std::span<const std::uint64_t> /*apart*/) const {
    return nullptr;
  }
};

}  // namespace astra::topologies
