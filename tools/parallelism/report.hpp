#pragma once

#include <memory>
#include <span>

#include "search/parallelism/search.hpp"
#include "simulation/settings/resolve.hpp"
#include "tools/report/report.hpp"

// The result of `optimize parallelism`.

namespace astra::tools::parallelism {

/// The report of the best plans. `options` are the settings' flags as the user gave them.
[[nodiscard]] Report plans_report(std::span<const simulation::Option> options,
                                  const simulation::Cluster& cluster,
                                  const std::shared_ptr<const search::parallelism::Found>& found);

/// The words after "astra simulate" that give the plan's time, as a list that people see as the
/// whole command.
[[nodiscard]] Datum simulate_command_of(std::span<const simulation::Option> options,
                                        const search::parallelism::Found& found,
                                        const workloads::Plan& plan);

// The drawings of the best plans' times, and of the plans that came close.
[[nodiscard]] Html draw_breakdowns(const search::parallelism::Found& found);
[[nodiscard]] Html draw_contenders(const search::parallelism::Found& found);

}  // namespace astra::tools::parallelism
