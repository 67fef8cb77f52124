#include "search/cluster/candidate.hpp"

#include <algorithm>
#include <functional>
#include <tuple>

#include "search/bandwidth/simulated/scaling.hpp"
#include "search/sweep/run.hpp"

namespace astra::search::design {

using simulation::Settings;

namespace {

constexpr double kSecondsADay = 86'400;

double weighted_score(const Candidate& candidate, const Measure& measure, const auto& time_of) {
  double sum = 0;
  for (std::size_t at = 0; at < candidate.evaluations.size(); ++at) {
    if (measure.weights[at] > 0) sum += measure.weights[at] * time_of(candidate.evaluations[at]);
  }
  return sum * candidate.bill.factor_in(measure.objective);
}

}  // namespace

double Evaluation::rate(Objective objective) const {
  if (objective != Objective::time_to_train) return scale;
  return settings.jobs.front().training->run.tokens / tokens / kSecondsADay;
}

double Evaluation::time(Objective objective) const {
  if (objective != Objective::time_to_train) return scale * to_seconds(finding.time);
  return finding.days.value_or(kUnlimited);
}

double Evaluation::least_time(Objective objective) const {
  if (objective == Objective::time_to_train && finding.is_settled() && finding.days) {
    return *finding.days;
  }
  return rate(objective) * to_seconds(finding.bound);
}

Settings Evaluation::planned() const {
  Settings whole = settings;
  whole.jobs.front().training->plan = *finding.plan;
  return whole;
}

std::uint32_t Candidate::npus() const {
  const Settings& settings = evaluations.front().settings;
  if (settings.npus > 0) return settings.npus;
  std::uint32_t count = 1;
  for (const topologies::DimensionSpec& dimension : cluster().network.dimensions)
    count *= dimension.size;
  return count;
}

double Candidate::score(const Measure& measure) const {
  if (state != State::fixed || !refusal.empty()) return kUnlimited;
  return weighted_score(*this, measure, [&](const Evaluation& evaluation) {
    return evaluation.finding.plan ? evaluation.time(measure.objective) : kUnlimited;
  });
}

double Candidate::least_score(const Measure& measure) const {
  return weighted_score(*this, measure, [&](const Evaluation& evaluation) {
    return evaluation.least_time(measure.objective);
  });
}

double Candidate::compute_score(const Measure& measure) const {
  return weighted_score(*this, measure, [&](const Evaluation& evaluation) {
    return evaluation.rate(measure.objective) * to_seconds(evaluation.finding.compute_bound);
  });
}

bool Candidate::is_settled(const Measure& measure) const {
  for (std::size_t at = 0; at < evaluations.size(); ++at) {
    const Finding& finding = evaluations[at].finding;
    const bool lacks_days = measure.objective == Objective::time_to_train && !finding.days;
    if (measure.weights[at] > 0 && (!finding.is_settled() || lacks_days)) return false;
  }
  return state == State::fixed;
}

void Candidate::rebuild(const topologies::NetworkSpec& network) {
  const Split split = bandwidth::split_of(network);
  const bool keeps_bounds = covers(bandwidths, split) && evaluations.front().settings.shortcuts;
  for (Evaluation& evaluation : evaluations) {
    evaluation.settings.cluster.network = network;
    const Finding& known = evaluation.finding;
    evaluation.finding = {.compute_bound = known.compute_bound,
                          .bound = keeps_bounds ? known.bound : known.compute_bound};
  }
  bandwidths = split;
  bill = bill_of(cluster(), spare_npus);
  state = State::fixed;
  unfinished_searches = 0;
}

void Candidate::refuse(const std::exception& error) { refusal = sweep::reason_of(error); }

bool covers(const Split& first, const Split& second) {
  return std::ranges::equal(first, second, std::greater_equal{});
}

bool wins_over(const Candidate& one, double score, const Candidate& other, double other_score) {
  return std::tuple{score, one.bill.dollars, one.bill.watts, one.point} <
         std::tuple{other_score, other.bill.dollars, other.bill.watts, other.point};
}

}  // namespace astra::search::design
