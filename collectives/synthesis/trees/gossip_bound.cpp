#include "collectives/synthesis/trees/gossip_bound.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

// It takes 2 (p - 1) messages between p parties for each to learn the terms of all, however the
// vertices are put into parties that each have a member. So a toll on every pair in different
// parties, paid out of that pair's cost, yields 2 (p - 1) times itself. Tolls rise until a pair has
// nothing left, and its two parties then become one, as in Kruskal's method.
//
// A switch that is in no party yet is lent in equal turns to the k parties nearest to it. Its pairs
// with those pay only (k - 1) / k of the toll, so that a star of k counts k edges and not k - 1.

namespace astra::collectives::synthesis {
namespace {

class GossipParties {
 public:
  GossipParties(const PairTable& costs, std::uint32_t members)
      : left_{costs}, members_{members}, heads_(costs.vertices) {
    std::iota(heads_.begin(), heads_.end(), 0U);
    for_each_pair([&](std::uint32_t low, std::uint32_t high) {
      const double cost = left_.at(low, high) = std::min(costs.at(low, high), costs.at(high, low));
      if (cost != kNoWay) rounding_ = std::max(rounding_, 1e-12 * cost);
    });
  }

  [[nodiscard]] double count() const {
    return static_cast<double>(std::ranges::lower_bound(heads_, members_) - heads_.begin());
  }

  /// Raises the toll until a pair has nothing left, or another party is nearest to a switch.
  double raise_toll() {
    std::vector<Nearest> nearest(left_.vertices);
    for_each_loan([&](std::uint32_t hub, double left) {
      nearest[hub].left = std::min(nearest[hub].left, left);
    });
    for_each_loan([&](std::uint32_t hub, double left) {
      nearest[hub].parties += is_among(nearest[hub], left) ? 1 : 0;
    });
    const auto part_paid = [&](std::uint32_t low, std::uint32_t high) {
      const bool is_lent = low < members_ && is_among(nearest[high], left_.at(low, high));
      return is_lent ? 1 - (1 / nearest[high].parties) : 1;
    };
    double toll = kNoWay;
    for_each_pair([&](std::uint32_t low, std::uint32_t high) {
      const double part = part_paid(low, high);
      if (part > 0) toll = std::min(toll, left_.at(low, high) / part);
    });
    for_each_loan([&](std::uint32_t hub, double left) {
      if (left == kNoWay || is_among(nearest[hub], left)) return;
      toll = std::min(toll, (left - nearest[hub].left) * nearest[hub].parties);
    });
    for_each_pair([&](std::uint32_t low, std::uint32_t high) {
      left_.at(low, high) -= toll * part_paid(low, high);
    });
    return toll;
  }

  void join_spent_pairs() {
    for (std::size_t keeper = 0; keeper < heads_.size(); ++keeper) {
      for (std::size_t other = keeper + 1; other < heads_.size(); ++other) {
        if (left_.at(heads_[keeper], heads_[other]) > rounding_) continue;
        const std::uint32_t gone = heads_[other];
        std::erase(heads_, gone);
        for (const std::uint32_t head : heads_) {
          double& left = between(heads_[keeper], head);
          left = std::min(left, between(gone, head));
        }
        other = keeper;
      }
    }
  }

 private:
  struct Nearest {
    double left = kNoWay;
    double parties = 0;
  };

  [[nodiscard]] bool is_among(const Nearest& nearest, double left) const {
    return nearest.left != kNoWay && left <= nearest.left + rounding_;
  }
  [[nodiscard]] double& between(std::uint32_t one, std::uint32_t other) {
    return left_.at(std::min(one, other), std::max(one, other));
  }
  void for_each_pair(const auto& visit) {
    for (std::size_t low = 0; low < heads_.size(); ++low) {
      for (std::size_t high = low + 1; high < heads_.size(); ++high)
        visit(heads_[low], heads_[high]);
    }
  }
  /// Calls `visit(switch, left)` for each pair of a party and a switch that is in none.
  void for_each_loan(const auto& visit) {
    const auto first_hub = std::ranges::lower_bound(heads_, members_);
    for (auto hub = first_hub; hub != heads_.end(); ++hub) {
      for (auto party = heads_.begin(); party != first_hub; ++party) {
        visit(*hub, left_.at(*party, *hub));
      }
    }
  }

  PairTable left_;  ///< What is left of each pair's cost, with the lower head first.
  std::uint32_t members_;
  std::vector<std::uint32_t> heads_;  ///< The lowest vertex of each party or set of switches.
  double rounding_ = 0;
};

}  // namespace

double least_for_all_reduce(const PairTable& costs, std::uint32_t members) {
  GossipParties parties{costs, members};
  double yield = 0;
  for (parties.join_spent_pairs(); parties.count() > 1; parties.join_spent_pairs()) {
    const double messages = 2 * (parties.count() - 1);
    yield += messages * parties.raise_toll();
  }
  return yield;
}

}  // namespace astra::collectives::synthesis
