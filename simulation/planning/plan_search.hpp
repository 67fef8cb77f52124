#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "astra_core/parallel.hpp"
#include "simulation/planning/standings.hpp"

// Branch and bound over the plans of a `Space`.

namespace astra::simulation::parallelism {

struct SearchOptions {
  std::uint32_t wanted = 5;  ///< The number of plans to return.
  /// The share of an NPU's memory that a plan's tensors must leave free, whatever the runtime
  /// needs.
  double memory_reserve = 0;
  /// In the units of `WorkMeter`. The first plan is found whatever it takes.
  double work_limit = 10;
  double tolerance = 0;  ///< A plan that can gain no more than this share is skipped.
  /// Whether a plan whose simulation would pass the limit may lead by its estimate.
  bool trusts_estimates = false;
  /// Plans that must take longer than this are skipped. With a cutoff, a search may end with only a
  /// lower bound and no plan: when all are ruled out, or at its limit on work.
  std::optional<Time> cutoff;
};

/// Simulates a plan, for its time and peak memory. It must pass `progress` to the engine, and let
/// that callback's exceptions through. Several threads may call it at once.
using PlanSimulator =
    std::function<TriedPlan(const workloads::Plan& plan, const OnProgress& progress)>;

struct SearchOutcome {
  /// Fastest first: the best plan of each of the best splits. Where the request leaves fewer splits
  /// than plans are wanted, simply the best plans. It is empty if no plan can run and fits.
  std::vector<TriedPlan> best;
  std::vector<TriedPlan> tried;  ///< Fastest first.
  Time lower_bound{};            ///< No plan that fits is faster.
  bool finished = true;          ///< The limit on work cut nothing short.
  double work = 0;
  bool is_cut_off = false;  ///< `best` is empty because of the cutoff, though plans may fit.
  /// If `best` is empty for another reason: the plan that needs least memory, if any can run.
  std::optional<Choices> smallest;
  Warnings warnings;

  /// How much longer than the lower bound the best plan takes, as a share of that bound.
  [[nodiscard]] double gap() const {
    return (to_seconds(best.front().time) / to_seconds(lower_bound)) - 1;
  }
};

/// Finds the fastest plans of the space. The simulations share the settings' threads, whose number
/// changes nothing in the outcome.
[[nodiscard]] SearchOutcome search_plans(const Problem& problem, const Space& space,
                                         const SearchOptions& options,
                                         const PlanSimulator& simulator,
                                         const OnProgress& progress = no_progress);

}  // namespace astra::simulation::parallelism
