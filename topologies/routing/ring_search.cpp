#include "topologies/routing/ring_search.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "astra_core/hash.hpp"

namespace astra {
namespace {

using Tour = std::vector<std::uint32_t>;

/// Exchanges that `improve` may price. They bound its time on large rings.
constexpr std::int64_t kMostExchanges = 20'000'000;
constexpr std::uint32_t kPassesPerPlace = 8;

struct TourCosts {
  std::uint32_t count;
  std::span<const double> costs;

  [[nodiscard]] double one_way(std::uint32_t from, std::uint32_t to) const {
    return costs[(std::size_t{from} * count) + to];
  }
  [[nodiscard]] double both_ways(std::uint32_t first, std::uint32_t second) const {
    return one_way(first, second) + one_way(second, first);
  }
  [[nodiscard]] long double length(const Tour& tour) const {
    long double sum = one_way(tour.back(), tour.front());
    for (std::uint32_t place = 1; place < count; ++place)
      sum += one_way(tour[place - 1], tour[place]);
    return sum;
  }
};

Tour nearest_first(const TourCosts& costs, Tour tour) {
  for (auto next = tour.begin() + 1; next != tour.end(); ++next) {
    std::iter_swap(next, std::ranges::min_element(next, tour.end(), {}, [&](std::uint32_t to) {
                     return std::pair{costs.one_way(*(next - 1), to), to};
                   }));
  }
  return tour;
}

/// 2-opt on each hop that is longer than it has to be. Exchanges that gain nothing are made too,
/// drawn at random: they move the long hops about until two of them meet and cancel.
Tour improve(const TourCosts& costs, Tour tour) {
  const std::uint32_t count = costs.count;
  std::vector<double> least(count, std::numeric_limits<double>::infinity());
  for (std::uint32_t from = 0; from < count; ++from) {
    for (std::uint32_t to = 0; to < count; ++to) {
      if (from != to) least[from] = std::min(least[from], costs.both_ways(from, to));
    }
  }
  const auto after = [&](std::uint32_t place) { return tour[place + 1 == count ? 0 : place + 1]; };
  std::int64_t priced = 0;
  for (std::uint32_t pass = 0; pass < kPassesPerPlace * count; ++pass) {
    const std::int64_t priced_before = priced;
    for (std::uint32_t hop = 0; hop < count && priced < kMostExchanges; ++hop) {
      const double cost = costs.both_ways(tour[hop], after(hop));
      if (cost <= std::max(least[tour[hop]], least[after(hop)])) continue;
      std::pair best{0.0, std::numeric_limits<std::uint64_t>::max()};
      std::uint32_t partner = hop;
      for (std::uint32_t other = 0; other < count; ++other) {
        if (other == hop || after(other) == tour[hop] || after(hop) == tour[other]) continue;
        const double change = costs.both_ways(tour[hop], tour[other]) +
                              costs.both_ways(after(hop), after(other)) - cost -
                              costs.both_ways(tour[other], after(other));
        const std::pair offer{change, mix(static_cast<std::uint64_t>(priced), other)};
        if (offer < best) {
          best = offer;
          partner = other;
        }
      }
      priced += count;
      std::reverse(tour.begin() + std::min(hop, partner) + 1,
                   tour.begin() + std::max(hop, partner) + 1);
    }
    if (priced == priced_before) break;
  }
  return tour;
}

}  // namespace

std::vector<std::uint32_t> search_ring(std::uint32_t count, std::span<const double> costs) {
  const TourCosts table{count, costs};
  Tour best(count);
  std::iota(best.begin(), best.end(), 0U);
  const Tour greedy = nearest_first(table, best);
  const Tour improved = improve(table, greedy);
  // Exchanges are blind to direction, which matters where links run one way.
  Tour reversed = improved;
  std::reverse(reversed.begin() + 1, reversed.end());
  for (const Tour& tour : {greedy, improved, reversed}) {
    if (table.length(tour) < table.length(best)) best = tour;
  }
  return best;
}

}  // namespace astra
