#include "simulation/planning/frontier.hpp"

#include <algorithm>
#include <functional>

namespace astra::simulation::parallelism {
namespace {

/// The share of one plan's residual that the others of its family are expected to have.
constexpr double kLikeness = 0.5;

}  // namespace

Frontier::Family Frontier::family_of(const Branch& branch) {
  Choices shared{.split = branch.choices.split, .data_outermost = branch.choices.data_outermost};
  // Playing a replica finds the cost of data-parallel traffic, which depends on these too. A
  // simulation finds contention, which depends mainly on the layout.
  if (branch.next != Branch::Step::simulate) {
    shared.micro_batch = branch.choices.micro_batch;
    shared.zero = branch.choices.zero;
    shared.shard_size = branch.choices.shard_size;
    shared.offload = branch.choices.offload;
    shared.schedule = branch.choices.schedule;
  }
  return {branch.next, shared};
}

double Frontier::score_of(const Branch& branch) const {
  const double seconds = branch.estimate * branch.handicap;
  if (branch.next < Branch::Step::play_replica) return seconds;
  const auto known = least_residual_.find(family_of(branch));
  return seconds + (known == least_residual_.end() ? 0 : kLikeness * known->second);
}

void Frontier::learn(const Branch& branch, double seconds) {
  if (branch.next < Branch::Step::play_replica) return;
  const double residual = std::max(seconds - branch.estimate, 0.0);
  double& least = least_residual_.try_emplace(family_of(branch), residual).first->second;
  least = std::min(least, residual);
}

void Frontier::push(const Branch& branch) {
  heap_.emplace_back(score_of(branch), branch);
  std::ranges::push_heap(heap_, std::greater{});
}

double Frontier::score() {
  while (score_of(heap_.front().second) > heap_.front().first) {
    std::ranges::pop_heap(heap_, std::greater{});
    heap_.back().first = score_of(heap_.back().second);
    std::ranges::push_heap(heap_, std::greater{});
  }
  return heap_.front().first;
}

Branch Frontier::pop() {
  static_cast<void>(score());
  std::ranges::pop_heap(heap_, std::greater{});
  const Branch branch = heap_.back().second;
  heap_.pop_back();
  return branch;
}

void Frontier::reorder() { std::ranges::make_heap(heap_, std::greater{}); }

}  // namespace astra::simulation::parallelism
