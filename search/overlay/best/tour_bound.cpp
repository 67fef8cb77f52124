#include "search/overlay/best/tour_bound.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "search/overlay/network.hpp"

namespace astra::search::overlay {
namespace {

/// Prim's algorithm over the silos from `first` on, with the penalties of its ends added to each
/// edge. It runs hundreds of times on a full matrix, where a heap and edge lists only cost time.
void for_each_tree_pair(const Matrix& weights, const std::vector<double>& penalties, Silo first,
                        const auto& visit) {
  struct Offer {
    Arc pair;
    double weight = std::numeric_limits<double>::infinity();
  };
  std::vector<Offer> offers;
  offers.reserve(weights.side());
  for (Silo silo = first + 1; silo < weights.side(); ++silo) offers.push_back({{first, silo}});
  for (Silo joined = first; !offers.empty(); offers.pop_back()) {
    const double* row = weights[joined];
    Offer* cheapest = offers.data();
    double least = std::numeric_limits<double>::infinity();
    for (Offer& offer : offers) {
      const double weight = row[offer.pair.dst] + penalties[joined] + penalties[offer.pair.dst];
      if (weight < offer.weight) offer = {{joined, offer.pair.dst}, weight};
      if (offer.weight < least) {
        least = offer.weight;
        cheapest = &offer;
      }
    }
    visit(cheapest->pair);
    joined = cheapest->pair.dst;
    *cheapest = offers.back();
  }
}

double nearest_neighbour_tour(const Matrix& weights) {
  std::vector<Silo> left(weights.side() - 1);
  std::iota(left.begin(), left.end(), 1);
  double sum = 0;
  Silo last = 0;
  for (; !left.empty(); left.pop_back()) {
    const auto next =
        std::ranges::min_element(left, {}, [&](Silo silo) { return weights[last][silo]; });
    sum += weights[last][*next];
    last = *next;
    *next = left.back();
  }
  return sum + weights[last][0];
}

}  // namespace

// A tour is a 1-tree: a tree over all silos but one, and two edges to that one. Penalties on silos
// change every tour's weight alike, so subgradient steps raise them where the lightest 1-tree
// branches.
double tour_bound(const Matrix& weights) {
  const Silo silos = weights.side();
  const auto steps = static_cast<int>(std::clamp(3e7 / silos / silos, 10.0, 600.0));
  const int patience = std::max(steps / 30, 2);
  const double reachable = nearest_neighbour_tour(weights);
  std::vector<double> penalties(silos);
  std::vector<Silo> others(silos - 1);
  std::iota(others.begin(), others.end(), 1);
  double best = 0;
  double stride = 1;
  for (int step = 0, stalled = 0; step < steps; ++step) {
    std::vector<int> excess(silos, -2);
    double bound = 0;
    const auto add = [&](Arc pair) {
      bound += weights[pair.src][pair.dst];
      ++excess[pair.src];
      ++excess[pair.dst];
    };
    for_each_tree_pair(weights, penalties, 1, add);
    std::ranges::partial_sort(others, others.begin() + 2, {},
                              [&](Silo silo) { return weights[0][silo] + penalties[silo]; });
    add({0, others[0]});
    add({0, others[1]});
    bound = std::inner_product(penalties.begin(), penalties.end(), excess.begin(), bound);

    if (bound > best) {
      best = bound;
      stalled = 0;
    } else if (++stalled % patience == 0) {
      stride /= 2;
    }
    const int squares = std::inner_product(excess.begin(), excess.end(), excess.begin(), 0);
    if (squares == 0) break;  // The tree is a tour.
    const double rise = stride * (reachable - bound) / squares;
    for (Silo silo = 0; silo < silos; ++silo) penalties[silo] += rise * excess[silo];
  }
  return best;
}

double widest_cut(const Matrix& weights) {
  double widest = 0;
  for_each_tree_pair(weights, std::vector<double>(weights.side()), 0,
                     [&](Arc pair) { widest = std::max(widest, weights[pair.src][pair.dst]); });
  return widest;
}

}  // namespace astra::search::overlay
