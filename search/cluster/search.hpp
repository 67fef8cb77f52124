#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "search/cluster/price_margins.hpp"
#include "search/sweep/run.hpp"
#include "simulation/result.hpp"

// The best design of a space, and what it takes to defend it.

namespace astra::search::design {

struct SearchOptions {
  /// As `WorkMeter` counts it. The first design is simulated whatever it takes.
  double work_limit = 80;
  std::size_t rivals = 3;
  RaceOptions race;
};

/// A design with all that a simulation says of it.
struct Finalist {
  const Candidate* design = nullptr;
  std::vector<simulation::Result> results;  ///< By workload.
};

/// What a workload gives up for sharing a cluster.
struct Compromise {
  const Candidate* alone = nullptr;  ///< The best design for it alone.
  double loss = 0;                   ///< Its score on the winner over its score there, less 1.
};

struct Answer {
  Goal goal;
  /// All the designs that the rest point to.
  std::shared_ptr<const Candidates> field;
  Finalist winner;
  double least_score = 0;  ///< No design within the limits has less.
  bool finished = true;    ///< The limit on work left no design that might beat the winner.

  std::vector<Finalist> rivals;
  std::vector<const Candidate*> front;
  std::vector<PriceMargin> margins;
  std::vector<Compromise> compromises;  ///< By workload, if there are several.
  bool is_defence_finished = true;      ///< The limit cut none of those four short.
  double work = 0;
  Warnings warnings;

  [[nodiscard]] double score() const { return winner.design->score(goal.measure); }
  /// How much more than the least the winner scores, as a share of that.
  [[nodiscard]] double gap() const { return finished ? 0 : (score() / least_score) - 1; }
};

/// Throws an InputError if no design within the limits can run the workloads.
[[nodiscard]] Answer find_design(const std::shared_ptr<Candidates>& field, const Goal& goal,
                                 const SearchOptions& options);

/// Examines one share of the space, for a search that is to take up its findings. It starts with
/// the most promising design of all, which gives it a cutoff. Gives the work.
double search_part(Candidates& field, const Goal& goal, sweep::Part part,
                   const SearchOptions& options);

}  // namespace astra::search::design
