#include "search/cluster/price_margins.hpp"

#include <algorithm>
#include <cmath>

namespace astra::search::design {
namespace {

constexpr int kPriceSteps = 64;
constexpr int kPriceHalvings = 40;
/// A score that is less by rounding alone is a tie, which changes no winner.
constexpr double kClearlyLess = 1 - 1e-12;

/// Scans one part's price in one direction, for the first change of the winner.
class PriceScan {
 public:
  PriceScan(const Candidates& candidates, const Goal& goal, const Candidate& winner,
            std::size_t part, bool rises)
      : goal_{goal}, winner_{winner}, part_{part}, rises_{rises} {
    const bool by_cost = goal.measure.objective == Objective::perf_per_cost;
    for (const Candidate& candidate : candidates) {
      if (!candidate.refusal.empty() || candidate.bill.watts > goal.power) continue;
      if (candidate.point == winner.point) {
        fallbacks_.push_back(&candidate);
      } else if (!candidate.is_variant &&
                 (by_cost || winner.free ||
                  candidate.compute_score(goal.measure) <= winner.score(goal.measure))) {
        rivals_.push_back(&candidate);
      }
    }
  }

  /// The nearest change. With `by_bounds`, a design that has not been ruled out counts as a winner.
  [[nodiscard]] std::optional<PriceChange> first_change(bool by_bounds) const {
    double holds = 0;
    double changes = 0;
    do {
      holds = changes;
      if (holds == 1) return std::nullopt;
      changes += 1.0 / kPriceSteps;
    } while (!change_at(factor_at(changes), by_bounds));
    for (int halving = 0; halving < kPriceHalvings; ++halving) {
      const double middle = (holds + changes) / 2;
      (change_at(factor_at(middle), by_bounds) ? changes : holds) = middle;
    }
    return change_at(factor_at(changes), by_bounds);
  }

  [[nodiscard]] double last_factor() const { return factor_at(1); }

  /// The score, at the given prices, above which a rival cannot win before the price reaches
  /// `factor`.
  [[nodiscard]] double cutoff_for(const Candidate& rival, double factor) const {
    const double best = winner_.score(goal_.measure);
    return std::max(best,
                    best * price_effect(winner_.bill, factor) / price_effect(rival.bill, factor));
  }

 private:
  /// The price's factor after this share of the scan.
  [[nodiscard]] double factor_at(double share) const {
    return rises_ ? std::pow(kHighestPriceFactor, share) : 1 - share;
  }

  /// The factor by which the new price changes the score of a design that stays as it is.
  [[nodiscard]] double price_effect(const Bill& bill, double factor) const {
    if (goal_.measure.objective != Objective::perf_per_cost) return 1;
    return std::max(bill.dollars_if(part_, factor) / bill.dollars, 1e-12);
  }

  /// The largest multiple of its free bandwidths that the budget buys a design. It is not above 0
  /// if the design is over the budget even without them.
  [[nodiscard]] double room_of(const Candidate& candidate, double factor) const {
    const FreeDimensions& free = *candidate.free;
    double spent = 0;
    for (std::size_t at = 0; at < free.dimensions.size(); ++at) {
      spent +=
          free.marginals[at].dollars_if(part_, factor) * candidate.bandwidths[free.dimensions[at]];
    }
    return (goal_.budget - free.base.dollars_if(part_, factor)) / std::max(spent, 1e-9);
  }

  /// An upper bound on the winner's score at the new price. It assumes that half the bandwidth at
  /// most doubles a time. `least_score` bounds a rival from below in the same way.
  [[nodiscard]] double most_score(double factor) const {
    double most = kUnlimited;
    for (const Candidate* own : fallbacks_) {
      const double score = own->score(goal_.measure) * price_effect(own->bill, factor);
      if (own->bill.dollars_if(part_, factor) <= goal_.budget) {
        most = std::min(most, score);
      } else if (own->free && room_of(*own, factor) > 0) {
        most = std::min(most, score / room_of(*own, factor));
      }
    }
    return most;
  }

  [[nodiscard]] double least_score(const Candidate& rival, double factor) const {
    // A rival that a search cut short has not ruled out belongs to the optimality gap, and not to a
    // margin. So its simulated score counts here, and not its bound.
    const Measure& measure = goal_.measure;
    const bool is_open =
        rival.is_eligible(goal_) && rival.least_score(measure) < winner_.score(measure);
    const double score = (is_open ? rival.score(measure) : rival.least_score(measure)) *
                         price_effect(rival.bill, factor);
    if (!rival.free)
      return rival.bill.dollars_if(part_, factor) <= goal_.budget ? score : kUnlimited;
    const double room = room_of(rival, factor);
    if (room <= 0) return kUnlimited;
    if (goal_.budget == kUnlimited) return score;
    const double floor = rival.compute_score(goal_.measure) * price_effect(rival.bill, factor);
    const double before = room_of(rival, 1);
    return before > 0 ? std::max(floor, score / std::max(room / before, 1.0)) : floor;
  }

  [[nodiscard]] std::optional<PriceChange> change_at(double factor, bool by_bounds) const {
    double best = most_score(factor) * kClearlyLess;
    if (best == kUnlimited) return PriceChange{.factor = factor, .is_certain = true};
    std::optional<PriceChange> change;
    for (const Candidate* rival : rivals_) {
      if (!(least_score(*rival, factor) < best)) continue;
      const double known = rival->score(goal_.measure) * price_effect(rival->bill, factor);
      const bool is_certain = !rival->free && !winner_.free && known < best;
      if (!is_certain && (!by_bounds || (change && change->is_certain))) continue;
      if (is_certain) best = known;
      if (is_certain || !change)
        change = {.factor = factor, .challenger = rival, .is_certain = is_certain};
    }
    return change;
  }

  const Goal& goal_;
  const Candidate& winner_;
  std::size_t part_;
  bool rises_;
  std::vector<const Candidate*> fallbacks_;  ///< The winner, and its variants.
  std::vector<const Candidate*> rivals_;
};

std::vector<std::size_t> parts_that_matter(const Candidates& candidates, const Goal& goal) {
  std::vector<std::size_t> parts;
  if (goal.budget == kUnlimited && goal.measure.objective != Objective::perf_per_cost) return parts;
  for (std::size_t part = kPricedParts; part-- > 0;) {
    if (std::ranges::any_of(candidates, [&](const Candidate& candidate) {
          return candidate.bill.by_part[part] > 0 ||
                 (candidate.free && candidate.free->marginals.front().by_part[part] > 0);
        })) {
      parts.push_back(part);
    }
  }
  return parts;
}

}  // namespace

void seek_margins(BranchAndBound& searcher, const Candidate& winner, double work_limit) {
  // A free bandwidth would move with the price, so no one simulation could settle a margin.
  if (!searcher.goal().free.empty()) return;
  const double end = searcher.work() + work_limit;
  for (bool has_learnt = true; has_learnt && searcher.work() < end;) {
    const std::size_t before = searcher.examinations();
    for (const std::size_t part : parts_that_matter(searcher.candidates(), searcher.goal())) {
      for (const bool rises : {false, true}) {
        const PriceScan scan{searcher.candidates(), searcher.goal(), winner, part, rises};
        const std::optional<PriceChange> possible = scan.first_change(true);
        if (!possible || possible->is_certain) continue;
        const std::optional<PriceChange> known = scan.first_change(false);
        const Candidate* rival = possible->challenger;
        searcher.run(
            {.measure = searcher.goal().measure,
             .admits = [rival](const Candidate& candidate) { return &candidate == rival; },
             .work_limit = end - searcher.work(),
             .cutoff = scan.cutoff_for(*rival, known ? known->factor : scan.last_factor())});
      }
    }
    has_learnt = searcher.examinations() > before;
  }
}

std::vector<PriceMargin> known_margins(const Candidates& candidates, const Goal& goal,
                                       const Candidate& winner) {
  std::vector<PriceMargin> margins;
  for (const std::size_t part : parts_that_matter(candidates, goal)) {
    margins.push_back({.part = part,
                       .fall = PriceScan{candidates, goal, winner, part, false}.first_change(true),
                       .rise = PriceScan{candidates, goal, winner, part, true}.first_change(true)});
  }
  return margins;
}

}  // namespace astra::search::design
