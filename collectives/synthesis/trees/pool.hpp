#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "astra_core/linear_program.hpp"
#include "collectives/synthesis/trees/problem.hpp"

namespace astra::collectives::synthesis {

/// The seconds for which each link is in use, for each byte of the buffer.
[[nodiscard]] std::vector<double> link_times(const TreeProblem& problem,
                                             std::span<const WeightedTree> trees);

/// The trees that have been found, and the linear program that divides the data among them.
class TreePool {
 public:
  struct Division {
    std::vector<WeightedTree> trees;  ///< The trees that carry anything.
    std::vector<double> prices;  ///< The links' dual prices. Times the rates, they add up to 1.
  };

  /// Keeps a reference. `time` is near the best, and scales the program.
  TreePool(const TreeProblem& problem, double time);

  /// Takes the tree if it is new and would gain at the last division's prices, and says whether.
  bool offer(const WayTree& tree);
  /// Solves the linear program, or gives nothing if that would bring the pool's work past
  /// `most_work`.
  [[nodiscard]] std::optional<Division> divide(double most_work);

  /// An estimate of the work done so far, in the units of `TreeGrower::work`.
  [[nodiscard]] double work() const { return work_; }
  /// The same estimate for a first division among these trees.
  [[nodiscard]] static double first_work(const TreeProblem& problem,
                                         std::span<const WeightedTree> trees);

 private:
  struct Column {
    const WayTree* tree = nullptr;
    std::vector<LinearProgram::Entry> entries;
    double gain = 0;
  };

  [[nodiscard]] double demand(std::uint32_t group) const;
  [[nodiscard]] double reduced_gain(const Column& column) const;
  /// Starts the program anew with the columns that are of most use.
  void restart();

  const TreeProblem& problem_;
  double time_;
  double usual_latency_ = 0;
  /// The first row of each group's demands, and then the row count.
  std::vector<std::uint32_t> first_rows_;
  std::set<WayTree> trees_;
  std::vector<Column> columns_;
  std::optional<LinearProgram> program_;
  std::size_t handed_over_ = 0;
  std::vector<double> multipliers_;
  double work_ = 0;
};

}  // namespace astra::collectives::synthesis
