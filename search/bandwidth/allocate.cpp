#include "search/bandwidth/allocate.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include <fmt/core.h>

#include "search/bandwidth/problem/constraints.hpp"
#include "search/bandwidth/refine.hpp"
#include "search/bandwidth/simulated/testbed.hpp"
#include "search/bandwidth/solver/convex_form.hpp"
#include "search/bandwidth/solver/solve.hpp"
#include "simulation/analysis/stall.hpp"

namespace astra::bandwidth {
namespace {

constexpr double kGapWorthAWarning = 1e-6;

double simulated_time(const Study& study, const Split& split, Warnings& warnings) {
  double sum = 0;
  for (const Demand& demand : study.demands) {
    sum += demand.weight * to_nanoseconds(demand.testbed->time_at(split, warnings));
  }
  return sum;
}

Design design_of(const Problem& problem, const Split& split) {
  return {split, problem.time.at(split), std::nullopt,
          problem.cost ? std::optional{problem.cost->at(split)} : std::nullopt,
          problem.allows(split)};
}

Split even_shares(double total, const NetworkSpec& network) {
  const auto is_wired = [](const DimensionSpec& dimension) { return dimension.size > 1; };
  const auto count = static_cast<double>(std::ranges::count_if(network.dimensions, is_wired));
  Split split;
  split.reserve(network.dimensions.size());
  for (const DimensionSpec& dimension : network.dimensions) {
    split.push_back(is_wired(dimension) ? total / count : 0);
  }
  return split;
}

/// Leaves that budget's constraints in the problem.
Allocation solve_budget(const Study& study, Problem& problem, std::optional<Quantity> budget) {
  problem.constraints = parse_constraints(study.constraints, problem, budget);
  Allocation allocation{budget, problem.constraints};
  const NetworkSpec& network = study.settings.cluster.network;
  for (std::size_t index = 0; index < problem.size(); ++index) {
    if (network.dimensions[index].size > 1) continue;
    problem.constraints.push_back(
        {fmt::format("{} has no links, as its size is 1", problem.label(index)),
         {unit_vector(problem.size(), index), 0, true}});
  }
  const Optimum optimum = solve(problem);
  allocation.optimum = design_of(problem, optimum.split);
  allocation.gap = optimum.gap;
  allocation.equal = design_of(problem, even_shares(allocation.optimum.total(), network));
  if (study.given) allocation.given = design_of(problem, *study.given);
  return allocation;
}

SearchLimits limits_of(const Study& study) {
  const bool high = study.effort == Effort::high;
  return {.most_trials = std::size_t{high ? 200U : 30U} * study.problem.size(),
          .finest_step = high ? 0.001 : 0.02,
          .random_moves = high ? std::size_t{2} * study.problem.size() : 0,
          .seed = study.settings.seed,
          .threads = study.settings.threads};
}

/// `warnings` get those of one simulation.
void simulate_and_refine(const Study& study, const Problem& problem, Allocation& allocation,
                         const OnProgress& progress, Warnings& warnings) {
  std::vector designs{&allocation.optimum, &allocation.equal};
  if (allocation.given) designs.push_back(&*allocation.given);
  std::vector<Warnings> heard(designs.size());
  parallel_for(designs.size(), study.settings.threads, [&](std::size_t index) {
    designs[index]->simulated_ns = simulated_time(study, designs[index]->split, heard[index]);
  });
  warnings = heard.front();

  const Design& start = **std::ranges::min_element(designs, {}, [&](const Design* design) {
    return std::pair{!design->allowed, problem.score(design->split, design->nanoseconds())};
  });
  const auto measure = [&](const Split& split) {
    Warnings repeated;
    try {
      return simulated_time(study, split, repeated);
    } catch (const OrderError&) {
      return std::numeric_limits<double>::infinity();  // At this split the ranks stall.
    }
  };
  const Refinement found =
      refine(problem, {start.split, start.nanoseconds()}, measure, limits_of(study), progress);
  allocation.refined = design_of(problem, found.best.split);
  allocation.refined->simulated_ns = found.best.nanoseconds;
  allocation.simulations = (designs.size() + found.trials) * study.demands.size();
}

void add_remarks(const Problem& problem, const Allocation& allocation,
                 std::set<std::string>& remarks) {
  if (allocation.gap > kGapWorthAWarning) {
    remarks.insert(fmt::format(
        "the solver stopped short, and the split is only proven within {:.2g}% of the optimum; "
        "limits of very different sizes can cause that",
        100 * allocation.gap));
  }
  for (std::uint32_t index = 0; index < problem.size(); ++index) {
    if (problem.time.has_traffic(index) || allocation.equal.split[index] == 0) continue;
    remarks.insert(
        fmt::format("{} carries no traffic, and gets only what the constraints force on it",
                    problem.label(index)));
  }
}

/// Of one part of these stretches.
PhaseLimit limit_of(std::span<const Demand::Stretch> stretches, std::size_t part,
                    const Split& split) {
  // An optimum balances dimensions, so ties are the rule.
  constexpr double kTie = 0.995;
  PhaseLimit phase{.bytes = std::vector<double>(split.size())};
  std::vector<double> paced(split.size());
  for (const Demand::Stretch& stretch : stretches) {
    for (const std::vector<double>& bytes : stretch.amounts[part].transfers) {
      std::vector<double> times(split.size());
      for (std::size_t at = 0; at < split.size(); ++at) {
        if (bytes[at] > 0) times[at] = bytes[at] / split[at];
        phase.bytes[at] += bytes[at];
      }
      const double time = std::ranges::max(times);
      phase.nanoseconds += time;
      for (std::size_t at = 0; at < split.size(); ++at) {
        if (times[at] >= kTie * time) paced[at] += time;
      }
    }
  }
  for (std::size_t at = 0; at < split.size(); ++at) {
    if (paced[at] >= std::ranges::max(paced) / 2) phase.limited_by.push_back(at);
  }
  return phase;
}

}  // namespace

std::vector<Allocation> allocate(const Study& study, const OnProgress& progress,
                                 Warnings& warnings) {
  std::vector<std::optional<Quantity>> budgets{study.budgets.begin(), study.budgets.end()};
  if (budgets.empty()) budgets.emplace_back();
  const bool is_range = budgets.size() > 1;
  Problem problem = study.problem;
  std::vector<Allocation> allocations;
  std::set<std::string> remarks;
  Warnings simulated;
  if (study.settings.jobs.size() > 1) {
    warnings.add(
        WarningCode::simplified,
        "only the first job's traffic and time count, so the split may starve those that run "
        "beside it; a --constraint can keep bandwidth for them");
  }
  for (std::size_t index = 0; index < budgets.size(); ++index) {
    if (is_range) progress("budgets", index, budgets.size());
    try {
      allocations.push_back(solve_budget(study, problem, budgets[index]));
    } catch (const InputError& error) {
      if (allocations.empty() && index + 1 == budgets.size()) throw;
      warnings.add(WarningCode::incomplete, fmt::format("the budget {} is left out: {}",
                                                        to_string(*budgets[index]), error.what()));
      continue;
    }
    add_remarks(problem, allocations.back(), remarks);
    if (study.effort == Effort::fast) continue;
    simulate_and_refine(study, problem, allocations.back(),
                        is_range ? OnProgress{no_progress} : progress, simulated);
  }
  for (const std::string& remark : remarks) warnings.add(WarningCode::suspect, remark);
  warnings.add(simulated);
  return allocations;
}

std::vector<PhaseLimit> phase_limits(const Study& study, const Split& split) {
  const std::vector<double> values = study.problem.time.values(split);
  std::vector<PhaseLimit> phases;
  for (const Demand& demand : study.demands) {
    std::span stretches{demand.stretches};
    if (!demand.in_turn) {
      const auto time_of = [&](const auto& stretch) { return stretch.time.at(split, values); };
      stretches = {std::ranges::max_element(stretches, {}, time_of), 1};
    }
    for (std::size_t part = 0; part < demand.vocabulary->parts.size(); ++part) {
      PhaseLimit phase = limit_of(stretches, part, split);
      // A part that the loop leaves out may have been given no bandwidth.
      if (phase.nanoseconds == 0 || !std::isfinite(phase.nanoseconds)) continue;
      phase.workload = demand.name;
      phase.name = demand.vocabulary->parts[part].meaning;
      phases.push_back(std::move(phase));
    }
  }
  return phases;
}

}  // namespace astra::bandwidth
