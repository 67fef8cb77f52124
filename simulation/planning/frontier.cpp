#include "simulation/planning/frontier.hpp"

#include <algorithm>
#include <functional>

namespace astra::simulation::parallelism {
namespace {

/// The share of one plan's surprise that the others of its family are expected to have.
constexpr double kLikeness = 0.5;

}  // namespace

Frontier::Family Frontier::family_of(const Branch& branch) {
  Choices shared{.split = branch.choices.split, .data_outermost = branch.choices.data_outermost};
  // A play finds data-parallel traffic, and a simulation contention that comes of the layout.
  if (branch.next != Branch::Step::simulate) {
    shared.micro_batch = branch.choices.micro_batch;
    shared.zero = branch.choices.zero;
    shared.shard_size = branch.choices.shard_size;
    shared.offload = branch.choices.offload;
    shared.schedule = branch.choices.schedule;
  }
  return {branch.next, shared};
}

double Frontier::promise_of(const Branch& branch) const {
  const double seconds = branch.estimate * branch.handicap;
  if (branch.next < Branch::Step::play_replica) return seconds;
  const auto known = least_surprise_.find(family_of(branch));
  return seconds + (known == least_surprise_.end() ? 0 : kLikeness * known->second);
}

void Frontier::learn(const Branch& branch, double seconds) {
  if (branch.next < Branch::Step::play_replica) return;
  const double surprise = std::max(seconds - branch.estimate, 0.0);
  double& least = least_surprise_.try_emplace(family_of(branch), surprise).first->second;
  least = std::min(least, surprise);
}

void Frontier::push(const Branch& branch) {
  heap_.emplace_back(promise_of(branch), branch);
  std::ranges::push_heap(heap_, std::greater{});
}

double Frontier::promise() {
  while (promise_of(heap_.front().second) > heap_.front().first) {
    std::ranges::pop_heap(heap_, std::greater{});
    heap_.back().first = promise_of(heap_.back().second);
    std::ranges::push_heap(heap_, std::greater{});
  }
  return heap_.front().first;
}

Branch Frontier::pop() {
  static_cast<void>(promise());
  std::ranges::pop_heap(heap_, std::greater{});
  const Branch branch = heap_.back().second;
  heap_.pop_back();
  return branch;
}

void Frontier::reorder() { std::ranges::make_heap(heap_, std::greater{}); }

}  // namespace astra::simulation::parallelism
