#include "search/bandwidth/refine.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <utility>

#include "astra_core/random.hpp"

namespace astra::search::bandwidth {
namespace {

/// The first moves double or halve a bandwidth.
constexpr double kFirstStep = std::numbers::ln2;
/// How many trials run in parallel. The number is fixed, so that the threads do not change the
/// search's path.
constexpr std::size_t kTrialsAtOnce = 4;
/// A smaller gain is not worth leaving the start for.
constexpr double kLeastGain = 1e-6;
/// The finest step of `flatten`. Near any smooth optimum a finer step loses almost nothing,
/// although the optimum is not flat.
constexpr double kFinestFlatStep = 0.08;

/// By dimension: the change in the logarithm of its bandwidth, for a step of 1.
using Move = std::vector<double>;

/// Every run of neighbouring dimensions, up and down, the shortest first. A collective is as slow
/// as the slowest dimension that it spans, so raising one of them alone often gains nothing.
std::vector<Move> regular_moves(std::size_t size) {
  std::vector<Move> moves;
  for (std::size_t length = 1; length <= size; ++length) {
    for (std::size_t first = 0; first + length <= size; ++first) {
      for (const double sign : {1, -1}) {
        std::ranges::fill(std::span{moves.emplace_back(size)}.subspan(first, length), sign);
      }
    }
  }
  return moves;
}

/// Projects a split onto the constraints, by Hildreth's method. Distance is weighted so that a
/// budget takes the same share from every dimension.
Split projected(const Problem& problem, Split split) {
  constexpr int kMostSweeps = 2000;
  const Split weights = split;
  std::vector<double> multipliers(problem.constraints.size());
  bool moving = true;
  for (int sweep = 0; moving && sweep < kMostSweeps; ++sweep) {
    moving = false;
    for (std::size_t index = 0; index < multipliers.size(); ++index) {
      const Row& row = problem.constraints[index].row;
      double squared_norm = 0;
      for (std::size_t at = 0; at < split.size(); ++at) {
        squared_norm += row.factors[at] * row.factors[at] * weights[at];
      }
      if (squared_norm == 0 || std::abs(row.slack(split)) < 1e-14) continue;
      double change = (dot(row.factors, split) - row.limit) / squared_norm;
      if (!row.equal) change = std::max(change, -multipliers[index]);
      multipliers[index] += change;
      for (std::size_t at = 0; at < split.size(); ++at) {
        split[at] -= change * row.factors[at] * weights[at];
      }
      moving = moving || change != 0;
    }
  }
  return split;
}

/// How a pattern search compares splits.
struct Preference {
  std::function<bool(const Trial& one, const Trial& other)> prefers;
  /// False if a split is known to be no better before it is timed.
  std::function<bool(const Split& one, const Split& other)> may_prefer =
      [](const Split&, const Split&) { return true; };
};

class PatternSearch {
 public:
  PatternSearch(const Problem& problem, Trial start, const SplitTimer& measure,
                Preference preference, const SearchLimits& limits, const OnProgress& progress)
      : problem_{problem},
        measure_{measure},
        preference_{std::move(preference)},
        limits_{limits},
        progress_{progress},
        tried_{start.split},
        best_{std::move(start)} {}

  /// Goes straight to the allowed split that is nearest to this one, if that is better.
  void try_jump(const Split& target) {
    const Split split = projected(problem_, target);
    if (!problem_.allows(split) || std::ranges::min(split) < 0 ||
        !preference_.may_prefer(split, best_.split)) {
      return;
    }
    tried_.push_back(split);
    if (const Trial trial{split, measure_(split)}; preference_.prefers(trial, best_)) best_ = trial;
  }

  Refinement run() {
    Random random{limits_.seed};
    for (double step = kFirstStep; step >= limits_.finest_step;) {
      std::vector<Move> moves = regular_moves(problem_.size());
      for (std::size_t count = 0; count < limits_.random_moves; ++count) {
        std::ranges::generate(moves.emplace_back(problem_.size()),
                              [&] { return (2 * random.uniform()) - 1; });
      }
      while (improve(moves, step)) {
      }
      step /= 2;
    }
    return {.best = best_, .trials = trials()};
  }

 private:
  [[nodiscard]] std::size_t trials() const { return tried_.size() - 1; }

  /// Where the move leads, unless the constraints forbid it or a trial was already near there.
  [[nodiscard]] std::optional<Split> candidate(const Move& move, double step) const {
    Split split = best_.split;
    for (std::size_t at = 0; at < split.size(); ++at) split[at] *= std::exp(step * move[at]);
    split = projected(problem_, std::move(split));
    for (std::size_t at = 0; at < split.size(); ++at) {
      if (!(split[at] >= best_.split[at] / 16)) return std::nullopt;
    }
    const auto is_near = [&](const Split& other) {
      return std::ranges::equal(split, other, [&](double first, double second) {
        return std::abs(first - second) <= step / 8 * first;
      });
    };
    if (!problem_.allows(split) || !preference_.may_prefer(split, best_.split) ||
        std::ranges::any_of(tried_, is_near)) {
      return std::nullopt;
    }
    return split;
  }

  /// Tries the moves until one gains, and puts that first for the next round.
  bool improve(std::vector<Move>& moves, double step) {
    for (auto next = moves.begin(); next != moves.end() && trials() < limits_.most_trials;) {
      std::vector<Trial> batch;
      std::vector<decltype(next)> sources;
      for (; next != moves.end() && batch.size() < kTrialsAtOnce && trials() < limits_.most_trials;
           ++next) {
        const std::optional<Split> split = candidate(*next, step);
        if (!split) continue;
        tried_.push_back(*split);
        batch.push_back({*split});
        sources.push_back(next);
      }
      if (batch.empty()) break;
      parallel_for(batch.size(), limits_.threads,
                   [&](std::size_t at) { batch[at].nanoseconds = measure_(batch[at].split); });
      progress_("simulations", trials(), limits_.most_trials);
      const auto winner = std::ranges::min_element(batch, preference_.prefers);
      if (!preference_.prefers(*winner, best_)) continue;
      best_ = *winner;
      const auto source = sources[winner - batch.begin()];
      std::rotate(moves.begin(), source, source + 1);
      return true;
    }
    return false;
  }

  const Problem& problem_;
  const SplitTimer& measure_;
  Preference preference_;
  const SearchLimits& limits_;
  const OnProgress& progress_;
  std::vector<Split> tried_;  ///< Every split that was timed, from the start on.
  Trial best_;
};

}  // namespace

Refinement refine(const Problem& problem, Trial start, const SplitTimer& measure,
                  const SearchLimits& limits, const OnProgress& progress) {
  const auto gains = [&](const Trial& one, const Trial& other) {
    return problem.score(one.split, one.nanoseconds) <
           problem.score(other.split, other.nanoseconds) * (1 - kLeastGain);
  };
  PatternSearch search{problem, std::move(start), measure, {.prefers = gains}, limits, progress};
  return search.run();
}

Refinement flatten(const Problem& problem, Trial best, const SplitTimer& measure,
                   SearchLimits limits, const OnProgress& progress) {
  const std::vector<double> prices = problem.prices();
  const Split reference = problem.reference_for(best.split);
  const auto distance = [&](const Split& split) {
    double squares = 0;
    for (std::size_t at = 0; at < reference.size(); ++at)
      squares += std::pow(split[at] - reference[at], 2);
    return std::sqrt(squares / dot(reference, reference));
  };
  const auto is_cheaper_or_nearer = [&](const Split& one, const Split& other) {
    const double saving = dot(prices, other) - dot(prices, one);
    if (std::abs(saving) > kLeastGain * dot(prices, other)) return saving > 0;
    return distance(one) < distance(other) - kLeastGain;
  };
  const double worst = problem.score(best.split, best.nanoseconds) * (1 + kFlat);
  const auto is_flat = [&](const Trial& trial) {
    return problem.score(trial.split, trial.nanoseconds) <= worst;
  };
  const auto prefers = [&](const Trial& one, const Trial& other) {
    return is_flat(one) && (!is_flat(other) || is_cheaper_or_nearer(one.split, other.split));
  };
  limits.finest_step = kFinestFlatStep;
  const Preference preference{.prefers = prefers, .may_prefer = is_cheaper_or_nearer};
  PatternSearch search{problem, std::move(best), measure, preference, limits, progress};
  search.try_jump(reference);
  return search.run();
}

}  // namespace astra::search::bandwidth
