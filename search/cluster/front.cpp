#include "search/cluster/front.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <queue>
#include <tuple>
#include <utility>

#include "search/cluster/free_bandwidth.hpp"
#include "search/pareto.hpp"

namespace astra::search::design {
namespace {

/// A free bandwidth is on the front at these multiples of what its design has.
constexpr auto kVariantFactors = std::to_array({4.0, 2.0, 0.5, 0.25, 0.125, 0.0625});
/// No one budget may take more than this share of the work.
constexpr double kShareForABudget = 0.25;

bool may_be_on_front(const Candidate& candidate, const Goal& goal) {
  return candidate.is_eligible(goal) && candidate.state == Candidate::State::fixed &&
         candidate.bill.dollars > 0;
}

void add_scaled_variants(BranchAndBound& searcher) {
  const Goal& goal = searcher.goal();
  for (std::size_t index = 0, given = searcher.candidates().size(); index < given; ++index) {
    const Candidate& candidate = searcher.candidates()[index];
    if (!candidate.free || candidate.is_variant || !candidate.is_eligible(goal)) continue;
    if (candidate.state != Candidate::State::fixed)
      searcher.add(scaled_variant(candidate, goal, 1));
    for (const double factor : kVariantFactors) {
      Candidate variant = scaled_variant(candidate, goal, factor);
      if (variant.is_eligible(goal)) searcher.add(std::move(variant));
    }
  }
}

}  // namespace

bool seek_front(BranchAndBound& searcher, double work_limit) {
  const Goal& goal = searcher.goal();
  const Measure measure = goal.measure.time_alone();
  const double end = searcher.work() + work_limit;
  add_scaled_variants(searcher);
  std::vector<double> costs;
  for (const Candidate& candidate : searcher.candidates()) {
    if (may_be_on_front(candidate, goal)) costs.push_back(candidate.bill.dollars);
  }
  std::ranges::sort(costs);
  costs.erase(std::unique(costs.begin(), costs.end()), costs.end());

  // The ranges of `costs` in which the best design is not yet known, the widest first.
  std::priority_queue<std::tuple<double, std::size_t, std::size_t>> runs;
  const auto add_run = [&](std::size_t first, std::size_t last) {
    if (first < last) runs.emplace(costs[last - 1] / costs[first], first, last);
  };
  const auto place_of = [&](double cost) {
    return static_cast<std::size_t>(std::ranges::lower_bound(costs, cost) - costs.begin());
  };
  add_run(0, costs.size());
  bool finished = true;
  for (bool is_first = true; !runs.empty(); is_first = false) {
    const auto [width, first, last] = runs.top();
    runs.pop();
    const std::size_t middle =
        is_first ? last - 1
                 : std::clamp(place_of(std::sqrt(costs[first] * costs[last - 1])), first, last - 1);
    const Admits admits = [&](const Candidate& candidate) {
      return may_be_on_front(candidate, goal) && candidate.bill.dollars <= costs[middle];
    };
    if (!searcher.run({.measure = measure,
                       .admits = admits,
                       .work_limit = std::min(end - searcher.work(), kShareForABudget * work_limit),
                       .tolerance = kFrontTolerance})) {
      if (searcher.work() >= end) return false;
      finished = false;
    }
    const Candidate* best = incumbent_of(searcher.candidates(), measure, admits);
    if (best != nullptr) add_run(first, place_of(best->bill.dollars));
    add_run(middle + 1, last);
  }
  return finished;
}

std::vector<const Candidate*> known_front(const Candidates& candidates, const Goal& goal) {
  const Measure measure = goal.measure.time_alone();
  std::vector<const Candidate*> simulated;
  std::vector<Tradeoff> tradeoffs;
  for (const Candidate& candidate : candidates) {
    if (!may_be_on_front(candidate, goal) || candidate.score(measure) == kUnlimited) continue;
    simulated.push_back(&candidate);
    tradeoffs.push_back({.cost = candidate.bill.dollars, .time = candidate.score(measure)});
  }
  std::vector<const Candidate*> front;
  for (const std::size_t index : pareto_front(tradeoffs)) front.push_back(simulated[index]);
  return front;
}

}  // namespace astra::search::design
