#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "search/cluster/price_margins.hpp"
#include "search/sweep/run.hpp"
#include "simulation/result.hpp"

// The best design of a space, and its defence: the rivals, the Pareto front, the price margins and
// each workload's own best design.

namespace astra::search::design {

struct SearchOptions {
  /// The limit on work, as `WorkMeter` counts it. The first design is simulated whatever it takes.
  double work_limit = 80;
  std::size_t rivals = 3;
  /// Whether the user gave the space. If not, designs that cannot be built are skipped silently.
  bool is_space_given = true;
  BranchAndBoundOptions searcher;
};

/// The winner or a rival, with the full results of its simulations.
struct Finalist {
  const Candidate* design = nullptr;
  std::vector<simulation::Result> results;  ///< By workload.
};

/// What a workload gives up for sharing a cluster.
struct Compromise {
  const Candidate* alone = nullptr;  ///< The best design for this workload alone.
  double loss = 0;                   ///< Its score on the winner over its score there, less 1.
};

/// The result of a search for a design.
struct Answer {
  Goal goal;
  /// Owns the designs to which the other members point.
  std::shared_ptr<const Candidates> candidates;
  Finalist winner;
  double least_score = 0;  ///< No design within the limits has a lower score.
  bool finished = true;    ///< Whether every design that might beat the winner was ruled out.

  std::vector<Finalist> rivals;
  std::vector<const Candidate*> front;
  std::vector<PriceMargin> margins;
  std::vector<Compromise> compromises;  ///< By workload, if there are several.
  bool is_defence_finished = true;      ///< Whether the defence finished within the limit on work.
  double work = 0;
  Warnings warnings;

  [[nodiscard]] double score() const { return winner.design->score(goal.measure); }
  /// The optimality gap: the share by which the winner's score is above `least_score`.
  [[nodiscard]] double gap() const { return finished ? 0 : (score() / least_score) - 1; }
};

/// Finds the best design and its defence. Throws an InputError if no design within the limits can
/// run the workloads.
[[nodiscard]] Answer find_design(const std::shared_ptr<Candidates>& candidates, const Goal& goal,
                                 const SearchOptions& options);

/// Examines one part of the space, for a later search that merges the parts' tables. It first
/// examines the design with the lowest bound of all, which gives it a cutoff. Returns the work.
double search_part(Candidates& candidates, const Goal& goal, sweep::Part part,
                   const SearchOptions& options);

}  // namespace astra::search::design
