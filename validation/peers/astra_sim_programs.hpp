#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "astra_core/io/csv.hpp"
#include "workloads/workload.hpp"

namespace astra::validation {

/// The workload that one program's rows of astra-sim-programs.csv describe, with a rank on each NPU
/// of a network whose dimensions have these `sides`. Sizes are as in a Chakra trace, so an
/// all-gather's is that of one rank's shard.
[[nodiscard]] workloads::Workload workload_of_rows(std::span<const CsvRow> rows,
                                                   const std::vector<std::uint32_t>& sides);

}  // namespace astra::validation
