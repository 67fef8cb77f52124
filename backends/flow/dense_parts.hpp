#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "astra_core/engine/fabric.hpp"
#include "backends/flow/link_row.hpp"

namespace astra::backends {

/// A dense part's links are cut into at most 64 zones of consecutive links. This is a set of them.
using Zones = std::uint64_t;

/// A connected part of a fabric in which many long routes cross few links, such as a ring that
/// carries an all-to-all. Its links and routes are numbered from 0.
class DensePart {
 public:
  /// Links with consecutive numbers, on each of which a route has the same weight.
  struct Stretch {
    std::uint32_t first = 0;
    std::uint32_t end = 0;
    double weight = 0;
  };

  /// `link_of` gives the number of each resource of the routes. These are below `links`.
  DensePart(const Fabric& fabric, std::span<const FootprintId> routes,
            std::span<const std::uint32_t> link_of, std::size_t links);

  [[nodiscard]] std::size_t links() const { return links_; }
  /// In bytes a second.
  [[nodiscard]] const LinkRow& capacities() const { return capacities_; }
  [[nodiscard]] std::span<const Stretch> stretches(std::uint32_t route) const {
    return {stretches_.data() + first_stretch_[route],
            stretches_.data() + first_stretch_[route + 1]};
  }
  [[nodiscard]] Zones zones(std::uint32_t route) const { return zones_[route]; }
  /// From the first of these zones to the last.
  [[nodiscard]] LinkPairs span_of(Zones zones) const {
    if (zones == 0) return {};
    return {.first = pairs_a_zone_ * static_cast<std::size_t>(std::countr_zero(zones)),
            .end = std::min(pairs_a_zone_ * static_cast<std::size_t>(std::bit_width(zones)),
                            (links_ + 1) / 2)};
  }
  /// By route: 1 if it crosses the link, and else 0.
  [[nodiscard]] const std::uint8_t* routes_across(std::uint32_t link) const {
    return crossings_.data() + (link * zones_.size());
  }
  /// A sum of weights below this is the rounding error of an empty sum.
  [[nodiscard]] double negligible_weight() const { return negligible_weight_; }

 private:
  std::size_t links_;
  std::size_t pairs_a_zone_;
  LinkRow capacities_;
  std::vector<Stretch> stretches_;
  std::vector<std::uint32_t> first_stretch_;  ///< Of each route, and then their count.
  std::vector<Zones> zones_;                  ///< By route.
  std::vector<std::uint8_t> crossings_;       ///< By link and route.
  double negligible_weight_ = 0.5;
};

/// The dense parts of a fabric.
struct DenseParts {
  /// Where a footprint lies.
  struct Place {
    std::uint32_t part = kNone;
    std::uint32_t route = 0;
  };

  std::vector<DensePart> parts;
  std::vector<Place> places;  ///< By footprint; empty if there is no part.
};

[[nodiscard]] DenseParts find_dense_parts(const Fabric& fabric);

}  // namespace astra::backends
