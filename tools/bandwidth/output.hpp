#pragma once

#include "search/bandwidth/allocate.hpp"

// Of a range of budgets, each describes the largest in full.

namespace astra::bandwidth {

[[nodiscard]] std::string summary_of(const Study& study, std::span<const Allocation> allocations);
[[nodiscard]] std::string json_of(const Study& study, std::span<const Allocation> allocations,
                                  const Warnings& warnings);
[[nodiscard]] std::string report_of(const Study& study, std::span<const Allocation> allocations);
[[nodiscard]] std::string cluster_file_of(const Study& study,
                                          std::span<const Allocation> allocations);

}  // namespace astra::bandwidth
