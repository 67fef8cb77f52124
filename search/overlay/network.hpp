#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "astra_core/error.hpp"
#include "astra_core/ids.hpp"
#include "astra_core/units.hpp"

// The silos, the links under them, and the routes that their messages take.

namespace astra::overlay {

/// Silos are numbered from 0, in the order of their file.
using Silo = std::uint32_t;

constexpr Silo kMaxSilos = 2000;  ///< A route is stored for each pair.

struct Arc {
  Silo src = 0;
  Silo dst = 0;
  friend constexpr auto operator<=>(Arc, Arc) = default;
};

/// Who sends to whom in every round: sorted, with no repeat and no arc from a silo to itself.
using Overlay = std::vector<Arc>;

/// The overlay that has each of these pairs in both directions.
[[nodiscard]] Overlay both_ways(std::span<const Arc> pairs);
/// The overlay that visits the silos in this order, and returns to the first.
[[nodiscard]] Overlay ring_through(std::span<const Silo> tour);

/// In degrees.
struct Coordinates {
  double latitude = 0;
  double longitude = 0;
};

[[nodiscard]] double great_circle_km(Coordinates from, Coordinates to);

struct Site {
  std::string id;    ///< What files of arcs call it.
  std::string name;  ///< What people call it.
  std::optional<Coordinates> coordinates;
  std::optional<Bandwidth> access_bandwidth;
  std::optional<Time> compute_time;
  Location where;
};

/// `silo 3 ("Dublin")`, for a message.
[[nodiscard]] std::string describe(const Site& site);

/// It carries traffic both ways.
struct CoreLink {
  Arc ends;
  double km = 0;
};

struct Route {
  double km = 0;
  std::uint32_t links = 0;
  Silo before = kNone;  ///< The last silo but one on the way.
};

class SiloNetwork {
 public:
  /// Every site has a link to every other, along the great circle. All need coordinates.
  explicit SiloNetwork(std::vector<Site> sites);
  /// Refuses a network that is not connected.
  SiloNetwork(std::vector<Site> sites, std::span<const CoreLink> links);

  [[nodiscard]] Silo size() const { return size32(sites_); }
  [[nodiscard]] std::span<const Site> sites() const { return sites_; }
  /// The pairs that have a link, sorted, each with its earlier silo first.
  [[nodiscard]] std::span<const Arc> linked_pairs() const { return linked_pairs_; }

  /// The shortest by km. Both directions take the one that is found first from the later silo.
  [[nodiscard]] const Route& route(Silo src, Silo dst) const {
    return routes_[src > dst ? at(src, dst) : at(dst, src)];
  }
  /// The silos on that route, with both ends.
  [[nodiscard]] std::vector<Silo> path(Silo src, Silo dst) const;

 private:
  [[nodiscard]] std::size_t at(Silo origin, Silo end) const {
    return (origin * sites_.size()) + end;
  }

  std::vector<Site> sites_;
  std::vector<Arc> linked_pairs_;
  std::vector<Route> routes_;  ///< By origin and end.
};

/// Each with its earlier silo first.
[[nodiscard]] std::vector<Arc> all_pairs(Silo silos);

}  // namespace astra::overlay
