#pragma once

#include "astra_core/parallel.hpp"
#include "search/cluster/candidate.hpp"

// One design at a time: the search for its plans, under a cutoff.

namespace astra::search::design {

/// What is asked of a design.
struct Inquiry {
  Measure measure;
  double cutoff = kUnlimited;  ///< A score that it must not pass to be of interest.
  double tolerance = 0;        ///< As in the search for plans. So are the next two.
  double memory_reserve = 0;
  double work_limit = 0;
  unsigned threads = 1;
  OnProgress heartbeat = no_progress;  ///< Long work calls it, and so can be cancelled.
};

struct Examination {
  double work = 0;
  /// To within the tolerance, the design's score is known, or it is known to pass the cutoff.
  bool is_decisive = false;
};

/// Adds to the design's findings, or refuses it. An open design takes two examinations before that:
/// one for a bound, and one for its bandwidths.
[[nodiscard]] Examination examine(Candidate& candidate, const Goal& goal, const Inquiry& inquiry);

/// Simulates the plan, and makes it that of the workload. Gives the work.
double try_plan(Load& load, const workloads::Plan& plan, const Inquiry& inquiry);

}  // namespace astra::search::design
