#pragma once

#include <string>
#include <vector>

#include "search/bandwidth/problem/constraints.hpp"

namespace astra::search::bandwidth {

/// A problem whose step computes for `compute` ns, and then makes these transfers in turn.
inline Problem problem_with(double compute, const std::vector<std::vector<double>>& transfers,
                            const std::string& constraints,
                            std::optional<Linear> cost = std::nullopt,
                            Objective objective = Objective::time) {
  Problem problem{.cost = std::move(cost), .objective = objective};
  problem.names.resize(transfers.front().size());
  for (std::size_t at = 0; at < problem.size(); ++at)
    problem.names[at] = "B" + std::to_string(at + 1);
  problem.time.total.compute = compute;
  for (const auto& bytes : transfers) problem.time.total.add(problem.time.transfer(bytes));
  if (!constraints.empty()) problem.constraints = parse_constraints({&constraints, 1}, problem, {});
  return problem;
}

}  // namespace astra::search::bandwidth
