#include "topologies/routing/ring_search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "astra_core/hash.hpp"

namespace astra::topologies {
namespace {

using Tour = std::vector<std::uint32_t>;

// `improve` gives up after this many passes without a gain, or this many 2-opt moves priced.
constexpr std::uint32_t kMostIdlePasses = 256;
constexpr std::uint64_t kMostMoves = 4'000'000;

struct TourCosts {
  std::uint32_t count;
  std::span<const double> costs;

  [[nodiscard]] double operator()(std::uint32_t from, std::uint32_t to) const {
    return costs[(std::size_t{to} * count) + from];
  }
  [[nodiscard]] long double length(const Tour& tour) const {
    long double sum = (*this)(tour.back(), tour.front());
    for (std::uint32_t place = 1; place < count; ++place)
      sum += (*this)(tour[place - 1], tour[place]);
    return sum;
  }
};

Tour nearest_first(const TourCosts& costs, Tour tour) {
  for (auto next = tour.begin() + 1; next != tour.end(); ++next) {
    const auto rank = [&](std::uint32_t to) { return std::pair{costs(*(next - 1), to), to}; };
    std::iter_swap(next, std::ranges::min_element(next, tour.end(), {}, rank));
  }
  return tour;
}

/// The least cost from another place to each.
std::vector<double> least_costs(const TourCosts& costs) {
  std::vector<double> least(costs.count, std::numeric_limits<double>::infinity());
  for (std::uint32_t to = 0; to < costs.count; ++to) {
    for (std::uint32_t from = 0; from < costs.count; ++from) {
      if (from != to) least[to] = std::min(least[to], costs(from, to));
    }
  }
  return least;
}

/// 2-opt on each hop that is longer than it has to be, as if costs were the same both ways.
/// Moves that gain nothing are made too, drawn at random: they move the long hops about until
/// two of them meet and cancel.
Tour improve(const TourCosts& costs, Tour tour) {
  const std::uint32_t count = costs.count;
  const std::vector<double> least = least_costs(costs);
  const auto after = [&](std::uint32_t hop) { return tour[hop + 1 == count ? 0 : hop + 1]; };
  std::vector<double> hop_costs(count);
  for (std::uint32_t hop = 0; hop < count; ++hop) hop_costs[hop] = costs(tour[hop], after(hop));

  std::uint64_t priced = 0;
  for (std::uint32_t idle = 0; idle < kMostIdlePasses && priced < kMostMoves; ++idle) {
    for (std::uint32_t hop = 0; hop < count && priced < kMostMoves; ++hop) {
      if (hop_costs[hop] <= std::max(least[tour[hop]], least[after(hop)])) continue;
      priced += count;
      std::pair best{0.0, std::numeric_limits<std::uint64_t>::max()};
      std::uint32_t partner = hop;
      for (std::uint32_t other = 0; other < count; ++other) {
        if (other == hop || after(other) == tour[hop] || after(hop) == tour[other]) continue;
        const double change = costs(tour[other], tour[hop]) + costs(after(other), after(hop)) -
                              hop_costs[hop] - hop_costs[other];
        if (change > best.first || std::pair{change, mix(priced, other)} >= best) continue;
        best = {change, mix(priced, other)};
        partner = other;
      }
      if (partner == hop) continue;
      if (best.first < 0) idle = 0;
      const auto [first, last] = std::minmax(hop, partner);
      std::reverse(tour.begin() + first + 1, tour.begin() + last + 1);
      std::reverse(hop_costs.begin() + first + 1, hop_costs.begin() + last);
      for (const std::uint32_t cut : {first, last}) hop_costs[cut] = costs(tour[cut], after(cut));
    }
  }
  return tour;
}

}  // namespace

std::vector<std::uint32_t> search_ring(std::uint32_t count, std::span<const double> costs) {
  const TourCosts exact{count, costs};
  Tour best(count);
  std::iota(best.begin(), best.end(), 0U);
  const Tour greedy = nearest_first(exact, best);
  // Where links differ in speed few moves are free, so one try counts links alone at first.
  std::vector<double> links(costs.size());
  std::ranges::transform(costs, links.begin(), [](double cost) { return std::floor(cost); });
  for (Tour tour :
       {greedy, improve(exact, greedy), improve(exact, improve({count, links}, greedy))}) {
    if (exact.length(tour) < exact.length(best)) best = tour;
    std::reverse(tour.begin() + 1, tour.end());
    if (exact.length(tour) < exact.length(best)) best = tour;
  }
  return best;
}

}  // namespace astra::topologies
