#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "astra_core/engine/fabric.hpp"
#include "backends/flow/cohorts.hpp"
#include "backends/flow/finish_heap.hpp"

namespace astra::backends {

/// Keeps the rates of a changing set of flows max-min fair. It knows nothing of time or sizes.
///
/// A flow at rate r takes weight * r of each of its resources. Rates are fair if and only if every
/// flow is at its cap or has a bottleneck: a full resource on which no flow is faster. Flows with
/// the same bottleneck have the same rate, so the solver works on such cohorts and not on flows.
///
/// A solve is progressive filling that visits only the links whose load has changed, lowest rate
/// first. Each gives its cohort the rate that fills it, and takes over any flow that is faster.
/// That changes only higher rates, so every rate below the one at hand is final.
class MaxMinSolver {
 public:
  /// The resources must outlive the solver. It holds state only for those that it has met.
  explicit MaxMinSolver(std::span<const Resource> resources) : cohorts_{resources} {}

  /// Gives the flow's id. `loads` name each resource once, and a `cap` of zero is none. A flow must
  /// have a load or a cap.
  std::uint32_t add(std::span<const Load> loads, Bandwidth cap);
  /// Removes a flow, which a solve must have seen.
  void remove(std::uint32_t flow) { remove({&flow, 1}); }
  /// Removes one or more flows of one cohort.
  void remove(std::span<const std::uint32_t> flows) { cohorts_.remove_flows(flows); }
  [[nodiscard]] bool is_used(ResourceId resource) { return cohorts_.is_used(resource); }
  /// The number of resources for which the solver holds state.
  [[nodiscard]] std::uint32_t resources_met() const { return cohorts_.resources_met(); }

  /// What a solve has changed; valid until the next. Either list may name an id twice, and
  /// `cohorts` may name one that has since ended.
  struct Changes {
    std::span<const std::uint32_t> flows;    ///< New, or perhaps in another cohort.
    std::span<const std::uint32_t> cohorts;  ///< New, or perhaps at another rate.
  };
  Changes solve();

  /// Cohorts have small numbers, which are reused.
  [[nodiscard]] std::uint32_t cohort_of(std::uint32_t flow) const { return cohorts_.of(flow); }
  /// In bytes a second.
  [[nodiscard]] double cohort_rate(std::uint32_t cohort) const { return cohorts_.rate(cohort); }
  [[nodiscard]] double rate(std::uint32_t flow) const { return cohort_rate(cohort_of(flow)); }

 private:
  void place(std::uint32_t flow);
  void queue_disturbed_links();
  [[nodiscard]] double filling_rate(std::uint32_t link);
  void fill(std::uint32_t link, double rate);

  Cohorts cohorts_;
  std::vector<std::uint32_t> unplaced_;
  FinishHeap<double> queue_;  ///< Links, each under a rate below which it changes nothing.
  std::vector<std::uint32_t> faster_;
  std::vector<std::uint32_t> moved_flows_;
  std::vector<std::uint32_t> changed_cohorts_;
};

}  // namespace astra::backends
