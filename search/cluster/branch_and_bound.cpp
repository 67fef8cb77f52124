#include "search/cluster/branch_and_bound.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace astra::search::design {
namespace {

/// Designs are examined in parallel, in waves. A wave's size grows with the designs examined so
/// far, and not with the threads, so that the threads change no result.
constexpr std::size_t kLargestWave = 64;
constexpr std::size_t kExaminedForEachInAWave = 3;
/// The work that a design's first search may take. A wave is small enough to leave each of its
/// designs a quarter of this.
constexpr double kFirstSearch = 10;
/// A search that did not finish starts again with this many times the work.
constexpr double kGrowthOfWork = 3;

/// Gives `heir` what `source` proves about it. A design with more bandwidth is no slower, so its
/// bounds hold for one with less. That is a shortcut: a collective's algorithm may change with the
/// bandwidth, now and then for the worse.
void inherit(Candidate& heir, const Candidate& source) {
  if (!covers(source.bandwidths, heir.bandwidths)) return;
  const bool is_twin = source.bandwidths == heir.bandwidths;
  if (!is_twin && !heir.evaluations.front().settings.shortcuts) return;
  for (std::size_t at = 0; at < heir.evaluations.size(); ++at) {
    Finding& own = heir.evaluations[at].finding;
    const Finding& known = source.evaluations[at].finding;
    const Time bound = std::max(own.bound, known.bound);
    if (is_twin && known.plan && (!own.plan || known.time < own.time)) own = known;
    own.bound = own.plan ? std::min(bound, own.time) : bound;
  }
}

}  // namespace

const Candidate* incumbent_of(const Candidates& candidates, const Measure& measure,
                              const Admits& admits) {
  const Candidate* incumbent = nullptr;
  double best = kUnlimited;
  for (const Candidate& candidate : candidates) {
    const double score = candidate.score(measure);
    if (score == kUnlimited || !admits(candidate)) continue;
    if (incumbent != nullptr && !wins_over(candidate, score, *incumbent, best)) continue;
    incumbent = &candidate;
    best = score;
  }
  return incumbent;
}

BranchAndBound::BranchAndBound(Candidates& candidates, const Goal& goal,
                               const BranchAndBoundOptions& options)
    : candidates_{candidates}, goal_{goal}, options_{options} {
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    if (!candidates[index].refusal.empty()) continue;
    families_.resize(std::max<std::size_t>(families_.size(), candidates[index].family + 1));
    families_[candidates[index].family].push_back(index);
  }
  const auto is_known = [](const Evaluation& evaluation) {
    return evaluation.finding.bound > evaluation.finding.compute_bound;
  };
  for (const Candidate& candidate : candidates) {
    if (std::ranges::any_of(candidate.evaluations, is_known)) share_findings(candidate);
  }
}

bool BranchAndBound::run(const Query& query) {
  const double end = work_ + query.work_limit;
  std::vector<bool> decided(candidates_.size());
  bool finished = true;
  for (std::size_t examined = 0;;) {
    const Candidate* incumbent = incumbent_of(candidates_, query.measure, query.admits);
    const std::vector<std::size_t> open = contenders(query, incumbent, decided);
    if (open.empty() || (query.ends_at_a_winner && incumbent != nullptr)) return finished;
    if (work_ >= end && (incumbent != nullptr || !query.needs_a_winner)) return false;
    options_.progress("designs", examinations_, examinations_ + open.size());

    ExamineOptions asked = examine_options(query.measure);
    asked.tolerance = query.tolerance;
    asked.cutoff =
        std::min(query.cutoff, incumbent != nullptr ? incumbent->score(query.measure) : kUnlimited);
    const double left = std::max(end - work_, 0.0);
    // Without a cutoff, a search cannot stop early, so one design goes ahead alone.
    const auto affordable = static_cast<std::size_t>(
        asked.cutoff == kUnlimited ? 1
                                   : std::clamp<double>(4 * left / kFirstSearch, 1, kLargestWave));
    const std::vector<std::size_t> wave =
        next_wave(query, open, std::min(1 + (examined / kExaminedForEachInAWave), affordable));
    asked.threads = std::max(options_.threads / static_cast<unsigned>(wave.size()), 1U);

    std::vector<Examination> done(wave.size());
    parallel_for(wave.size(), options_.threads, [&](std::size_t at) {
      Candidate& candidate = candidates_[wave[at]];
      ExamineOptions own = asked;
      own.work_limit =
          std::min(kFirstSearch * std::pow(kGrowthOfWork, candidate.unfinished_searches),
                   left / static_cast<double>(wave.size()));
      done[at] = examine(candidate, goal_, own);
      options_.record(candidate);
    });
    for (std::size_t at = 0; at < wave.size(); ++at) {
      work_ += done[at].work;
      const Candidate& candidate = candidates_[wave[at]];
      // Past the limit, a second search would get no further than the first.
      const bool gives_up = left == 0 && candidate.unfinished_searches > 0 && !done[at].is_decisive;
      decided[wave[at]] = done[at].is_decisive || gives_up;
      finished = finished && !gives_up;
      share_findings(candidate);
    }
    examined += wave.size();
    examinations_ += wave.size();
  }
}

std::vector<std::size_t> BranchAndBound::contenders(const Query& query, const Candidate* incumbent,
                                                    const std::vector<bool>& decided) const {
  const double best = incumbent != nullptr ? incumbent->score(query.measure) : kUnlimited;
  // Of designs with one bound, the one on which most is spent is the likeliest to come near it.
  std::vector<std::tuple<std::uint32_t, double, double, std::size_t>> ranked;
  for (std::size_t index = 0; index < candidates_.size(); ++index) {
    const Candidate& candidate = candidates_[index];
    if (decided[index] || !candidate.refusal.empty() || candidate.is_settled(query.measure))
      continue;
    const double least = candidate.least_score(query.measure) * (1 + query.tolerance);
    const bool may_win = incumbent == nullptr || incumbent == &candidate ||
                         wins_over(candidate, least, *incumbent, best);
    if (!may_win || least > std::min(best, query.cutoff) || !query.admits(candidate)) continue;
    ranked.emplace_back(candidate.unfinished_searches, least, -candidate.bill.dollars, index);
  }
  std::ranges::sort(ranked);
  std::vector<std::size_t> open(ranked.size());
  std::ranges::transform(ranked, open.begin(),
                         [](const auto& entry) { return std::get<3>(entry); });
  return open;
}

/// Picks the next designs to examine. A design waits for any contender of its family that has more
/// bandwidth, whose bound may rule it out. Families go in the order of their first contenders.
std::vector<std::size_t> BranchAndBound::next_wave(const Query& query,
                                                   const std::vector<std::size_t>& contenders,
                                                   std::size_t most) const {
  std::vector<std::vector<std::size_t>> by_family(families_.size());
  for (const std::size_t index : contenders) by_family[candidates_[index].family].push_back(index);
  const bool is_by_time = !is_efficiency(query.measure.objective);
  const auto waits_for = [&](const Candidate& one, const Candidate& other) {
    return covers(other.bandwidths, one.bandwidths) &&
           (is_by_time || other.unfinished_searches <= one.unfinished_searches);
  };
  std::vector<std::size_t> wave;
  for (std::size_t index : contenders) {
    for (const std::size_t other : by_family[candidates_[index].family]) {
      const bool is_twin = candidates_[other].bandwidths == candidates_[index].bandwidths;
      if (!is_twin && waits_for(candidates_[index], candidates_[other])) index = other;
    }
    const auto is_ahead = [&](std::size_t other) {
      return candidates_[other].family == candidates_[index].family &&
             waits_for(candidates_[index], candidates_[other]);
    };
    if (std::ranges::none_of(wave, is_ahead)) wave.push_back(index);
    if (wave.size() == most) break;
  }
  return wave;
}

const Candidate& BranchAndBound::add(Candidate variant) {
  std::vector<std::size_t>& family = families_[variant.family];
  for (const std::size_t index : family) inherit(variant, candidates_[index]);
  family.push_back(candidates_.size());
  return candidates_.emplace_back(std::move(variant));
}

ExamineOptions BranchAndBound::examine_options(const Measure& measure) const {
  return {.measure = measure,
          .memory_reserve = options_.memory_reserve,
          .threads = options_.threads,
          .heartbeat = [this](std::string_view, std::size_t, std::size_t) {
            options_.progress("designs", examinations_, examinations_ + 1);
          }};
}

void BranchAndBound::share_findings(const Candidate& source) {
  if (!source.refusal.empty()) return;
  for (const std::size_t index : families_[source.family]) inherit(candidates_[index], source);
}

}  // namespace astra::search::design
