#include "search/overlay/designs/design.hpp"

namespace astra::search::overlay {
namespace {

/// A perfect matching that takes the cheapest pair first.
std::vector<Arc> greedy_matching(const Matrix& weights, const std::vector<Silo>& silos) {
  std::vector<Arc> offers = all_pairs(size32(silos));
  for (Arc& offer : offers) offer = {silos[offer.src], silos[offer.dst]};
  std::ranges::stable_sort(offers, {}, [&](Arc pair) { return weights[pair.src][pair.dst]; });
  std::vector<bool> matched(weights.side());
  std::vector<Arc> pairs;
  for (const Arc offer : offers) {
    if (matched[offer.src] || matched[offer.dst]) continue;
    matched[offer.src] = matched[offer.dst] = true;
    pairs.push_back(offer);
  }
  return pairs;
}

/// Improves a perfect matching by exchanging partners round cycles of pairs.
///
/// Boost 1.74's `maximum_weighted_matching` would be exact, but it hangs or crashes on about one
/// in a hundred sets of 60 points in the plane.
class PartnerExchange {
 public:
  PartnerExchange(const Matrix& weights, const std::vector<Silo>& silos)
      : weights_{weights}, silos_{silos}, partner_(weights.side()), in_chain_(weights.side()) {
    for (const Arc pair : greedy_matching(weights, silos)) pair_up(pair.src, pair.dst);
  }

  std::vector<Arc> least_matching() {
    for (bool improved = true; improved;) {
      improved = false;
      for (const Silo silo : silos_) {
        tries_left_ = kTries;
        improved |= extend(silo, silo, 0, kLongestChain);
      }
    }
    std::vector<Arc> pairs;
    for (const Silo silo : silos_) {
      if (silo < partner_[silo]) pairs.push_back({silo, partner_[silo]});
    }
    return pairs;
  }

 private:
  static constexpr int kLongestChain = 12;
  static constexpr int kTries = 2000;

  void pair_up(Silo first, Silo second) {
    partner_[first] = second;
    partner_[second] = first;
  }

  /// Takes `taken` from its partner, who then closes the chain with `first` or takes another's.
  /// Every cycle that gains has a start from which it gains at each step, so no other is followed.
  bool extend(Silo first, Silo taken, double gain, int pairs_left) {
    const Silo left = partner_[taken];
    gain += weights_[taken][left];
    if (taken != first && gain > weights_[left][first] * (1 + 1e-9)) {
      pair_up(left, first);
      return true;
    }
    if (pairs_left == 0 || --tries_left_ < 0) return false;
    in_chain_[taken] = in_chain_[left] = true;
    const auto next = std::ranges::find_if(silos_, [&](Silo other) {
      return !in_chain_[other] && weights_[left][other] < gain &&
             extend(first, other, gain - weights_[left][other], pairs_left - 1);
    });
    in_chain_[taken] = in_chain_[left] = false;
    if (next != silos_.end()) pair_up(left, *next);
    return next != silos_.end();
  }

  const Matrix& weights_;
  const std::vector<Silo>& silos_;
  std::vector<Silo> partner_;
  std::vector<bool> in_chain_;
  int tries_left_ = 0;
};

}  // namespace

std::vector<Silo> christofides_tour(const Matrix& weights) {
  std::vector<std::vector<Silo>> neighbours(weights.side());
  const auto add = [&](const std::vector<Arc>& pairs) {
    for (const auto [first, second] : pairs) {
      neighbours[first].push_back(second);
      neighbours[second].push_back(first);
    }
  };
  add(spanning_tree(weights));
  std::vector<Silo> odd;
  for (Silo silo = 0; silo < weights.side(); ++silo) {
    if (neighbours[silo].size() % 2 == 1) odd.push_back(silo);
  }
  add(PartnerExchange{weights, odd}.least_matching());

  // Hierholzer's walk over every edge, with each silo listed once.
  std::vector<Silo> tour;
  std::vector<bool> listed(weights.side());
  for (std::vector<Silo> walk{0}; !walk.empty();) {
    const Silo silo = walk.back();
    if (neighbours[silo].empty()) {
      if (!listed[silo]) tour.push_back(silo);
      listed[silo] = true;
      walk.pop_back();
    } else {
      const Silo next = walk.emplace_back(neighbours[silo].back());
      neighbours[silo].pop_back();
      neighbours[next].erase(std::ranges::find(neighbours[next], silo));
    }
  }
  return tour;
}

}  // namespace astra::search::overlay
