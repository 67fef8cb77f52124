#pragma once

#include <string>

#include "simulation/inspect.hpp"

namespace astra {

[[nodiscard]] std::string inspection_summary(const Cluster& cluster, const Inspection& inspection);
[[nodiscard]] std::string inspection_json(const Cluster& cluster, const Inspection& inspection);

}  // namespace astra
