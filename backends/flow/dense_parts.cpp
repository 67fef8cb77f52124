#include "backends/flow/dense_parts.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include <boost/pending/disjoint_sets.hpp>

namespace astra::backends {
namespace {

/// Any solver is quick on fewer routes.
constexpr std::size_t kLeastDenseRoutes = 64;
/// Rows are running sums, whose rounding errors must stay far below the least weight.
constexpr double kMostWeightRatio = 1e4;

/// What a connected part of a fabric holds.
struct PartTally {
  std::size_t loads = 0;
  std::size_t links = 0;
  std::size_t routes = 0;
  double least_weight = std::numeric_limits<double>::infinity();
  double most_weight = 0;
  std::uint32_t part = kNone;  ///< Its number, if it is dense.

  /// Rows with a column for each link pay where many routes share each link, and the mean route
  /// covers a good share of the row. Each solve also looks at every cohort, which limits the links.
  [[nodiscard]] bool is_dense() const {
    return links <= 512 && routes >= std::max(kLeastDenseRoutes, 4 * links) &&
           loads >= 3 * routes && 12 * loads >= routes * links &&
           most_weight <= kMostWeightRatio * least_weight;
  }
};

/// Numbers the resources of some routes so that those which routes cross in a row are neighbours.
/// Most routes are then a few stretches. Gives how many there are.
std::uint32_t number_links(const Fabric& fabric, std::span<const FootprintId> routes,
                           std::vector<std::uint32_t>& link_of) {
  std::map<std::uint32_t, std::map<std::uint32_t, std::uint32_t>> followers;  // With their counts.
  for (const FootprintId route : routes) {
    const std::span<const Load> loads = fabric.loads(route);
    auto& of_first = followers[index_of(loads[0].resource)];
    if (loads.size() > 1) ++of_first[index_of(loads[1].resource)];
  }
  std::uint32_t links = 0;
  for (const FootprintId route : routes) {
    for (const Load& load : fabric.loads(route)) {
      for (std::uint32_t resource = index_of(load.resource); link_of[resource] == kNone;) {
        link_of[resource] = links++;
        const auto& next = followers[resource];
        if (next.empty()) break;
        resource = std::ranges::max_element(next, {}, [](const auto& entry) {
                     return entry.second;
                   })->first;
      }
    }
  }
  return links;
}

}  // namespace

DensePart::DensePart(const Fabric& fabric, std::span<const FootprintId> routes,
                     std::span<const std::uint32_t> link_of, std::size_t links)
    : links_{links},
      pairs_a_zone_{(links + 127) / 128},
      first_stretch_{0},
      zones_(routes.size()),
      crossings_(links * routes.size()) {
  capacities_.reset(links);
  std::vector<double> weights(links);
  for (std::size_t route = 0; route < routes.size(); ++route) {
    for (const auto [resource, weight] : fabric.loads(routes[route])) {
      const std::uint32_t link = link_of[index_of(resource)];
      capacities_.set(link,
                      static_cast<double>(fabric.resource(resource).capacity.bytes_per_second));
      weights[link] = weight;
    }
    for (std::uint32_t link = 0; link < links; ++link) {
      const double weight = std::exchange(weights[link], 0);
      if (weight == 0) continue;
      crossings_[(link * routes.size()) + route] = 1;
      zones_[route] |= Zones{1} << (link / (2 * pairs_a_zone_));
      negligible_weight_ = std::min(negligible_weight_, weight / 2);
      if (stretches_.size() > first_stretch_.back() && stretches_.back().end == link &&
          stretches_.back().weight == weight) {
        ++stretches_.back().end;
      } else {
        stretches_.push_back({.first = link, .end = link + 1, .weight = weight});
      }
    }
    first_stretch_.push_back(size32(stretches_));
  }
}

DenseParts find_dense_parts(const Fabric& fabric) {
  const std::size_t resources = fabric.resources().size();
  if (fabric.footprint_count() < kLeastDenseRoutes) return {};
  boost::disjoint_sets_with_storage<> connected{resources};
  for (std::uint32_t footprint = 0; footprint < fabric.footprint_count(); ++footprint) {
    const std::span<const Load> loads = fabric.loads(FootprintId{footprint});
    for (const Load& load : loads) {
      connected.union_set(std::size_t{index_of(loads[0].resource)},
                          std::size_t{index_of(load.resource)});
    }
  }

  std::vector<PartTally> tallies(resources);
  const auto tally_of = [&](FootprintId footprint) -> PartTally* {
    const std::span<const Load> loads = fabric.loads(footprint);
    if (loads.empty()) return nullptr;
    return &tallies[connected.find_set(std::size_t{index_of(loads[0].resource)})];
  };
  for (std::size_t id = 0; id < resources; ++id) ++tallies[connected.find_set(id)].links;
  for (std::uint32_t footprint = 0; footprint < fabric.footprint_count(); ++footprint) {
    if (PartTally* const tally = tally_of(FootprintId{footprint})) {
      ++tally->routes;
      for (const Load& load : fabric.loads(FootprintId{footprint})) {
        ++tally->loads;
        tally->least_weight = std::min(tally->least_weight, load.weight);
        tally->most_weight = std::max(tally->most_weight, load.weight);
      }
    }
  }
  std::uint32_t parts = 0;
  for (PartTally& tally : tallies) {
    if (tally.is_dense()) tally.part = parts++;
  }
  if (parts == 0) return {};

  DenseParts dense;
  dense.places.resize(fabric.footprint_count());
  std::vector<std::vector<FootprintId>> routes(parts);
  for (std::uint32_t footprint = 0; footprint < fabric.footprint_count(); ++footprint) {
    const PartTally* const tally = tally_of(FootprintId{footprint});
    if (tally == nullptr || tally->part == kNone) continue;
    dense.places[footprint] = {.part = tally->part, .route = size32(routes[tally->part])};
    routes[tally->part].push_back(FootprintId{footprint});
  }
  std::vector<std::uint32_t> link_of(resources, kNone);
  dense.parts.reserve(parts);
  for (const std::vector<FootprintId>& list : routes) {
    const std::uint32_t links = number_links(fabric, list, link_of);
    dense.parts.emplace_back(fabric, list, link_of, links);
  }
  return dense;
}

}  // namespace astra::backends
