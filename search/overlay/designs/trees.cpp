#include "search/overlay/designs/design.hpp"

namespace astra::search::overlay {
namespace {

/// The part of a tree edge's delay that is no transfer: compute and latency.
double tree_overhead(const DelayModel& model, Arc pair) {
  return ((model.compute(pair.src) + model.compute(pair.dst)) / 2) + model.latency(pair);
}

struct CappedTree {
  std::vector<Arc> pairs;
  bool reached_cap = false;  ///< If the cap was not reached, no higher cap gives another tree.
};

/// Prim's algorithm from silo 0, which never extends a silo that has `cap` neighbours.
CappedTree capped_tree(const Matrix& weights, std::uint32_t cap) {
  const Silo silos = weights.side();
  CappedTree tree;
  std::vector<Silo> open{0};  // In the tree, and below the cap.
  std::vector<std::uint32_t> degree(silos);
  std::vector<Arc> offers;  // For each silo outside the tree, its cheapest way in.
  offers.reserve(silos);
  for (Silo silo = 1; silo < silos; ++silo) offers.push_back({0, silo});
  const auto weight = [&](Arc arc) { return weights[arc.dst][arc.src]; };
  while (!offers.empty()) {
    const auto cheapest = std::ranges::min_element(offers, {}, weight);
    const Arc taken = tree.pairs.emplace_back(*cheapest);
    offers.erase(cheapest);
    open.push_back(taken.dst);
    ++degree[taken.dst];
    const bool full = ++degree[taken.src] == cap;
    if (full) std::erase(open, taken.src);
    tree.reached_cap |= full;
    for (Arc& offer : offers) {
      if (full && offer.src == taken.src) {
        offer.src = std::ranges::min(open, {}, [&](Silo src) { return weight({src, offer.dst}); });
      } else if (weight({taken.dst, offer.dst}) < weight(offer)) {
        offer.src = taken.dst;
      }
    }
  }
  return tree;
}

/// Lists silos at even depths on the way down and the others on the way up, which puts neighbours
/// in the list at most three edges apart (Sekanina).
void list_within_three(const Overlay& tree, Arc entered, bool even, std::vector<Silo>& order) {
  const Silo silo = entered.dst;
  if (even) order.push_back(silo);
  for (const Arc arc : std::ranges::equal_range(tree, silo, {}, &Arc::src)) {
    if (arc.dst != entered.src) list_within_three(tree, arc, !even, order);
  }
  if (!even) order.push_back(silo);
}

Overlay path_along_tree(const Matrix& weights) {
  std::vector<Silo> order;
  list_within_three(both_ways(spanning_tree(weights)), {kNone, 0}, true, order);
  std::vector<Arc> pairs(order.size() - 1);
  for (std::size_t at = 0; at < pairs.size(); ++at) pairs[at] = {order[at], order[at + 1]};
  return both_ways(pairs);
}

}  // namespace

Overlay design_mst(const DelayModel& model) {
  return both_ways(spanning_tree(symmetric_matrix(model.size(), [&](Silo first, Silo second) {
    return tree_overhead(model, {first, second}) + model.core({first, second});
  })));
}

Overlay design_mbst(const DelayModel& model) {
  const Matrix weights = symmetric_matrix(model.size(), [&](Silo first, Silo second) {
    return tree_overhead(model, {first, second}) + (2 * model.transfer({first, second}));
  });
  Overlay best = path_along_tree(weights);
  double least = critical_cycle(model, best).mean;
  for (std::uint32_t cap = 2; cap < model.size(); ++cap) {
    const CappedTree tree = capped_tree(weights, cap);
    Overlay arcs = both_ways(tree.pairs);
    if (const double time = critical_cycle(model, arcs).mean; time < least) {
      least = time;
      best = std::move(arcs);
    }
    if (!tree.reached_cap) break;
  }
  return best;
}

}  // namespace astra::search::overlay
