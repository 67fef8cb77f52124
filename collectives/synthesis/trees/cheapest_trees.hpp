#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "collectives/synthesis/trees/priced_ways.hpp"

namespace astra::collectives::synthesis {

/// Finds the cheapest tree from each root at given prices. That is exact, but for the choice of the
/// switches that a tree sums or copies in: that is a Steiner problem, and it searches locally.
class CheapestTrees {
 public:
  struct Found {
    std::vector<WayTree> trees;
    /// The cost of a byte of every group's buffer, on the cheapest of the trees.
    double cost = 0;
  };

  /// Keeps a reference, and adds to the groups' ways the paths that its trees take.
  explicit CheapestTrees(TreeProblem& problem) : problem_{problem}, paths_(problem.groups.size()) {}

  /// Finds the trees. `scale` is about their cost, and says what difference is as good as a tie.
  [[nodiscard]] Found find(std::span<const double> prices, bool free_paths, double scale);

  /// The work done so far, in the units of `TreeGrower::work`.
  [[nodiscard]] double work() const { return work_; }

 private:
  /// The members, and the switches that make trees of one direction cheaper.
  [[nodiscard]] std::vector<std::uint32_t> vertices_to_span(const TreeGroup& group,
                                                            const PricedWays& ways, bool inward);
  [[nodiscard]] std::vector<WayTree> span_vertices(std::uint32_t group, const PricedWays& ways,
                                                   double slack);
  [[nodiscard]] std::vector<WayTree> scatter(std::uint32_t group, const PricedWays& ways);
  [[nodiscard]] std::uint32_t way_between(std::uint32_t group, const PricedWays& ways,
                                          std::uint32_t from, std::uint32_t to);
  [[nodiscard]] double cost_of_best(std::span<const WayTree> trees,
                                    std::span<const double> prices) const;

  TreeProblem& problem_;
  /// The paths that it has added to each group's ways.
  std::vector<std::map<Way, std::uint32_t>> paths_;
  double work_ = 0;
};

}  // namespace astra::collectives::synthesis
