#pragma once

#include "simulation/inspect.hpp"
#include "tools/report/report.hpp"

namespace astra::tools {

/// The result of `inspect`: the cluster and each workload, as they were read.
[[nodiscard]] Report inspection_report(const simulation::Cluster& cluster,
                                       const simulation::Inspection& inspection);

}  // namespace astra::tools
