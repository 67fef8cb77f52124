#include "search/parallelism/space.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "workloads/transformer/planning/rules.hpp"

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
  std::vector<std::uint32_t> values(most);
  std::iota(values.begin(), values.end(), 1U);
  std::erase_if(values, [&](std::uint32_t value) { return whole % value != 0; });
  return values;
}

}  // namespace

Space::Space(const Problem& problem, bool hold_zero)
    : problem_{problem},
      hold_zero_{hold_zero},
      micro_batches_{given_or_divisors(problem.request.micro_batch, problem.request.global_batch,
                                       kMostMicroBatch)},
      recomputations_{problem.request.recompute} {
  const Model& model = problem.model;
  const Plan& request = problem.request;
  const std::uint32_t npus = problem.machine.npus;
  if (request.recompute == Recompute::automatic) {
    recomputations_ = {Recompute::none, Recompute::selective, Recompute::full};
  }
  const bool has_experts = model.expert_layers() > 0;
  const auto tps = given_or_divisors(request.tp, model.heads, kMostTp);
  const auto cps = given_or_divisors(request.cp, request.seq_len, kMostCp);
  const auto eps = given_or_divisors(request.ep, has_experts ? model.experts : 1, kMostEp);
  for (const std::uint32_t pp : given_or_divisors(request.pp, 0, std::min(npus, kMostPp))) {
    vpps_[pp] = possible_vpps(pp);
    if (vpps_[pp].empty()) continue;
    for (const std::uint32_t tp : tps) {
      for (const std::uint32_t cp : cps) {
        for (const std::uint32_t ep : eps) {
          add_split({tp, cp, pp, request.dp, ep, std::max(request.etp, 1U)});
          if (has_experts && request.etp == 0 && tp > 1)
            add_split({tp, cp, pp, request.dp, ep, tp});
        }
      }
    }
  }
  if (!splits_.empty()) {
    // If even this step is too long to simulate, the best of the plans that are left means little.
    const Split& widest = *std::ranges::max_element(splits_, {}, &Split::dp);
    check_plan(model, plan({widest, micro_batches_.front(), Recompute::none, vpps(widest).front()}),
               npus);
    return;
  }
  Plan narrowest = request;
  narrowest.dp = std::max(request.dp, 1U);
  check_plan(model, narrowest, npus);
  throw InputError{{}, "no plan has all the values that are given", "leave some of them out"};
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

void Space::add_split(Split split) {
  if (split.dp == 0) {
    split.dp = widest_dp(plan({split, micro_batches_.front()}), problem_.machine.npus);
  }
  if (split.dp > 0 && !micro_batches(split).empty()) splits_.push_back(split);
}

std::vector<std::uint32_t> Space::micro_batches(const Split& split) const {
  Plan tried = plan({split, 1, Recompute::none, vpps(split).front()});
  std::vector<std::uint32_t> possible = micro_batches_;
  std::erase_if(possible, [&](std::uint32_t micro_batch) {
    tried.micro_batch = micro_batch;
    return tried.global_batch / micro_batch % split.dp != 0 ||
           !is_possible(problem_.model, tried, problem_.machine.npus);
  });
  return possible;
}

std::vector<Zero> Space::zeros(const Split& split) const {
  const Plan any = plan({split});
  const bool can_shard =
      any.replicas() > 1 || (problem_.model.expert_layers() > 0 && any.expert_replicas() > 1);
  if (hold_zero_ || !can_shard) return {problem_.request.zero};
  return {Zero::none, Zero::optimizer, Zero::gradients, Zero::weights};
}

std::int64_t Space::plan_count(const Split& split) const {
  return std::ssize(micro_batches(split)) * std::ssize(recomputations_) * std::ssize(vpps(split)) *
         std::ssize(zeros(split));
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
  return made;
}

}  // namespace astra::parallelism
