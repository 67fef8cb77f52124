#include "simulation/planning/space.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <ranges>
#include <set>

#include "workloads/transformer/planning/rules.hpp"
#include "workloads/transformer/planning/stack_rules.hpp"
#include "workloads/transformer/step/schedule.hpp"

namespace astra::simulation::parallelism {

using workloads::Offloads;
using workloads::PipelineSchedule;
using workloads::Plan;
using workloads::Recompute;
using workloads::Zero;

namespace {

// The largest values that are searched. A value that the user gives may be larger.
constexpr std::uint32_t kMostTp = 64;
constexpr std::uint32_t kMostCp = 64;
constexpr std::uint32_t kMostPp = 256;
constexpr std::uint32_t kMostEp = 4096;
constexpr std::uint32_t kMostVpp = 16;
constexpr std::uint32_t kMostMicroBatch = 64;
/// The ratio between the shard sizes that are tried, from a node upwards.
constexpr std::uint32_t kShardSizeRatio = 4;
constexpr double kAdamStateBytes = 12;
/// An optimiser state below this share of an NPU's memory is not worth offloading.
constexpr double kLeastShareOffloaded = 0.1;

/// The given value, or else the divisors of `whole` up to `most`. Every number divides 0.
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

Space::Space(const Problem& problem, bool only_plain)
    : problem_{problem},
      offers_{workloads::offers_of(problem.request.stack.framework)},
      parameters_{workloads::total_parameters(problem.model)},
      dps_{given_or_divisors(problem.request.dp, problem.request.global_batch,
                             problem.machine.npus)},
      recomputations_{problem.request.recompute} {
  const workloads::Model& model = problem.model;
  const Plan& request = problem.request;
  if (only_plain) {
    offers_.schedules.clear();
    std::erase_if(offers_.offloads,
                  [](Offloads set) { return (set & workloads::kOffloadActivations) != 0; });
  }
  if (request.recompute == Recompute::automatic) {
    recomputations_ = {Recompute::none, Recompute::selective, Recompute::full};
  }
  if (request.recompute == Recompute::automatic && !request.gives_recompute_layers()) {
    for (const std::uint8_t eighths : offers_.recomputed_eighths) {
      const std::uint32_t before = eighths_.empty() ? 0 : recomputed_layers(eighths_.back());
      const std::uint32_t layers = recomputed_layers(eighths);
      if (layers > before && layers < model.layers) eighths_.push_back(eighths);
    }
  }
  for (const topologies::Axis& axis : problem.topology.axes()) {
    if (axis.dimension > domains_.size()) domains_.push_back(axis.stride);
  }
  for (const std::uint32_t pp :
       given_or_divisors(request.pp, 0, std::min(problem.machine.npus, kMostPp))) {
    interleavings_[pp] = possible_interleavings(pp);
    if (!interleavings_[pp].empty()) pps_.push_back(pp);
    for (const Interleaving& way : interleavings_[pp]) {
      // A larger VPP has the same traits.
      if (way.vpp > 2 && &way != interleavings_[pp].data()) continue;
      may_choose_schedule_ = may_choose_schedule_ || way.schedule != Choices{}.schedule;
      const Plan made = plan({.split = {.pp = pp}, .vpp = way.vpp, .schedule = way.schedule});
      may_split_backward_ =
          may_split_backward_ || workloads::traits_of(made.pipeline_schedule).splits_backward;
      may_pair_passes_ = may_pair_passes_ || workloads::pairs_passes(made);
    }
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

std::vector<Interleaving> Space::possible_interleavings(std::uint32_t pp) const {
  const Plan& request = problem_.request;
  std::vector<Interleaving> ways;
  const auto add_if_possible = [&](PipelineSchedule schedule, std::uint32_t vpp) {
    Plan simplest = plan({.split = {.pp = pp}, .vpp = vpp, .schedule = schedule});
    simplest.global_batch = simplest.schedule_table ? simplest.schedule_table->micro_batches : 1;
    simplest.shard_size = simplest.offload = 0;
    if (workloads::is_possible(problem_.model, simplest, pp)) ways.push_back({schedule, vpp});
  };
  const bool interleaves = request.pipeline_schedule == PipelineSchedule::interleaved;
  const std::uint32_t fixed = request.vpp > 0 ? request.vpp : workloads::vpp_of_schedule(request);
  for (const std::uint32_t vpp : given_or_divisors(fixed, 0, kMostVpp)) {
    if (vpp > 1 || fixed > 0 || !interleaves) add_if_possible(Choices{}.schedule, vpp);
  }
  if (request.gives_schedule() || pp == 1) return ways;
  for (const PipelineSchedule schedule : offers_.schedules) {
    const std::uint32_t vpp = workloads::traits_of(schedule).vpp;
    if (vpp > 0 && (fixed == 0 || fixed == vpp)) add_if_possible(schedule, vpp);
  }
  return ways;
}

void Space::add_shapes(const Split& split) {
  Plan smallest = plan({split});
  // What concerns whole pipelines and all replicas is checked once those are known.
  smallest.pipeline_schedule = Choices{}.schedule;
  smallest.chunk_layers.clear();
  smallest.shard_size = smallest.offload = 0;
  smallest.global_batch = smallest.dp = least_dp(split);
  if (pps_.empty() || !workloads::is_possible(problem_.model, smallest, problem_.machine.npus))
    return;
  const Plan& request = problem_.request;
  for (const std::uint32_t micro_batch :
       given_or_divisors(request.micro_batch, request.global_batch, kMostMicroBatch)) {
    Choices shape{.split = split, .micro_batch = micro_batch, .recompute = recomputations_.front()};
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
    workloads::check_plan(problem_.model, narrowest, npus);
    throw InputError{{}, "no plan has all the values that are given", "leave some of them out"};
  }
  // If even this step is too long to simulate, the best of the plans that are left means little.
  Choices widest = shapes_.front();
  widest.split.dp = next_dp(widest);
  workloads::check_plan(problem_.model, plan(plainest(widest)), npus);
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

std::uint32_t Space::recomputed_layers(std::uint8_t eighths) const {
  return ((problem_.model.layers * eighths) + (kAllEighths / 2)) / kAllEighths;
}

std::optional<Choices> Space::with_more_layers_recomputed(Choices choices) const {
  if (choices.recompute != Recompute::none && !choices.recomputes_some_layers())
    return std::nullopt;
  const std::uint8_t above = choices.recomputes_some_layers() ? choices.recomputed_eighths : 0;
  choices.recompute = Recompute::full;
  for (const std::uint8_t eighths : eighths_) {
    choices.recomputed_eighths = eighths;
    if (eighths > above && can_run(choices)) return choices;
  }
  return std::nullopt;
}

Choices Space::with_fewer_layers_recomputed(Choices choices) const {
  const std::uint8_t below = choices.recomputed_eighths;
  for (const std::uint8_t eighths : std::views::reverse(eighths_)) {
    choices.recomputed_eighths = eighths;
    if (eighths < below && can_run(choices)) return choices;
  }
  choices.recompute = recomputations_.front();
  choices.recomputed_eighths = kAllEighths;
  return choices;
}

std::vector<Zero> Space::zeros(const Choices& choices) const {
  const Plan& request = problem_.request;
  if (request.offloads(workloads::kOffloadWeights) && !request.gives_zero()) return {Zero::weights};
  if (!chooses_zero(choices.split)) return {request.zero};
  // ZeRO 1 is the cheaper way to save memory.
  if (choices.recomputes_some_layers()) return {Zero::optimizer, Zero::gradients, Zero::weights};
  return {Zero::none, Zero::optimizer, Zero::gradients, Zero::weights};
}

std::vector<std::uint32_t> Space::shard_sizes(const Choices& choices) const {
  std::vector<std::uint32_t> sizes{0};
  const Plan& request = problem_.request;
  if (request.shard_size > 0 || request.local_steps > 1 || choices.zero == Zero::none) return sizes;
  const Split& split = choices.split;
  const bool keeps_pipelines =
      choices.data_outermost || request.order.back() == workloads::ParallelAxis::data;
  const std::uint32_t replica = split.tp * (keeps_pipelines ? split.pp : 1);
  const std::uint32_t replicas = split.dp * split.cp;
  const auto add = [&](std::uint32_t npus) {
    const std::uint32_t size = npus / replica;
    if (npus % replica == 0 && size > 1 && size < replicas && replicas % size == 0) {
      sizes.push_back(size);
    }
  };
  // ZeRO 1 exchanges once a step, so a smaller group pays only if it keeps off a slow network.
  const bool each_pass = choices.zero >= Zero::gradients;
  for (std::size_t index = each_pass ? 0 : 1; index < domains_.size(); ++index)
    add(domains_[index]);
  if (each_pass && !domains_.empty()) {
    for (std::uint32_t npus = kShardSizeRatio * domains_.front(); npus < problem_.machine.npus;
         npus *= kShardSizeRatio) {
      add(npus);
    }
  }
  std::sort(sizes.begin() + 1, sizes.end(), std::greater{});
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  return sizes;
}

std::vector<Offloads> Space::offloads(const Choices& choices) const {
  const workloads::Npu& npu = problem_.machine.npu;
  if (problem_.request.gives_offload() || npu.memory == Bytes{} ||
      npu.host_bandwidth == Bandwidth{}) {
    return {0};
  }
  const Split& split = choices.split;
  const bool is_sharded = problem_.request.zero != Zero::none;
  const double holders = 1.0 * split.tp * split.pp * (is_sharded ? split.dp * split.cp : 1);
  const bool is_state_large = kAdamStateBytes * parameters_ / holders >=
                              kLeastShareOffloaded * static_cast<double>(npu.memory.count);
  std::vector<Offloads> sets = offers_.offloads;
  std::erase_if(sets, [&](Offloads set) {
    return ((set & workloads::kOffloadOptimizer) != 0 && !is_state_large) ||
           ((set & workloads::kOffloadWeights) != 0 && choices.zero != Zero::weights);
  });
  return sets;
}

bool Space::may_choose_to_offload_activations() const {
  return std::ranges::any_of(
      offloads({}), [](Offloads set) { return (set & workloads::kOffloadActivations) != 0; });
}

bool Space::can_run(const Choices& choices) const {
  const Plan made = plan(choices);
  if (!workloads::is_possible(problem_.model, made, problem_.machine.npus)) return false;
  if (choices.recomputes_some_layers() && offers_.recomputes_by_chunk &&
      recomputed_layers(choices.recomputed_eighths) % workloads::model_chunks(made) != 0) {
    return false;
  }
  return !problem_.heeds_stack || workloads::stack_can_run(problem_.model, made);
}

// The first of each list may break a stack's rule that a later one keeps. Megatron offloads no
// optimiser under ZeRO 0, and torchtitan's 1F1B needs whole rounds where ZB-V does not.
Choices Space::plainest(Choices choices) const {
  const std::vector<Zero> stages = zeros(choices);
  const std::vector<Interleaving>& ways = interleavings(choices);
  const auto with = [&](const Interleaving& way, Zero zero) {
    choices.schedule = way.schedule;
    choices.vpp = way.vpp;
    choices.zero = zero;
    return choices;
  };
  for (const Interleaving& way : ways) {
    if (way.vpp > 2 && &way != ways.data()) continue;  // A larger VPP keeps no more rules.
    for (const Zero zero : stages) {
      if (can_run(with(way, zero))) return choices;
    }
  }
  return with(ways.front(), stages.front());
}

Choices Space::thriftiest(Choices choices) const {
  choices.recompute = recomputations_.back();
  choices.recomputed_eighths = kAllEighths;
  choices = plainest(choices);
  Choices sharded = choices;
  for (const Zero zero : zeros(choices)) {
    sharded.zero = zero;
    if (can_run(sharded)) choices = sharded;
  }
  sharded = choices;
  sharded.offload = offloads(choices).back();
  return sharded.offload != 0 && can_run(sharded) ? sharded : choices;
}

std::int64_t Space::plan_count() const {
  std::map<Split, std::int64_t> by_split;  // The plans of a split, for one micro-batch size.
  std::int64_t plans = 0;
  for_each_split([&](Choices choices) {
    std::int64_t& count = by_split[choices.split];
    for (const bool data_outermost : count == 0 ? orders(choices) : std::vector<bool>{}) {
      choices.data_outermost = data_outermost;
      for (const Zero zero : zeros(choices)) {
        choices.zero = zero;
        const bool has_shares = zero != Zero::none || !chooses_zero(choices.split);
        count += (std::ssize(recomputations_) + (has_shares ? std::ssize(eighths_) : 0)) *
                 std::ssize(interleavings(choices)) * std::ssize(shard_sizes(choices)) *
                 std::ssize(offloads(choices));
      }
    }
    plans += count;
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
  if (choices.data_outermost) made.order = workloads::kDataOutermost;
  if (choices.recomputes_some_layers()) {
    made.recompute_layers = 1.0 * choices.recomputed_eighths / kAllEighths;
  }
  if (choices.schedule != Choices{}.schedule) made.pipeline_schedule = choices.schedule;
  if (choices.shard_size > 0) made.shard_size = choices.shard_size;
  made.offload |= choices.offload;
  return made;
}

}  // namespace astra::simulation::parallelism
