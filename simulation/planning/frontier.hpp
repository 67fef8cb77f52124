#pragma once

#include <map>
#include <utility>
#include <vector>

#include "simulation/planning/branches.hpp"

namespace astra::simulation::parallelism {

/// The open branches of the search, lowest score first. A score is the seconds that a branch's best
/// plan is expected to take. Where a step shows a plan to be slower than expected, the scores of
/// similar plans rise, so that a search with limited work does not spend it all on them.
class Frontier {
 public:
  void push(const Branch& branch);
  [[nodiscard]] bool empty() const { return heap_.empty(); }
  [[nodiscard]] std::size_t size() const { return heap_.size(); }
  /// The score of the first branch. The frontier must not be empty.
  [[nodiscard]] double score();
  /// Takes the first branch. The frontier must not be empty.
  Branch pop();

  /// Notes that the branch's step gave it an estimate, or a time, of `seconds`.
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
  [[nodiscard]] double score_of(const Branch& branch) const;
  void reorder();

  /// Each entry has the score that it had when it was last looked at.
  std::vector<Entry> heap_;
  std::map<Family, double>
      least_residual_;  ///< The least by which a family's plans have exceeded their estimates.
};

}  // namespace astra::simulation::parallelism
