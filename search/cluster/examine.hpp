#pragma once

#include "astra_core/parallel.hpp"
#include "search/cluster/candidate.hpp"

// One design at a time: the search for its plans, under a cutoff.

namespace astra::search::design {

/// How a design is to be examined.
struct ExamineOptions {
  Measure measure;
  double cutoff = kUnlimited;  ///< A design whose score is above this is of no interest.
  // These three go to the search for plans.
  double tolerance = 0;
  double memory_reserve = 0;
  double work_limit = 0;
  unsigned threads = 1;
  OnProgress heartbeat = no_progress;  ///< Long work calls this, so that it can be cancelled.
};

/// What one examination of a design took, and whether it was enough.
struct Examination {
  double work = 0;
  /// Whether the design's score is now known to within the tolerance, or known to be above the
  /// cutoff.
  bool is_decisive = false;
};

/// Searches the design's plans and adds to its findings, or refuses it. An open design first takes
/// two other examinations: one for a bound, and one to choose its bandwidths.
[[nodiscard]] Examination examine(Candidate& candidate, const Goal& goal,
                                  const ExamineOptions& options);

/// Simulates a plan and records it as the workload's. Returns the work that this took.
double try_plan(Evaluation& evaluation, const workloads::Plan& plan, const ExamineOptions& options);

}  // namespace astra::search::design
