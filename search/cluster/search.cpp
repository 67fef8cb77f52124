#include "search/cluster/search.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "search/cluster/free_bandwidth.hpp"
#include "search/cluster/front.hpp"
#include "search/cluster/rivals.hpp"
#include "simulation/simulate.hpp"
#include "topologies/hardware.hpp"

namespace astra::search::design {
namespace {

/// The rest of the work is kept for the defence, and comes back if that does not need it.
constexpr double kShareForTheWinner = 0.7;
/// A smaller gap is within the model's own error.
constexpr double kGapToWarnOf = 0.01;

Measure for_one(Measure measure, std::size_t workload) {
  std::ranges::fill(measure.weights, 0);
  measure.weights[workload] = 1;
  return measure;
}

void warn_of_idle_racks(const Finalist& winner, Warnings& warnings) {
  const auto npus_of = [](const topologies::NetworkSpec& network) {
    return topologies::count_hardware(network, {}).npus;
  };
  std::uint32_t used = 0;
  for (const simulation::Result& result : winner.results)
    used = std::max(used, npus_of(result.network_in_use));
  const std::uint32_t bought = npus_of(winner.design->cluster().network);
  if (used == bought) return;
  warnings.add(
      WarningCode::suspect,
      fmt::format("the best plan needs the nodes of only {0} of the design's {1} NPUs, and "
                  "the cost is that of all; let --vary npus take {2}, or train a larger "
                  "--global-batch",
                  format_count(used), format_count(bought), used));
}

class DesignSearch {
 public:
  DesignSearch(Candidates& field, const Goal& goal, const SearchOptions& options)
      : field_{field}, goal_{goal}, options_{options}, race_{field, goal, options.race} {}

  Answer run() {
    Answer answer{.goal = goal_};
    seek_winner(kShareForTheWinner * options_.work_limit);
    answer.is_defence_finished = defend(leader());
    // The defence may also have found a better design, whose plans were searched only roughly.
    answer.finished = seek_winner(work_left());
    const Candidate* winner = &leader();
    answer.least_score = least_score();

    answer.margins = known_margins(field_, goal_, *winner);
    for (const Candidate* rival : known_rivals(field_, goal_, *winner, options_.rivals)) {
      answer.rivals.push_back({rival});
    }
    for (std::size_t at = 0; at < workloads() && workloads() > 1; ++at) {
      const Measure own = for_one(goal_.measure, at);
      const Candidate* alone = leader_of(field_, own, eligible());
      answer.compromises.push_back({alone, (winner->score(own) / alone->score(own)) - 1});
    }
    answer.winner = {trimmed(*winner)};
    answer.front = known_front(field_, goal_);
    answer.work = race_.work() + other_work_;
    simulate_finalists(answer);
    add_warnings(answer);
    return answer;
  }

 private:
  [[nodiscard]] std::size_t workloads() const { return goal_.measure.weights.size(); }
  [[nodiscard]] double work_left() const { return options_.work_limit - race_.work(); }
  [[nodiscard]] Admits eligible() const {
    return [this](const Candidate& candidate) { return candidate.is_eligible(goal_); };
  }
  /// A variant is a design like any other once it is simulated, but none has to be ruled out.
  [[nodiscard]] bool may_win(const Candidate& candidate) const {
    return candidate.is_eligible(goal_) &&
           (!candidate.is_variant || candidate.score(goal_.measure) < kUnlimited);
  }

  bool seek_winner(double work_limit) {
    return race_.run({.measure = goal_.measure,
                      .admits = [this](const Candidate& candidate) { return may_win(candidate); },
                      .work_limit = work_limit,
                      .needs_a_winner = true});
  }

  [[nodiscard]] const Candidate& leader() const {
    if (const Candidate* best = leader_of(field_, goal_.measure, eligible())) return *best;
    require_a_design(field_, goal_);
    throw InputError{{},
                     "on every design, failures come too often for the run ever to end",
                     "lower --failure-rate, or the times to checkpoint and to restart"};
  }

  [[nodiscard]] double least_score() const {
    double least = kUnlimited;
    for (const Candidate& candidate : field_) {
      if (may_win(candidate)) least = std::min(least, candidate.least_score(goal_.measure));
    }
    return least;
  }

  /// Each part may take a share of the work that is left, and the last takes all.
  bool defend(const Candidate& winner) {
    bool finished = seek_rivals(race_, winner, options_.rivals, work_left() / 3);
    const double each = work_left() / 2 / static_cast<double>(workloads());
    for (std::size_t at = 0; at < workloads() && workloads() > 1; ++at) {
      finished = seek_best_alone(at, each) && finished;
    }
    seek_margins(race_, winner, work_left() / 3);
    const double for_front = std::min(work_left(), (1 - kShareForTheWinner) * options_.work_limit);
    return seek_front(race_, for_front) && finished;
  }

  bool seek_best_alone(std::size_t workload, double work_limit) {
    // Bandwidths that were chosen for all the workloads are chosen again for this one.
    std::set<const Candidate*> own;
    // NOLINTNEXTLINE(modernize-loop-convert): the field grows meanwhile.
    for (std::size_t index = 0, count = field_.size(); index < count; ++index) {
      const Candidate& candidate = field_[index];
      if (!candidate.free || candidate.is_variant || !candidate.is_eligible(goal_)) continue;
      Candidate variant = candidate;
      variant.is_variant = true;
      open_bandwidths(variant, goal_);
      if (variant.stage != Candidate::Stage::fixed) own.insert(&race_.add(std::move(variant)));
    }
    return race_.run({.measure = for_one(goal_.measure, workload),
                      .admits =
                          [&](const Candidate& candidate) {
                            return candidate.is_eligible(goal_) &&
                                   (candidate.stage == Candidate::Stage::fixed ||
                                    own.contains(&candidate));
                          },
                      .work_limit = work_limit});
  }

  /// A free dimension was given all that the limits allow, which may be more than it can use.
  const Candidate* trimmed(const Candidate& winner) {
    if (!winner.free || winner.free->dimensions.size() > 1 ||
        is_efficiency(goal_.measure.objective)) {
      return &winner;
    }
    Candidate variant = winner;
    variant.is_variant = true;
    other_work_ += trim_bandwidths(variant, goal_, race_.inquiry(goal_.measure));
    return variant.bandwidths == winner.bandwidths ? &winner : &race_.add(std::move(variant));
  }

  void simulate_finalists(Answer& answer) const {
    std::vector finalists{&answer.winner};
    for (Finalist& rival : answer.rivals) finalists.push_back(&rival);
    for (Finalist* finalist : finalists) finalist->results.resize(workloads());
    parallel_for(finalists.size() * workloads(), options_.race.threads, options_.race.progress,
                 "finalists", [&](std::size_t index) {
                   Finalist& finalist = *finalists[index / workloads()];
                   const std::size_t at = index % workloads();
                   finalist.results[at] =
                       simulation::simulate(finalist.design->loads[at].planned());
                 });
  }

  void add_warnings(Answer& answer) const {
    Warnings& warnings = answer.warnings;
    const Candidate& winner = *answer.winner.design;
    if (answer.gap() > kGapToWarnOf) {
      warnings.add(
          WarningCode::incomplete,
          fmt::format("the search stopped at its limit on work, and a design that it has "
                      "not ruled out may be up to {:.1f}% better; raise --work-limit from {}",
                      100 * answer.gap(), options_.work_limit));
    }
    const auto is_left_out = [&](const Candidate& candidate) {
      return !candidate.refusal.empty() && !candidate.is_variant && candidate.bill.is_within(goal_);
    };
    if (const auto first = std::ranges::find_if(field_, is_left_out); first != field_.end()) {
      warnings.add(
          WarningCode::incomplete,
          fmt::format("designs that cannot be built or cannot run the job are left out ({} "
                      "of them), such as {}: {}",
                      std::ranges::count_if(field_, is_left_out), fmt::join(first->values, ", "),
                      first->refusal));
    }
    const topologies::Hardware hardware =
        topologies::count_hardware(winner.cluster().network, winner.cluster().prices);
    if (hardware.dollars && !hardware.unpriced.empty()) {
      warnings.add(WarningCode::incomplete, fmt::format("the cost leaves out what has no price: {}",
                                                        fmt::join(hardware.unpriced, ", ")));
    }
    warn_of_unpriced_choices(winner, hardware, warnings);
    warn_of_idle_racks(answer.winner, warnings);
    // Each simulation repeats those of the settings, which the workloads share.
    std::set<std::string> seen;
    for (const simulation::Result& result : answer.winner.results) {
      const std::vector<std::string> texts = result.warnings.list();
      for (std::size_t at = 0; at < texts.size(); ++at) {
        if (seen.insert(texts[at]).second) warnings.add(result.warnings.codes()[at], texts[at]);
      }
    }
  }

  /// More of a dimension whose parts are not counted is free, which no vendor would agree to.
  void warn_of_unpriced_choices(const Candidate& winner, const topologies::Hardware& hardware,
                                Warnings& warnings) const {
    const simulation::Cluster& cluster = winner.cluster();
    if (!cluster.prices.npu || hardware.dimensions.front().cabling != topologies::Cabling::built_in)
      return;
    const topologies::DimensionSpec& own = cluster.network.dimensions.front();
    const auto has_another_at_one_price = [&](const Candidate& candidate) {
      if (!candidate.refusal.empty()) return false;
      const simulation::Cluster& other = candidate.cluster();
      const topologies::DimensionSpec& first = other.network.dimensions.front();
      return other.npu.name == cluster.npu.name && other.prices.npu &&
             other.prices.npu->dollars == cluster.prices.npu->dollars &&
             (first.size != own.size || first.bandwidth != own.bandwidth);
    };
    if (std::ranges::none_of(field_, has_another_at_one_price)) return;
    warnings.add(WarningCode::suspect,
                 fmt::format("{0} is built in, so a larger or a faster one costs nothing; give it "
                             "prices of its own, such as cluster.network.{0}.prices.switch",
                             own.name));
  }

  Candidates& field_;
  const Goal& goal_;
  const SearchOptions& options_;
  Race race_;
  double other_work_ = 0;
};

}  // namespace

Answer find_design(const std::shared_ptr<Candidates>& field, const Goal& goal,
                   const SearchOptions& options) {
  Answer answer = DesignSearch{*field, goal, options}.run();
  answer.field = field;
  return answer;
}

double search_part(Candidates& field, const Goal& goal, sweep::Part part,
                   const SearchOptions& options) {
  std::vector<bool> is_own(field.size());
  for (std::uint64_t nth = 0; nth < part.size(field.size()); ++nth) is_own[part.point(nth)] = true;
  const auto is_eligible = [&](const Candidate& candidate) { return candidate.is_eligible(goal); };
  if (std::ranges::none_of(field, [&](const Candidate& candidate) {
        return is_own[candidate.point] && is_eligible(candidate);
      })) {
    return 0;
  }
  Race race{field, goal, options.race};
  race.run({.measure = goal.measure,
            .admits = is_eligible,
            .work_limit = options.work_limit,
            .needs_a_winner = true,
            .ends_at_a_winner = true});
  const Candidate* first = leader_of(field, goal.measure, is_eligible);
  race.run({.measure = goal.measure,
            .admits =
                [&](const Candidate& candidate) {
                  return is_eligible(candidate) && is_own[candidate.point];
                },
            .work_limit = options.work_limit - race.work(),
            .cutoff = first != nullptr ? first->score(goal.measure) : kUnlimited});
  return race.work();
}

}  // namespace astra::search::design
