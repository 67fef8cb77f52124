#pragma once

#include <cstdint>
#include <vector>

#include "workloads/workload.hpp"

namespace astra::simulation {

/// Sorts a workload's groups into those that are taken to run side by side, such as all its
/// data-parallel groups: they have one size, no rank in common, and the same step from their first
/// rank to their second. Gives the groups of each cohort; a group of one rank is in none.
[[nodiscard]] std::vector<std::vector<std::uint32_t>> find_cohorts(
    const workloads::Workload& workload);

}  // namespace astra::simulation
