#include "search/cluster/search.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "search/cluster/free_bandwidth.hpp"
#include "search/cluster/front.hpp"
#include "search/cluster/infeasible.hpp"
#include "search/cluster/rivals.hpp"
#include "search/cluster/warnings.hpp"
#include "simulation/simulate.hpp"

namespace astra::search::design {
namespace {

/// The share of the work that the first search for the winner may take. The rest is for the
/// defence, and the winner gets back what that leaves.
constexpr double kShareForTheWinner = 0.7;

Measure for_one(Measure measure, std::size_t workload) {
  std::ranges::fill(measure.weights, 0);
  measure.weights[workload] = 1;
  return measure;
}

class DesignSearch {
 public:
  DesignSearch(Candidates& candidates, const Goal& goal, const SearchOptions& options)
      : candidates_{candidates},
        goal_{goal},
        options_{options},
        searcher_{candidates, goal, options.searcher} {}

  Answer run() {
    Answer answer{.goal = goal_};
    seek_winner(kShareForTheWinner * options_.work_limit);
    answer.is_defence_finished = defend(incumbent());
    // The defence may also have found a better design, whose plans were searched only roughly.
    answer.finished = seek_winner(work_left());
    const Candidate* winner = &incumbent();
    answer.least_score = least_score();

    answer.margins = known_margins(candidates_, goal_, *winner);
    for (const Candidate* rival : known_rivals(candidates_, goal_, *winner, options_.rivals)) {
      answer.rivals.push_back({.design = rival});
    }
    for (std::size_t at = 0; at < workloads() && workloads() > 1; ++at) {
      const Measure own = for_one(goal_.measure, at);
      const Candidate* alone = incumbent_of(candidates_, own, eligible());
      answer.compromises.push_back(
          {.alone = alone, .loss = (winner->score(own) / alone->score(own)) - 1});
    }
    answer.winner = {.design = trimmed(*winner)};
    answer.front = known_front(candidates_, goal_);
    answer.work = searcher_.work() + other_work_;
    simulate_finalists(answer);
    answer.warnings = warnings_about(answer, candidates_, options_);
    return answer;
  }

 private:
  [[nodiscard]] std::size_t workloads() const { return goal_.measure.weights.size(); }
  [[nodiscard]] double work_left() const { return options_.work_limit - searcher_.work(); }
  [[nodiscard]] Admits eligible() const {
    return [this](const Candidate& candidate) { return candidate.is_eligible(goal_); };
  }
  /// Whether a design competes for first place. A variant does so only once it has been simulated.
  [[nodiscard]] bool may_win(const Candidate& candidate) const {
    return candidate.is_eligible(goal_) &&
           (!candidate.is_variant || candidate.score(goal_.measure) < kUnlimited);
  }

  bool seek_winner(double work_limit) {
    return searcher_.run(
        {.measure = goal_.measure,
         .admits = [this](const Candidate& candidate) { return may_win(candidate); },
         .work_limit = work_limit,
         .needs_a_winner = true});
  }

  [[nodiscard]] const Candidate& incumbent() const {
    if (const Candidate* best = incumbent_of(candidates_, goal_.measure, eligible())) return *best;
    require_a_design(candidates_, goal_);
    throw InputError{{},
                     "on every design, failures come too often for the run ever to end",
                     "lower --failure-rate, or the times to checkpoint and to restart"};
  }

  [[nodiscard]] double least_score() const {
    double least = kUnlimited;
    for (const Candidate& candidate : candidates_) {
      if (may_win(candidate)) least = std::min(least, candidate.least_score(goal_.measure));
    }
    return least;
  }

  /// Runs the searches of the defence. Each may take a share of the work that is left.
  bool defend(const Candidate& winner) {
    bool finished = seek_rivals(searcher_, winner, options_.rivals, work_left() / 3);
    const double each = work_left() / 2 / static_cast<double>(workloads());
    for (std::size_t at = 0; at < workloads() && workloads() > 1; ++at) {
      finished = seek_best_alone(at, each) && finished;
    }
    seek_margins(searcher_, winner, work_left() / 3);
    const double for_front = std::min(work_left(), (1 - kShareForTheWinner) * options_.work_limit);
    return seek_front(searcher_, for_front) && finished;
  }

  bool seek_best_alone(std::size_t workload, double work_limit) {
    // Bandwidths that were chosen for all the workloads are chosen again for this one.
    std::set<const Candidate*> own;
    // NOLINTNEXTLINE(modernize-loop-convert): the loop adds candidates.
    for (std::size_t index = 0, count = candidates_.size(); index < count; ++index) {
      const Candidate& candidate = candidates_[index];
      if (!candidate.free || candidate.is_variant || !candidate.is_eligible(goal_)) continue;
      Candidate variant = candidate;
      variant.is_variant = true;
      open_bandwidths(variant, goal_);
      if (variant.state != Candidate::State::fixed) own.insert(&searcher_.add(std::move(variant)));
    }
    return searcher_.run({.measure = for_one(goal_.measure, workload),
                          .admits =
                              [&](const Candidate& candidate) {
                                return candidate.is_eligible(goal_) &&
                                       (candidate.state == Candidate::State::fixed ||
                                        own.contains(&candidate));
                              },
                          .work_limit = work_limit});
  }

  /// The winner without the bandwidth that it cannot use. A single free dimension was given all
  /// that the limits allow.
  const Candidate* trimmed(const Candidate& winner) {
    if (!winner.free || winner.free->dimensions.size() > 1 ||
        is_efficiency(goal_.measure.objective)) {
      return &winner;
    }
    Candidate variant = winner;
    variant.is_variant = true;
    other_work_ += trim_bandwidths(variant, goal_, searcher_.examine_options(goal_.measure));
    return variant.bandwidths == winner.bandwidths ? &winner : &searcher_.add(std::move(variant));
  }

  void simulate_finalists(Answer& answer) const {
    std::vector finalists{&answer.winner};
    for (Finalist& rival : answer.rivals) finalists.push_back(&rival);
    for (Finalist* finalist : finalists) finalist->results.resize(workloads());
    parallel_for(finalists.size() * workloads(), options_.searcher.threads,
                 options_.searcher.progress, "finalists", [&](std::size_t index) {
                   Finalist& finalist = *finalists[index / workloads()];
                   const std::size_t at = index % workloads();
                   finalist.results[at] =
                       simulation::simulate(finalist.design->evaluations[at].planned());
                 });
  }

  Candidates& candidates_;
  const Goal& goal_;
  const SearchOptions& options_;
  BranchAndBound searcher_;
  double other_work_ = 0;
};

}  // namespace

Answer find_design(const std::shared_ptr<Candidates>& candidates, const Goal& goal,
                   const SearchOptions& options) {
  Answer answer = DesignSearch{*candidates, goal, options}.run();
  answer.candidates = candidates;
  return answer;
}

double search_part(Candidates& candidates, const Goal& goal, sweep::Part part,
                   const SearchOptions& options) {
  std::vector<bool> is_own(candidates.size());
  for (std::uint64_t nth = 0; nth < part.size(candidates.size()); ++nth)
    is_own[part.point(nth)] = true;
  const auto is_eligible = [&](const Candidate& candidate) { return candidate.is_eligible(goal); };
  if (std::ranges::none_of(candidates, [&](const Candidate& candidate) {
        return is_own[candidate.point] && is_eligible(candidate);
      })) {
    return 0;
  }
  BranchAndBound searcher{candidates, goal, options.searcher};
  searcher.run({.measure = goal.measure,
                .admits = is_eligible,
                .work_limit = options.work_limit,
                .needs_a_winner = true,
                .ends_at_a_winner = true});
  const Candidate* first = incumbent_of(candidates, goal.measure, is_eligible);
  searcher.run({.measure = goal.measure,
                .admits =
                    [&](const Candidate& candidate) {
                      return is_eligible(candidate) && is_own[candidate.point];
                    },
                .work_limit = options.work_limit - searcher.work(),
                .cutoff = first != nullptr ? first->score(goal.measure) : kUnlimited});
  return searcher.work();
}

}  // namespace astra::search::design
