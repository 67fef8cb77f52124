#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "search/cluster/enumerate.hpp"
#include "search/cluster/examine.hpp"

// Branch and bound over designs. The winner, each rival and each point of the front is a query over
// some of the designs, and what one query learns serves all the others.

namespace astra::search::design {

using Admits = std::function<bool(const Candidate&)>;

/// A request for the best of some designs.
struct Query {
  Measure measure;
  Admits admits;  ///< The designs to choose among.
  double work_limit = 0;
  double tolerance = 0;        ///< A design that can gain no more than this share is passed over.
  double cutoff = kUnlimited;  ///< A design that scores more is of no interest, even if it wins.
  /// Whether to pass the limit on work until one design is simulated.
  bool needs_a_winner = false;
  bool ends_at_a_winner = false;  ///< Whether the first simulated design ends the query.
};

struct BranchAndBoundOptions {
  double memory_reserve = 0;
  unsigned threads = 1;  ///< The number of threads changes no result.
  OnProgress progress = no_progress;
  /// Called with each design that has been examined, on any thread.
  std::function<void(const Candidate&)> record = [](const Candidate&) {};
};

/// The incumbent: the best of the admitted designs that have been simulated, or null.
[[nodiscard]] const Candidate* incumbent_of(const Candidates& candidates, const Measure& measure,
                                            const Admits& admits);

/// Answers queries by examining designs in the order of their lower bounds.
class BranchAndBound {
 public:
  /// Keeps references to its three arguments.
  BranchAndBound(Candidates& candidates, const Goal& goal, const BranchAndBoundOptions& options);

  /// Examines designs until none that is admitted could beat the incumbent. Returns false if the
  /// limit on work came first.
  bool run(const Query& query);
  /// Adds a variant of a design.
  const Candidate& add(Candidate variant);
  /// The options for examining a design outside any query.
  [[nodiscard]] ExamineOptions examine_options(const Measure& measure) const;

  [[nodiscard]] const Candidates& candidates() const { return candidates_; }
  [[nodiscard]] const Goal& goal() const { return goal_; }
  [[nodiscard]] double work() const { return work_; }
  [[nodiscard]] std::size_t examinations() const { return examinations_; }

 private:
  /// The designs that could still win, in the order in which to examine them.
  [[nodiscard]] std::vector<std::size_t> contenders(const Query& query, const Candidate* incumbent,
                                                    const std::vector<bool>& decided) const;
  [[nodiscard]] std::vector<std::size_t> next_wave(const Query& query,
                                                   const std::vector<std::size_t>& contenders,
                                                   std::size_t most) const;
  void share_findings(const Candidate& source);

  Candidates& candidates_;
  const Goal& goal_;
  const BranchAndBoundOptions& options_;
  std::vector<std::vector<std::size_t>> families_;
  double work_ = 0;
  std::size_t examinations_ = 0;
};

}  // namespace astra::search::design
