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

namespace astra::search::overlay {

/// A silo is a site that trains on its own data. Silos are numbered from 0, in the order of their
/// file.
using Silo = std::uint32_t;

constexpr Silo kMaxSilos = 2000;  ///< A route is stored for each pair.

/// A directed edge from one silo to another.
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

/// A place on the globe, in degrees.
struct Coordinates {
  double latitude = 0;
  double longitude = 0;
};

[[nodiscard]] double great_circle_km(Coordinates from, Coordinates to);

/// What a network's file says of one silo.
struct Site {
  std::string id;    ///< The silo's name in files of arcs.
  std::string name;  ///< Its name in reports.
  std::optional<Coordinates> coordinates;
  std::optional<Bandwidth> access_bandwidth;
  std::optional<Time> compute_time;
  Location where;
};

/// Names a silo in a message, as in `silo 3 ("Dublin")`.
[[nodiscard]] std::string describe(const Site& site);

/// A link of the wide-area network, or core. It carries traffic both ways.
struct CoreLink {
  Arc ends;
  double length = 0;  ///< In km, or in seconds if the network's latencies are measured.
  std::optional<Bandwidth> bandwidth;
};

/// The inverse of a link's speed, or zero if it has none.
[[nodiscard]] double seconds_per_byte(const CoreLink& link);
/// The speed of two parallel links.
[[nodiscard]] Bandwidth parallel_speed(Bandwidth first, Bandwidth second);

/// The totals of the way through the core between two silos.
struct Route {
  double length = 0;
  double seconds_per_byte = 0;  ///< Summed over its links, if they have speeds.
  std::uint32_t links = 0;
  Silo before = kNone;  ///< The last vertex but one on the way.
};

/// Marks a network that comes from a table of links, whose lengths are measured latencies.
struct MeasuredCore {
  std::uint32_t switches = 0;  ///< Switches only forward, and are numbered after the silos.
};

/// The underlay: the silos and switches, the core links, and a route for each pair of silos.
class SiloNetwork {
 public:
  /// Every site has a link to every other, along the great circle. All need coordinates.
  explicit SiloNetwork(std::vector<Site> sites);
  /// The links must connect all vertices. Parallel links add their speeds, and a link without a
  /// speed gets the median of the others'.
  SiloNetwork(std::vector<Site> sites, std::span<const CoreLink> links,
              std::optional<MeasuredCore> measured = {});

  [[nodiscard]] Silo size() const { return size32(sites_); }
  [[nodiscard]] std::span<const Site> sites() const { return sites_; }
  /// The pairs that a link or switches join, sorted, each with its earlier silo first.
  [[nodiscard]] std::span<const Arc> linked_pairs() const { return linked_pairs_; }
  [[nodiscard]] bool has_measured_latencies() const { return measured_.has_value(); }

  /// One link for each pair of vertices that has any, sorted. Empty for sites that are all linked.
  [[nodiscard]] std::span<const CoreLink> links() const { return links_; }
  /// Whether the file gave any speed. If so, all of `links` have a bandwidth.
  [[nodiscard]] bool has_speeds() const { return median_speed_.has_value(); }
  [[nodiscard]] Bandwidth speed_of(Arc link) const;
  /// How many links were given `median_speed`, for want of their own.
  [[nodiscard]] std::uint32_t assumed_speeds() const { return assumed_speeds_; }
  [[nodiscard]] Bandwidth median_speed() const { return median_speed_.value(); }

  /// The shortest route, or the pair's own link if that was measured. Both directions take the
  /// route that is found first from the later silo.
  [[nodiscard]] const Route& route(Silo src, Silo dst) const {
    return routes_[src > dst ? at(src, dst) : at(dst, src)];
  }
  /// The vertices on that route, with both ends.
  [[nodiscard]] std::vector<Silo> path(Silo src, Silo dst) const;

 private:
  [[nodiscard]] std::size_t at(Silo origin, Silo end) const {
    return (std::size_t{origin} * vertices_) + end;
  }
  void merge_links(std::span<const CoreLink> links);
  void assume_missing_speeds();
  void find_linked_pairs();

  std::vector<Site> sites_;
  std::optional<MeasuredCore> measured_;
  std::uint32_t vertices_;  ///< Silos and switches.
  std::vector<CoreLink> links_;
  std::optional<Bandwidth> median_speed_;
  std::uint32_t assumed_speeds_ = 0;
  std::vector<Arc> linked_pairs_;
  std::vector<Route> routes_;  ///< By origin and end.
};

/// The arc's two ends, with the earlier first.
[[nodiscard]] constexpr Arc pair_of(Arc arc) {
  return arc.src < arc.dst ? arc : Arc{arc.dst, arc.src};
}

/// Every pair of silos, each with its earlier silo first.
[[nodiscard]] std::vector<Arc> all_pairs(Silo silos);

}  // namespace astra::search::overlay
