#include "simulation/planning/standings.hpp"

#include <algorithm>
#include <set>
#include <tuple>

namespace astra::simulation::parallelism {

void Standings::add(TriedPlan trial) {
  if (one_a_split_) {
    Time& best = split_limits_.try_emplace(trial.choices.split, trial.time).first->second;
    best = std::min(best, trial.time);
  }
  const auto rank = [](const TriedPlan& one) {
    return std::tie(one.time, one.peak_memory, one.choices);
  };
  const auto place = std::ranges::lower_bound(trials_, rank(trial), {}, rank);
  trials_.insert(place, std::move(trial));
  if (const auto ahead = leaders(); ahead.size() == places_) {
    limit_ = std::min(limit_, ahead.back()->time);
  }
}

bool Standings::admits(const Split& split, Time bound) const {
  if (bound > limit_) return false;
  const auto own = split_limits_.find(split);
  return own == split_limits_.end() || bound <= own->second;
}

std::vector<const TriedPlan*> Standings::leaders() const {
  std::vector<const TriedPlan*> ahead;
  std::set<Split> seen;
  for (const TriedPlan& trial : trials_) {
    if (ahead.size() == places_) break;
    if (seen.insert(trial.choices.split).second || !one_a_split_) ahead.push_back(&trial);
  }
  return ahead;
}

}  // namespace astra::simulation::parallelism
