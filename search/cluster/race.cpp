#include "search/cluster/race.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace astra::search::design {
namespace {

/// Designs are examined side by side in waves, which grow with a heat and not with the threads.
constexpr std::size_t kLargestWave = 64;
constexpr std::size_t kExaminedForEachInAWave = 3;
/// The work that a design's first search may take. A wave has no more than leave each a quarter.
constexpr double kFirstSearch = 10;
/// A search that did not end starts over, with so many times the work.
constexpr double kGrowthOfWork = 3;

/// A design with more bandwidth is no slower, so its bounds hold for one with less. That is a
/// shortcut: a collective's algorithm may change with the bandwidth, now and then for the worse.
void inherit(Candidate& heir, const Candidate& source) {
  if (!covers(source.bandwidths, heir.bandwidths)) return;
  const bool is_twin = source.bandwidths == heir.bandwidths;
  if (!is_twin && !heir.loads.front().settings.shortcuts) return;
  for (std::size_t at = 0; at < heir.loads.size(); ++at) {
    Finding& own = heir.loads[at].finding;
    const Finding& known = source.loads[at].finding;
    const Time bound = std::max(own.bound, known.bound);
    if (is_twin && known.plan && (!own.plan || known.time < own.time)) own = known;
    own.bound = own.plan ? std::min(bound, own.time) : bound;
  }
}

}  // namespace

const Candidate* leader_of(const Candidates& field, const Measure& measure, const Admits& admits) {
  const Candidate* leader = nullptr;
  double best = kUnlimited;
  for (const Candidate& candidate : field) {
    const double score = candidate.score(measure);
    if (score == kUnlimited || !admits(candidate)) continue;
    if (leader != nullptr && !wins_over(candidate, score, *leader, best)) continue;
    leader = &candidate;
    best = score;
  }
  return leader;
}

Race::Race(Candidates& field, const Goal& goal, const RaceOptions& options)
    : field_{field}, goal_{goal}, options_{options} {
  for (std::size_t index = 0; index < field.size(); ++index) {
    if (!field[index].refusal.empty()) continue;
    families_.resize(std::max<std::size_t>(families_.size(), field[index].family + 1));
    families_[field[index].family].push_back(index);
  }
  const auto is_known = [](const Load& load) {
    return load.finding.bound > load.finding.compute_bound;
  };
  for (const Candidate& candidate : field) {
    if (std::ranges::any_of(candidate.loads, is_known)) share_findings(candidate);
  }
}

bool Race::run(const Heat& heat) {
  const double end = work_ + heat.work_limit;
  std::vector<bool> decided(field_.size());
  bool finished = true;
  for (std::size_t examined = 0;;) {
    const Candidate* leader = leader_of(field_, heat.measure, heat.admits);
    const std::vector<std::size_t> open = contenders(heat, leader, decided);
    if (open.empty() || (heat.ends_at_a_winner && leader != nullptr)) return finished;
    if (work_ >= end && (leader != nullptr || !heat.needs_a_winner)) return false;
    options_.progress("designs", examinations_, examinations_ + open.size());

    Inquiry asked = inquiry(heat.measure);
    asked.tolerance = heat.tolerance;
    asked.cutoff =
        std::min(heat.cutoff, leader != nullptr ? leader->score(heat.measure) : kUnlimited);
    const double left = std::max(end - work_, 0.0);
    // Without a cutoff, a search cannot stop early, so one design goes ahead alone.
    const auto affordable = static_cast<std::size_t>(
        asked.cutoff == kUnlimited ? 1
                                   : std::clamp<double>(4 * left / kFirstSearch, 1, kLargestWave));
    const std::vector<std::size_t> wave =
        next_wave(heat, open, std::min(1 + (examined / kExaminedForEachInAWave), affordable));
    asked.threads = std::max(options_.threads / static_cast<unsigned>(wave.size()), 1U);

    std::vector<Examination> done(wave.size());
    parallel_for(wave.size(), options_.threads, [&](std::size_t at) {
      Candidate& candidate = field_[wave[at]];
      Inquiry own = asked;
      own.work_limit =
          std::min(kFirstSearch * std::pow(kGrowthOfWork, candidate.unfinished_searches),
                   left / static_cast<double>(wave.size()));
      done[at] = examine(candidate, goal_, own);
      options_.record(candidate);
    });
    for (std::size_t at = 0; at < wave.size(); ++at) {
      work_ += done[at].work;
      const Candidate& candidate = field_[wave[at]];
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

std::vector<std::size_t> Race::contenders(const Heat& heat, const Candidate* leader,
                                          const std::vector<bool>& decided) const {
  const double best = leader != nullptr ? leader->score(heat.measure) : kUnlimited;
  // Of designs with one bound, the one on which most is spent is the likeliest to come near it.
  std::vector<std::tuple<std::uint32_t, double, double, std::size_t>> ranked;
  for (std::size_t index = 0; index < field_.size(); ++index) {
    const Candidate& candidate = field_[index];
    if (decided[index] || !candidate.refusal.empty() || candidate.is_settled(heat.measure))
      continue;
    const double least = candidate.least_score(heat.measure) * (1 + heat.tolerance);
    const bool may_win =
        leader == nullptr || leader == &candidate || wins_over(candidate, least, *leader, best);
    if (!may_win || least > std::min(best, heat.cutoff) || !heat.admits(candidate)) continue;
    ranked.emplace_back(candidate.unfinished_searches, least, -candidate.bill.dollars, index);
  }
  std::ranges::sort(ranked);
  std::vector<std::size_t> open(ranked.size());
  std::ranges::transform(ranked, open.begin(),
                         [](const auto& entry) { return std::get<3>(entry); });
  return open;
}

/// A design waits for a contender of its family that has more bandwidth, whose bound may rule it
/// out. A family's turn comes with that of its most promising design.
std::vector<std::size_t> Race::next_wave(const Heat& heat,
                                         const std::vector<std::size_t>& contenders,
                                         std::size_t most) const {
  std::vector<std::vector<std::size_t>> by_family(families_.size());
  for (const std::size_t index : contenders) by_family[field_[index].family].push_back(index);
  const bool is_by_time = !is_efficiency(heat.measure.objective);
  const auto waits_for = [&](const Candidate& one, const Candidate& other) {
    return covers(other.bandwidths, one.bandwidths) &&
           (is_by_time || other.unfinished_searches <= one.unfinished_searches);
  };
  std::vector<std::size_t> wave;
  for (std::size_t index : contenders) {
    for (const std::size_t other : by_family[field_[index].family]) {
      const bool is_twin = field_[other].bandwidths == field_[index].bandwidths;
      if (!is_twin && waits_for(field_[index], field_[other])) index = other;
    }
    const auto is_ahead = [&](std::size_t other) {
      return field_[other].family == field_[index].family &&
             waits_for(field_[index], field_[other]);
    };
    if (std::ranges::none_of(wave, is_ahead)) wave.push_back(index);
    if (wave.size() == most) break;
  }
  return wave;
}

const Candidate& Race::add(Candidate variant) {
  std::vector<std::size_t>& family = families_[variant.family];
  for (const std::size_t index : family) inherit(variant, field_[index]);
  family.push_back(field_.size());
  return field_.emplace_back(std::move(variant));
}

Inquiry Race::inquiry(const Measure& measure) const {
  return {.measure = measure,
          .memory_reserve = options_.memory_reserve,
          .threads = options_.threads,
          .heartbeat = [this](std::string_view, std::size_t, std::size_t) {
            options_.progress("designs", examinations_, examinations_ + 1);
          }};
}

void Race::share_findings(const Candidate& source) {
  if (!source.refusal.empty()) return;
  for (const std::size_t index : families_[source.family]) inherit(field_[index], source);
}

}  // namespace astra::search::design
