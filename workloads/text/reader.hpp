#pragma once

#include <string_view>

#include "workloads/read_workload.hpp"

namespace astra::workloads {

/// A workload of ASTRA-sim 1.0, SimAI or AICB, from the text of the file `options.path`.
[[nodiscard]] Workload read_text_workload(std::string_view text, const WorkloadFiles& options,
                                          const RankGrid& grid, Warnings& warnings);

}  // namespace astra::workloads
