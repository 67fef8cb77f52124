#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "collectives/synthesis/trees/problem.hpp"

namespace astra::collectives::synthesis {

/// Grows trees edge by edge, at prices that rise exponentially with each link's load, so that a
/// tree goes round what it and the trees before it have filled.
class TreeGrower {
 public:
  /// Keeps a reference. The problem's groups may gain ways between calls.
  explicit TreeGrower(const TreeProblem& problem);

  /// Sets each link's price by its logarithm, to which a second of load then adds `steepness`.
  void set_prices(std::vector<double> levels, double steepness);
  [[nodiscard]] std::span<const double> prices() const { return prices_; }

  /// Grows a tree that carries `amount`. Its load stays on the links until it is removed.
  [[nodiscard]] WayTree grow(std::uint32_t group, std::uint32_t root, double amount);
  void remove(const WeightedTree& grown);

  /// The work done so far, as the number of ways that were priced.
  [[nodiscard]] double work() const { return work_; }

 private:
  /// A group's ways, by vertex.
  struct Fans {
    std::vector<std::vector<std::uint32_t>> out_of;
    std::vector<std::vector<std::uint32_t>> into;
    std::uint32_t ways = 0;
    double mean_latency = 0;
  };

  [[nodiscard]] const Fans& fans_of(std::uint32_t group);
  [[nodiscard]] std::vector<std::uint32_t> grow_edges(std::uint32_t group, std::uint32_t root,
                                                      bool inward, double amount);
  void charge(const Way& way, double amount);

  const TreeProblem& problem_;
  std::vector<Fans> fans_;
  std::vector<double> levels_;
  std::vector<double> prices_;
  double steepness_ = 0;
  /// The mean cost of an edge in the last tree, which is the unit of a penalty on depth.
  double edge_cost_ = 0;
  double work_ = 0;
};

}  // namespace astra::collectives::synthesis
