#include "search/cluster/price_margins.hpp"

#include <algorithm>
#include <cmath>

namespace astra::search::design {
namespace {

constexpr int kPriceSteps = 64;
constexpr int kPriceHalvings = 40;
/// A score that is less by rounding alone is a tie, which changes no winner.
constexpr double kClearlyLess = 1 - 1e-12;

/// One price, moving one way.
class PriceWalk {
 public:
  PriceWalk(const Candidates& field, const Goal& goal, const Candidate& winner, std::size_t part,
            bool rises)
      : goal_{goal}, winner_{winner}, part_{part}, rises_{rises} {
    const bool by_cost = goal.measure.objective == Objective::perf_per_cost;
    for (const Candidate& candidate : field) {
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

  /// With `by_bounds`, a design that has not been ruled out counts as one that wins.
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

  /// The score, at today's prices, that a design must pass not to win before the price is there.
  [[nodiscard]] double cutoff_for(const Candidate& rival, double factor) const {
    const double best = winner_.score(goal_.measure);
    return std::max(best,
                    best * price_effect(winner_.bill, factor) / price_effect(rival.bill, factor));
  }

 private:
  /// `share` is of the whole way.
  [[nodiscard]] double factor_at(double share) const {
    return rises_ ? std::pow(kHighestPriceFactor, share) : 1 - share;
  }

  /// What multiplies the score of a design that stays as it is.
  [[nodiscard]] double price_effect(const Bill& bill, double factor) const {
    if (goal_.measure.objective != Objective::perf_per_cost) return 1;
    return std::max(bill.dollars_if(part_, factor) / bill.dollars, 1e-12);
  }

  /// How many times its free bandwidths the budget pays for, at most. It is not above 0 if the
  /// design is over the budget even without them.
  [[nodiscard]] double room_of(const Candidate& candidate, double factor) const {
    const FreeDimensions& free = *candidate.free;
    double spent = 0;
    for (std::size_t at = 0; at < free.dimensions.size(); ++at) {
      spent +=
          free.slopes[at].dollars_if(part_, factor) * candidate.bandwidths[free.dimensions[at]];
    }
    return (goal_.budget - free.floor.dollars_if(part_, factor)) / std::max(spent, 1e-9);
  }

  /// A design with half the bandwidth takes at most twice the time, and one with twice the
  /// bandwidth at least half. That gives the most for the winner, and the least for a rival.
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
    // What a search that was cut short leaves open is in its gap, and is no matter of prices.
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
    if (best == kUnlimited) return PriceChange{factor, nullptr, true};
    std::optional<PriceChange> change;
    for (const Candidate* rival : rivals_) {
      if (!(least_score(*rival, factor) < best)) continue;
      const double known = rival->score(goal_.measure) * price_effect(rival->bill, factor);
      const bool is_certain = !rival->free && !winner_.free && known < best;
      if (!is_certain && (!by_bounds || (change && change->is_certain))) continue;
      if (is_certain) best = known;
      if (is_certain || !change) change = {factor, rival, is_certain};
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

std::vector<std::size_t> parts_that_matter(const Candidates& field, const Goal& goal) {
  std::vector<std::size_t> parts;
  if (goal.budget == kUnlimited && goal.measure.objective != Objective::perf_per_cost) return parts;
  for (std::size_t part = kPricedParts; part-- > 0;) {
    if (std::ranges::any_of(field, [&](const Candidate& candidate) {
          return candidate.bill.by_part[part] > 0 ||
                 (candidate.free && candidate.free->slopes.front().by_part[part] > 0);
        })) {
      parts.push_back(part);
    }
  }
  return parts;
}

}  // namespace

void seek_margins(Race& race, const Candidate& winner, double work_limit) {
  // A free bandwidth would move with the price, so no one simulation could settle a margin.
  if (!race.goal().free.empty()) return;
  const double end = race.work() + work_limit;
  for (bool has_learnt = true; has_learnt && race.work() < end;) {
    const std::size_t before = race.examinations();
    for (const std::size_t part : parts_that_matter(race.field(), race.goal())) {
      for (const bool rises : {false, true}) {
        const PriceWalk walk{race.field(), race.goal(), winner, part, rises};
        const std::optional<PriceChange> doubt = walk.first_change(true);
        if (!doubt || doubt->is_certain) continue;
        const std::optional<PriceChange> known = walk.first_change(false);
        const Candidate* rival = doubt->challenger;
        race.run({.measure = race.goal().measure,
                  .admits = [rival](const Candidate& candidate) { return &candidate == rival; },
                  .work_limit = end - race.work(),
                  .cutoff = walk.cutoff_for(*rival, known ? known->factor : walk.last_factor())});
      }
    }
    has_learnt = race.examinations() > before;
  }
}

std::vector<PriceMargin> known_margins(const Candidates& field, const Goal& goal,
                                       const Candidate& winner) {
  std::vector<PriceMargin> margins;
  for (const std::size_t part : parts_that_matter(field, goal)) {
    margins.push_back({part, PriceWalk{field, goal, winner, part, false}.first_change(true),
                       PriceWalk{field, goal, winner, part, true}.first_change(true)});
  }
  return margins;
}

}  // namespace astra::search::design
