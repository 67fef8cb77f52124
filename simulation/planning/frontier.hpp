#pragma once

#include <map>
#include <utility>
#include <vector>

#include "simulation/planning/branches.hpp"

namespace astra::simulation::parallelism {

/// Branches that wait for a step, the most promising first. Where a step has shown a plan to be
/// slower than it seemed, plans much like it are put back, so that a search whose work is limited
/// does not spend it all on them.
class Frontier {
 public:
  void push(const Branch& branch);
  [[nodiscard]] bool empty() const { return heap_.empty(); }
  [[nodiscard]] std::size_t size() const { return heap_.size(); }
  /// The seconds that are expected of the first branch. There is one.
  [[nodiscard]] double promise();
  /// Takes the first branch. There is one.
  Branch pop();

  /// Its step gave the branch an estimate, or a time, of `seconds`.
  void learn(const Branch& branch, double seconds);

  /// Calls `drop` with each branch, and keeps those for which it gives false.
  void erase_if(const auto& drop) {
    std::erase_if(heap_, [&](const Entry& entry) { return drop(entry.second); });
    reorder();
  }

 private:
  using Entry = std::pair<double, Branch>;
  using Family = std::pair<Branch::Step, Choices>;

  [[nodiscard]] static Family family_of(const Branch& branch);
  [[nodiscard]] double promise_of(const Branch& branch) const;
  void reorder();

  std::vector<Entry> heap_;  ///< Each has the promise that it had when it was last looked at.
  std::map<Family, double> least_surprise_;
};

}  // namespace astra::simulation::parallelism
