#include "search/bandwidth/allocate.hpp"

#include <algorithm>
#include <memory>
#include <set>

#include <fmt/core.h>

#include "search/bandwidth/joint.hpp"
#include "search/bandwidth/problem/constraints.hpp"
#include "search/bandwidth/solver/convex_form.hpp"

namespace astra::search::bandwidth {
namespace {

constexpr double kGapWorthAWarning = 1e-6;

Split even_shares(double total, const topologies::NetworkSpec& network) {
  const auto is_wired = [](const topologies::DimensionSpec& dimension) {
    return dimension.size > 1;
  };
  const auto count = static_cast<double>(std::ranges::count_if(network.dimensions, is_wired));
  Split split;
  split.reserve(network.dimensions.size());
  for (const topologies::DimensionSpec& dimension : network.dimensions) {
    split.push_back(is_wired(dimension) ? total / count : 0);
  }
  return split;
}

/// The user's constraints, and one that gives each dimension of size 1 no bandwidth.
std::vector<Constraint> all_constraints(const Study& study, std::vector<Constraint> constraints) {
  const Problem& problem = study.problem;
  for (std::size_t index = 0; index < problem.size(); ++index) {
    if (study.settings.cluster.network.dimensions[index].size > 1) continue;
    constraints.push_back(
        {.text = fmt::format("{} has no links, as its size is 1", problem.label(index)),
         .row = {.factors = unit_vector(problem.size(), index), .limit = 0, .equal = true}});
  }
  return constraints;
}

Allocation by_formula(const Formulation& formulation, Allocation allocation) {
  const Study& study = *formulation.study;
  allocation.optimum = formulation.optimum;
  allocation.gap = formulation.gap;
  allocation.equal = formulation.design_at(
      even_shares(allocation.optimum.total(), study.settings.cluster.network));
  if (study.given) allocation.given = formulation.design_at(*study.given);
  return allocation;
}

/// Simulates the allocation's splits and refines the best. `warnings` gets those of one simulation.
void simulate_and_refine(const Formulation& formulation, Allocation& allocation,
                         const OnProgress& progress, Warnings& warnings) {
  std::vector<Split> seeds{allocation.equal.split};
  if (allocation.given) seeds.push_back(allocation.given->split);
  const JointOptimum found = optimize_jointly(formulation, seeds, progress);
  allocation.optimum = found.optimum;
  allocation.gap = found.gap;
  allocation.equal = found.seeds.front();
  if (allocation.given) allocation.given = found.seeds.back();
  if (found.best.study != formulation.study) allocation.fixed_plan = found.first_optimum;
  allocation.refined = found.best;
  allocation.simulations = found.simulations;
  allocation.plan_searches = found.plan_searches;
  warnings = found.warnings;
}

void add_remarks(const Allocation& allocation, std::set<std::string>& remarks) {
  const Problem& problem = allocation.best().study->problem;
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

/// What limits one part of the loop, summed over these segments.
PhaseLimit limit_of(std::span<const Demand::Segment> segments, std::size_t part,
                    const Split& split) {
  // An optimum balances dimensions, so ties are the rule.
  constexpr double kTie = 0.995;
  PhaseLimit phase{.bytes = std::vector<double>(split.size())};
  std::vector<double> paced(split.size());
  for (const Demand::Segment& segment : segments) {
    for (const std::vector<double>& bytes : segment.amounts[part].transfers) {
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
  const auto shared = std::make_shared<const Study>(study);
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
    Allocation allocation{.budget = budgets[index]};
    std::optional<Formulation> formulation;
    try {
      allocation.constraints = parse_constraints(study.constraints, study.problem, budgets[index]);
      formulation.emplace(shared, all_constraints(study, allocation.constraints));
    } catch (const InputError& error) {
      if (allocations.empty() && index + 1 == budgets.size()) throw;
      warnings.add(WarningCode::incomplete, fmt::format("the budget {} is omitted: {}",
                                                        to_string(*budgets[index]), error.what()));
      continue;
    }
    allocations.push_back(by_formula(*formulation, std::move(allocation)));
    if (study.effort != Effort::fast) {
      simulate_and_refine(*formulation, allocations.back(),
                          is_range ? OnProgress{no_progress} : progress, simulated);
    }
    add_remarks(allocations.back(), remarks);
  }
  for (const std::string& remark : remarks) warnings.add(WarningCode::suspect, remark);
  warnings.add(simulated);
  return allocations;
}

std::vector<PhaseLimit> phase_limits(const Study& study, const Split& split) {
  const std::vector<double> values = study.problem.time.values(split);
  std::vector<PhaseLimit> phases;
  for (const Demand& demand : study.demands) {
    std::span segments{demand.segments};
    if (!demand.in_turn) {
      const auto time_of = [&](const auto& segment) { return segment.time.at(split, values); };
      segments = {std::ranges::max_element(segments, {}, time_of), 1};
    }
    for (std::size_t part = 0; part < demand.vocabulary->parts.size(); ++part) {
      PhaseLimit phase = limit_of(segments, part, split);
      // A part that the loop omits may have been given no bandwidth.
      if (phase.nanoseconds == 0 || !std::isfinite(phase.nanoseconds)) continue;
      phase.workload = demand.name;
      phase.name = demand.vocabulary->parts[part].meaning;
      phases.push_back(std::move(phase));
    }
  }
  return phases;
}

}  // namespace astra::search::bandwidth
