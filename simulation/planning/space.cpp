#include "simulation/planning/space.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "workloads/transformer/planning/rules.hpp"
#include "workloads/transformer/planning/stack_rules.hpp"

namespace astra::parallelism {
namespace {

// A value that the user gives may be larger.
constexpr std::uint32_t kMostTp = 64;
constexpr std::uint32_t kMostCp = 64;
constexpr std::uint32_t kMostPp = 256;
constexpr std::uint32_t kMostEp = 4096;
constexpr std::uint32_t kMostVpp = 16;
constexpr std::uint32_t kMostMicroBatch = 64;

/// The given value, or else those from 1 to `most`. Any of them divides a `whole` of 0.
std::vector<std::uint32_t> given_or_divisors(std::uint32_t given, std::uint32_t whole,
                                             std::uint32_t most) {
  if (given > 0) return {given};
  std::vector<std::uint32_t> values;
  for (std::uint32_t value = 1; value <= most; ++value) {
    if (whole % value == 0) values.push_back(value);
  }
  return values;
}

}  // namespace

std::uint32_t least_dp(const Split& split) {
  const std::uint32_t experts = split.ep * split.etp;
  return experts / std::gcd(experts, split.tp * split.cp);
}

Space::Space(const Problem& problem)
    : problem_{problem},
      dps_{given_or_divisors(problem.request.dp, problem.request.global_batch,
                             problem.machine.npus)},
      recomputations_{problem.request.recompute} {
  const Model& model = problem.model;
  const Plan& request = problem.request;
  if (request.recompute == Recompute::automatic) {
    recomputations_ = {Recompute::none, Recompute::selective, Recompute::full};
  }
  for (const std::uint32_t pp :
       given_or_divisors(request.pp, 0, std::min(problem.machine.npus, kMostPp))) {
    vpps_[pp] = possible_vpps(pp);
    if (!vpps_[pp].empty()) pps_.push_back(pp);
  }
  const bool has_experts = model.expert_layers() > 0;
  const auto eps = given_or_divisors(request.ep, has_experts ? model.experts : 1, kMostEp);
  for (const std::uint32_t tp : given_or_divisors(request.tp, model.heads, kMostTp)) {
    for (const std::uint32_t cp : given_or_divisors(request.cp, request.seq_len, kMostCp)) {
      for (const std::uint32_t ep : eps) {
        add_shapes({.tp = tp, .cp = cp, .ep = ep, .etp = std::max(request.etp, 1U)});
        if (has_experts && request.etp == 0 && tp > 1) {
          add_shapes({.tp = tp, .cp = cp, .ep = ep, .etp = tp});
        }
      }
    }
  }
  refuse_if_empty();
}

std::vector<std::uint32_t> Space::possible_vpps(std::uint32_t pp) const {
  const std::uint32_t least = complete_plan(problem_.model, problem_.request, 1).vpp;
  std::vector<std::uint32_t> vpps = given_or_divisors(problem_.request.vpp, 0, kMostVpp);
  std::erase_if(vpps, [&](std::uint32_t vpp) {
    const Choices simplest{{.pp = pp}, problem_.request.global_batch, Recompute::none, vpp};
    return vpp < least || !is_possible(problem_.model, plan(simplest), pp);
  });
  return vpps;
}

void Space::add_shapes(const Split& split) {
  Plan smallest = plan({split});
  smallest.global_batch = smallest.dp = least_dp(split);
  if (pps_.empty() || !is_possible(problem_.model, smallest, problem_.machine.npus)) return;
  const Plan& request = problem_.request;
  for (const std::uint32_t micro_batch :
       given_or_divisors(request.micro_batch, request.global_batch, kMostMicroBatch)) {
    Choices shape{split, micro_batch, recomputations_.front()};
    if (std::ranges::any_of(pps_, [&](std::uint32_t pp) {
          shape.split.pp = pp;
          return next_dp(shape) > 0;
        })) {
      shapes_.push_back(shape);
    }
  }
}

void Space::refuse_if_empty() const {
  const std::uint32_t npus = problem_.machine.npus;
  if (shapes_.empty()) {
    Plan narrowest = problem_.request;
    narrowest.dp = std::max(narrowest.dp, 1U);
    check_plan(problem_.model, narrowest, npus);
    throw InputError{{}, "no plan has all the values that are given", "leave some of them out"};
  }
  // If even this step is too long to simulate, the best of the plans that are left means little.
  Choices widest = shapes_.front();
  widest.split.dp = next_dp(widest);
  check_plan(problem_.model, plan(plainest(widest)), npus);
}

std::uint32_t Space::next_dp(const Choices& choices, std::uint32_t above) const {
  const Split& split = choices.split;
  const std::uint32_t npus = problem_.machine.npus;
  const std::uint32_t most = std::min(above - 1, npus / split.tp / split.cp / split.pp);
  if (problem_.request.global_batch % choices.micro_batch != 0) return 0;
  const std::uint32_t micro_batches = problem_.request.global_batch / choices.micro_batch;
  const std::uint32_t unit = least_dp(split);
  for (auto next = std::ranges::upper_bound(dps_, most); next != dps_.begin();) {
    const std::uint32_t dp = *--next;
    if (problem_.must_fill && dp * split.tp * split.cp * split.pp != npus) return 0;
    if (dp % unit == 0 && micro_batches % dp == 0) return dp;
  }
  return 0;
}

bool Space::chooses_order(const Split& split) const {
  return !problem_.request.gives_order() && split.pp > 1 && split.dp > 1;
}

bool Space::chooses_zero(const Split& split) const {
  const bool has_expert_replicas =
      problem_.model.expert_layers() > 0 && split.tp * split.cp * split.dp > split.ep * split.etp;
  return !problem_.request.gives_zero() && (split.dp * split.cp > 1 || has_expert_replicas);
}

std::vector<bool> Space::orders(const Choices& choices) const {
  if (chooses_order(choices.split)) return {false, true};
  return {false};
}

std::vector<Zero> Space::zeros(const Choices& choices) const {
  if (!chooses_zero(choices.split)) return {problem_.request.zero};
  return {Zero::none, Zero::optimizer, Zero::gradients, Zero::weights};
}

bool Space::can_run(const Choices& choices) const {
  const Plan made = plan(choices);
  return stack_can_run(problem_.model, made) &&
         is_possible(problem_.model, made, problem_.machine.npus);
}

Choices Space::plainest(Choices choices) const {
  choices.vpp = vpps(choices).front();
  choices.zero = zeros(choices).front();
  return choices;
}

Choices Space::thriftiest(Choices choices) const {
  choices = plainest(choices);
  choices.recompute = recomputations_.back();
  Choices sharded = choices;
  for (const Zero zero : zeros(choices)) {
    sharded.zero = zero;
    if (can_run(sharded)) choices = sharded;
  }
  return choices;
}

std::int64_t Space::plan_count() const {
  std::int64_t plans = 0;
  for_each_split([&](const Choices& choices) {
    plans += std::ssize(recomputations_) * std::ssize(vpps(choices)) *
             (chooses_order(choices.split) ? 2 : 1) * (chooses_zero(choices.split) ? 4 : 1);
  });
  return plans;
}

bool Space::has_splits(std::size_t count) const {
  std::set<Split> splits;
  for_each_split([&](const Choices& choices) {
    if (splits.size() < count && can_run(plainest(choices))) splits.insert(choices.split);
  });
  return splits.size() == count;
}

Plan Space::plan(const Choices& choices) const {
  Plan made = problem_.request;
  made.tp = choices.split.tp;
  made.cp = choices.split.cp;
  made.pp = choices.split.pp;
  made.dp = choices.split.dp;
  made.ep = choices.split.ep;
  made.etp = choices.split.etp;
  made.micro_batch = choices.micro_batch;
  made.recompute = choices.recompute;
  made.vpp = choices.vpp;
  made.zero = choices.zero;
  if (choices.data_outermost) made.order = kDataOutermost;
  return made;
}

}  // namespace astra::parallelism
