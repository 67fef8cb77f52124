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
  std::uint32_t wanted = 5;  ///< Plans to return.
  /// The share of an NPU's memory that a plan's tensors must leave free, whatever the runtime
  /// needs.
  double memory_reserve = 0;
  double work_limit = 10;  ///< As `WorkMeter` counts it. The first plan is found whatever it takes.
  double tolerance = 0;    ///< A plan that can gain no more than this share is not looked at.
  /// A plan whose simulation would pass the limit may lead, by its estimate.
  bool trusts_estimates = false;
  /// Plans that must take longer are not looked at. With a cutoff, a search may end with no plan,
  /// and only a lower bound: when all are ruled out, or at its limit on work.
  std::optional<Time> cutoff;
};

/// Gives a plan's time and peak memory. It passes `progress` to the engine, and lets its exceptions
/// through. It may be called on several threads at once.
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
  bool is_cut_off = false;  ///< `best` is empty for the cutoff's sake, though plans may fit.
  /// If `best` is otherwise empty: the plan that needs least memory, unless none can run.
  std::optional<Choices> smallest;
  Warnings warnings;

  /// How much longer than the lower bound the best plan takes, as a share of that bound.
  [[nodiscard]] double gap() const {
    return (to_seconds(best.front().time) / to_seconds(lower_bound)) - 1;
  }
};

/// Simulates on the threads of the problem's settings, which change nothing in what is found.
[[nodiscard]] SearchOutcome search_plans(const Problem& problem, const Space& space,
                                         const SearchOptions& options,
                                         const PlanSimulator& simulator,
                                         const OnProgress& progress = no_progress);

}  // namespace astra::simulation::parallelism
