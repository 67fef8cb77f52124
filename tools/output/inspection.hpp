#pragma once

#include <string>

#include "simulation/inspect.hpp"
#include "tools/report/report.hpp"

namespace astra {

[[nodiscard]] std::string inspection_summary(const Cluster& cluster, const Inspection& inspection);
[[nodiscard]] Json inspection_json(const Cluster& cluster, const Inspection& inspection);

}  // namespace astra
