#include "search/overlay/best/tour.hpp"

namespace astra::search::overlay {
namespace {

/// Local search on one tour. Every change is made of 2-opt moves, which do not depend on the
/// direction in which the tour is stored.
class TourSearch {
 public:
  TourSearch(const Neighbourhood& near, std::vector<Silo> tour)
      : near_{&near}, order_{std::move(tour)}, place_(order_.size()), active_{order_} {
    for (Silo at = 0; at < size(); ++at) place_[order_[at]] = at;
  }

  [[nodiscard]] const std::vector<Silo>& order() const { return order_; }
  /// The change in the tour's weight since the start.
  [[nodiscard]] double change() const { return change_; }

  /// Applies improving moves, until none is left at any silo whose neighbours have changed.
  void descend() {
    while (!active_.empty()) {
      const Silo silo = active_.back();
      active_.pop_back();
      if (!improve(silo, true)) improve(silo, false);
    }
  }

  /// Swaps two segments that follow each other, which is the "double bridge" move.
  void kick(Random& random) {
    const Silo longest = std::min((size() - 2) / 2, kLongestKick);
    const Silo before = random.below(size());
    const Silo middle = before + 1 + random.below(longest);
    const Silo end = middle + 1 + random.below(longest);
    const auto at = [&](Silo place) { return order_[place % size()]; };
    move_segment({at(before), at(before + 1)}, {at(middle), at(middle + 1)}, {at(end), at(end + 1)},
                 false);
  }

 private:
  static constexpr Silo kNeighboursTried = 10;
  static constexpr Silo kLongestKick = 30;
  static constexpr int kLongestSegment = 3;

  [[nodiscard]] Silo size() const { return size32(order_); }
  [[nodiscard]] double weight(Silo first, Silo second) const {
    return near_->weights[first][second];
  }
  [[nodiscard]] Silo step(Silo silo, bool forward) const {
    const Silo place = place_[silo];
    if (forward) return order_[place + 1 == size() ? 0 : place + 1];
    return order_[(place == 0 ? size() : place) - 1];
  }

  /// The 2-opt move. It replaces two arcs of the same direction by an edge between their sources
  /// and an edge between their destinations.
  void two_opt(Arc first, Arc second) {
    if (step(first.src, true) != first.dst) {
      first = {first.dst, first.src};
      second = {second.dst, second.src};
    }
    change_ += weight(first.src, second.src) + weight(first.dst, second.dst) -
               weight(first.src, first.dst) - weight(second.src, second.dst);
    active_.insert(active_.end(), {first.src, first.dst, second.src, second.dst});
    Silo from = place_[first.dst];
    Silo length = (place_[second.dst] + size() - from) % size();
    if (2 * length > size()) {
      from = place_[second.dst];
      length = size() - length;
    }
    for (Silo at = 0; at < length / 2; ++at) {
      Silo& one = order_[(from + at) % size()];
      Silo& other = order_[(from + length - 1 - at) % size()];
      std::swap(place_[one], place_[other]);
      std::swap(one, other);
    }
  }

  /// The Or-opt move: puts the silos between `entry` and `exit` into `gap`. All three arcs have the
  /// same direction.
  void move_segment(Arc entry, Arc exit, Arc gap, bool reversed) {
    two_opt(entry, gap);
    two_opt({entry.src, gap.src}, {exit.dst, exit.src});
    if (!reversed) two_opt({gap.src, exit.src}, {entry.dst, gap.dst});
  }

  /// Tries to give the silo a nearer neighbour in place of the one before it.
  bool improve(Silo silo, bool forward) {
    const Silo before = step(silo, !forward);
    const double freed = weight(before, silo) * (1 - 1e-9);
    for (const Silo other :
         std::span{near_->nearest[silo], std::min(size() - 1, kNeighboursTried)}) {
      const double gain = freed - weight(silo, other);
      if (gain <= 0) break;
      const Silo its_before = step(other, !forward);
      if (gain + weight(its_before, other) > weight(before, its_before) && its_before != silo) {
        two_opt({before, silo}, {its_before, other});
        return true;
      }
      const Silo its_next = step(other, forward);
      Silo last = silo;
      for (int length = 1; length <= kLongestSegment && last != other; ++length) {
        const Arc exit{last, step(last, forward)};
        const double closed = gain + weight(last, exit.dst) - weight(before, exit.dst);
        if (its_next != before && closed + weight(other, its_next) > weight(last, its_next)) {
          move_segment({before, silo}, exit, {other, its_next}, false);
          return true;
        }
        if (its_before != last && closed + weight(its_before, other) > weight(its_before, last)) {
          move_segment({before, silo}, exit, {its_before, other}, true);
          return true;
        }
        last = exit.dst;
      }
    }
    return false;
  }

  const Neighbourhood* near_;
  std::vector<Silo> order_;
  std::vector<Silo> place_;   ///< By silo: its index in `order_`.
  std::vector<Silo> active_;  ///< Silos beside which a move may gain.
  double change_ = 0;
};

}  // namespace

std::vector<Silo> improve_tour(const Neighbourhood& near, std::vector<Silo> tour,
                               std::uint32_t kicks, Random& random) {
  if (tour.size() < 4) return tour;  // Up to three silos have only one tour.
  TourSearch best{near, std::move(tour)};
  best.descend();
  TourSearch trial = best;
  for (std::uint32_t kick = 0; kick < kicks; ++kick) {
    trial.kick(random);
    trial.descend();
    if (trial.change() <= best.change()) {
      best = trial;
    } else {
      trial = best;
    }
  }
  return best.order();
}

}  // namespace astra::search::overlay
