#include "simulation/planning/branches.hpp"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

namespace astra::simulation::parallelism {

using workloads::Offloads;
using workloads::Zero;

bool Brancher::fits(Bytes peak, Bytes required) const {
  const Bytes memory = problem_.machine.npu.memory;
  return required <= memory &&
         static_cast<double>(peak.count) <= (1 - reserve_) * static_cast<double>(memory.count);
}

bool Brancher::fits(const Choices& choices) {
  if (problem_.machine.npu.memory == Bytes{}) return true;
  const workloads::MemoryUse use = bounds_.memory(choices);
  return fits(use.peak(), use.required) && use.fits_host(problem_.machine.npu);
}

bool Brancher::recomputes_needlessly(Choices choices) {
  if (choices.recomputes_some_layers()) return fits(space_.with_fewer_layers_recomputed(choices));
  const std::vector<workloads::Recompute>& all = space_.recomputations();
  if (exact_ || choices.recompute == all.front()) return false;
  choices.recompute = *(std::ranges::lower_bound(all, choices.recompute) - 1);
  return fits(choices);
}

bool Brancher::add_offloads(Choices choices, Shardings& found) {
  std::vector<Offloads> enough;
  for (const Offloads offload : space_.offloads(choices)) {
    const auto includes = [&](Offloads less) { return (offload & less) == less; };
    choices.offload = offload;
    if (std::ranges::any_of(enough, includes)) continue;
    if (offload != 0 && !space_.can_run(choices)) continue;
    if (!fits(choices)) {
      found.lacks_memory =
          found.lacks_memory || choices.zero != Zero::none || space_.zeros(choices).size() == 1;
      continue;
    }
    enough.push_back(offload);
    if (skips_plain_ && choices.is_plain()) continue;
    if (!recomputes_needlessly(choices)) found.plans.push_back(choices);
  }
  return !enough.empty();
}

Brancher::Shardings Brancher::shardings(Choices choices) {
  Shardings found;
  const std::vector<Zero> zeros = space_.zeros(choices);
  for (const Zero zero : std::views::reverse(zeros)) {
    choices.zero = zero;
    choices.shard_size = 0;
    if (!space_.can_run(choices)) continue;
    for (const std::uint32_t size : space_.shard_sizes(choices)) {
      choices.shard_size = size;
      if (size > 0 && !space_.can_run(choices)) continue;
      if (add_offloads(choices, found)) continue;
      if (size == 0) return found;  // Less ZeRO needs more memory still.
      break;
    }
  }
  return found;
}

bool Brancher::may_fit(const Choices& choices) {
  if (problem_.machine.npu.memory == Bytes{}) return true;
  const Bytes peak = bounds_.least_peak(choices);
  // A plan of one rank has no group, and so needs the least beside its tensors.
  return fits(peak, workloads::required_memory(problem_.model, space_.plan({}), peak));
}

std::vector<Branch> Brancher::grow(const Branch& branch) {
  using enum Branch::Step;
  Choices choices = branch.choices;
  std::vector<Branch> children;
  const auto add = [&](double bound, Branch::Step next, double estimate = 0) {
    bound = std::max(bound, branch.bound);
    children.push_back(
        {.estimate = std::max(estimate, bound), .bound = bound, .choices = choices, .next = next});
  };
  // Adds a child whose bound assumes the best place for every layer.
  const auto add_unplaced = [&](double bound, Branch::Step next) {
    add(bound, next, bound * bounds_.likely_ratio(choices));
  };
  // Where some NPUs are slow, the places of the stages rule out more plans than memory does.
  const bool places_first = !problem_.equal_speeds;
  const auto add_pipeline = [&] {
    add_unplaced(bounds_.pipeline(choices), places_first ? bound_stages : choose_sharding);
  };
  switch (branch.next) {
    case bound_compute:
      add(bounds_.compute(choices), bound_shape);
      break;
    case bound_shape:
      add_unplaced(bounds_.shape(choices), choose_stages);
      break;
    case choose_stages:
      for (const std::uint32_t pp : space_.pps()) {
        choices.split.pp = pp;
        choices.split.dp = space_.next_dp(choices);
        if (choices.split.dp > 0) add_unplaced(bounds_.mean_stage(choices), choose_replicas);
      }
      break;
    case choose_replicas:
      if (space_.can_run(space_.plainest(choices)) && !may_fit(space_.thriftiest(choices))) break;
      for (const bool data_outermost : space_.orders(choices)) {
        choices.data_outermost = data_outermost;
        if (space_.can_run(space_.plainest(choices)) && bounds_.suits_sites(choices)) {
          add(0, choose_recompute, branch.estimate);
        }
      }
      choices.data_outermost = false;
      choices.split.dp = space_.next_dp(choices, choices.split.dp);
      if (choices.split.dp > 0) add_unplaced(bounds_.mean_stage(choices), choose_replicas);
      break;
    case choose_recompute: {
      Choices sharded = space_.thriftiest(choices);
      sharded.recompute = choices.recompute;
      sharded.recomputed_eighths = choices.recomputed_eighths;
      const Choices plain = space_.plainest(choices);
      if (may_fit(sharded)) {
        add(0, choose_schedule, branch.estimate);
      } else if (const auto more = space_.with_more_layers_recomputed(plain)) {
        choices = *more;
        add_unplaced(bounds_.mean_stage(choices), choose_recompute);
      }
      const std::vector<workloads::Recompute>& all = space_.recomputations();
      const auto more = std::ranges::upper_bound(all, plain.recompute);
      if (more == all.end()) break;
      choices = plain;
      choices.recompute = *more;
      add_unplaced(bounds_.mean_stage(choices), choose_recompute);
      break;
    }
    case choose_schedule:
      for (const Choices plain = space_.plainest(branch.choices);
           const Interleaving& way : space_.interleavings(plain)) {
        choices = plain;
        choices.schedule = way.schedule;
        choices.vpp = way.vpp;
        if (skips_plain_ && choices.is_plain() && !space_.may_choose_to_offload_activations()) {
          continue;
        }
        if (!space_.can_run(choices)) {
          // Another share of the layers may divide among these chunks.
          const auto more = choices.recomputes_some_layers()
                                ? space_.with_more_layers_recomputed(choices)
                                : std::nullopt;
          if (!more) continue;
          choices = *more;
        }
        add_pipeline();
      }
      break;
    case choose_sharding: {
      const Shardings found = shardings(choices);
      for (const Choices& plan : found.plans) {
        choices = plan;
        add(0, places_first ? bound_traffic : bound_stages, branch.estimate);
      }
      if (!found.lacks_memory) break;
      if (const auto more = space_.with_more_layers_recomputed(branch.choices)) {
        choices = *more;
        add_pipeline();
      }
      break;
    }
    case bound_stages:
      add(bounds_.placed_pipeline(choices), places_first ? choose_sharding : bound_traffic);
      break;
    case bound_traffic:
      add(std::max(bounds_.traffic(choices), bounds_.slots(choices)), play_replica);
      break;
    case play_replica:
      add(bounds_.replica(choices), bounds_.has_estimate(choices) ? estimate_replica : simulate);
      break;
    case estimate_replica:
      add(0, simulate, bounds_.estimate(choices));
      break;
    case simulate:
      break;
  }
  return children;
}

std::optional<Choices> Brancher::smallest() {
  std::vector<std::pair<Bytes, Choices>> floors;
  for (Choices choices : space_.shapes()) {
    if (choices.micro_batch > space_.shapes().front().micro_batch) continue;
    for (const std::uint32_t pp : space_.pps()) {
      choices.split.pp = pp;
      choices.split.dp = space_.next_dp(choices);
      while (choices.split.dp > 0 &&
             !(space_.can_run(space_.plainest(choices)) && bounds_.suits_sites(choices))) {
        choices.split.dp = space_.next_dp(choices, choices.split.dp);
      }
      if (choices.split.dp == 0) continue;
      const Choices thrifty = space_.thriftiest(choices);
      floors.emplace_back(bounds_.least_peak(thrifty), thrifty);
    }
  }
  std::ranges::sort(floors);
  std::optional<Choices> best;
  Bytes least{INT64_MAX};
  for (const auto& [floor, choices] : floors) {
    if (workloads::required_memory(problem_.model, space_.plan(choices), floor) >= least) continue;
    const Bytes required = bounds_.memory(choices).required;
    if (required >= least) continue;
    least = required;
    best = choices;
  }
  return best;
}

}  // namespace astra::simulation::parallelism
