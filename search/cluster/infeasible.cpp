#include "search/cluster/infeasible.hpp"

#include <algorithm>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "astra_core/facts/unit.hpp"
#include "simulation/settings/resolve.hpp"

namespace astra::search::design {

using simulation::UsageError;

namespace {

constexpr std::string_view kHowToPriceACluster =
    "give the cluster prices, as with --set cluster.prices.npu=30000USD and "
    "--set \"cluster.prices.nic=1500USD per 400Gb/s\"";

std::string describe_values(const Candidate& candidate) {
  return fmt::format("design {} ({})", candidate.point + 1, fmt::join(candidate.values, ", "));
}

}  // namespace

void require_figures(const Candidate& candidate, const Goal& goal) {
  const Objective objective = goal.measure.objective;
  const simulation::Cluster& cluster = candidate.cluster();
  if (candidate.bill.dollars == 0 &&
      (goal.budget < kUnlimited || objective == Objective::perf_per_cost)) {
    throw UsageError{
        fmt::format("{} needs prices, and {} has none",
                    goal.budget < kUnlimited ? "a budget" : "perf-per-cost", cluster.name),
        kHowToPriceACluster};
  }
  if (candidate.bill.watts == 0 &&
      (goal.power < kUnlimited || objective == Objective::perf_per_watt)) {
    throw UsageError{
        fmt::format("{} needs the power of an NPU, and {} does not give it",
                    goal.power < kUnlimited ? "a limit on power" : "perf-per-watt", cluster.name),
        "add --set cluster.npu.power=700W, or the like"};
  }
}

void require_like_bills(const Candidates& candidates, const Goal& goal) {
  if (goal.budget == kUnlimited && goal.measure.objective != Objective::perf_per_cost) return;
  const auto first_that = [&](bool prices_npus) {
    return std::ranges::find_if(candidates, [&](const Candidate& candidate) {
      return candidate.refusal.empty() && candidate.cluster().prices.npu.has_value() == prices_npus;
    });
  };
  const auto priced = first_that(true);
  const auto unpriced = first_that(false);
  if (priced == candidates.end() || unpriced == candidates.end()) return;
  throw UsageError{fmt::format("{} has a price for its NPUs and {} has none, so their costs do not "
                               "compare",
                               describe_values(*priced), describe_values(*unpriced)),
                   "give each cluster its prices.npu"};
}

void require_a_design(const Candidates& candidates, const Goal& goal) {
  const Candidate* cheapest = nullptr;  // Of those within the limit on power.
  const Candidate* coolest = nullptr;
  const Candidate* largest_refused = nullptr;
  for (const Candidate& candidate : candidates) {
    if (candidate.is_eligible(goal)) return;
    if (!candidate.can_be_built) continue;
    const Bill& bill = candidate.bill;
    if (!candidate.refusal.empty()) {
      const bool is_larger = largest_refused == nullptr || bill.watts > largest_refused->bill.watts;
      if (bill.is_within(goal) && is_larger) largest_refused = &candidate;
      continue;
    }
    if (coolest == nullptr || bill.watts < coolest->bill.watts) coolest = &candidate;
    if (bill.watts <= goal.power &&
        (cheapest == nullptr || bill.dollars < cheapest->bill.dollars)) {
      cheapest = &candidate;
    }
  }
  if (largest_refused != nullptr || coolest == nullptr) {
    const Candidate& refused = largest_refused != nullptr ? *largest_refused : candidates.front();
    constexpr std::string_view kBeforeHint = "; hint: ";
    const std::string_view reason = refused.refusal;
    const std::size_t hint = std::min(reason.rfind(kBeforeHint), reason.size());
    throw InputError{{},
                     fmt::format("no design{} can run the job; of {}: {}",
                                 goal.has_limit() ? " within the budget and the power" : "",
                                 describe_values(refused), reason.substr(0, hint)),
                     reason.substr(std::min(hint + kBeforeHint.size(), reason.size()))};
  }
  if (cheapest == nullptr) {
    throw InputError{
        {"--power"},
        fmt::format("no design is within the limit on power of {}; the least is {}, of {}",
                    unit::watts.format(goal.power), unit::watts.format(coolest->bill.watts),
                    describe_values(*coolest)),
        "raise it, or let --vary npus take fewer"};
  }
  throw InputError{{"--budget"},
                   fmt::format("the budget of {} buys no design; the cheapest is {}, at {}",
                               format_dollars(goal.budget), describe_values(*cheapest),
                               format_dollars(cheapest->bill.dollars)),
                   "raise it, or let --vary npus take fewer"};
}

}  // namespace astra::search::design
