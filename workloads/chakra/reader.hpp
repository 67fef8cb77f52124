#pragma once

#include "workloads/chakra/trace_files.hpp"
#include "workloads/read_workload.hpp"

namespace astra::workloads {

/// Reads a Chakra trace with the `groups` and `replicate` of `options`.
[[nodiscard]] Workload read_chakra(const TraceFiles& files, const WorkloadFiles& options,
                                   const RankGrid& grid, unsigned threads, Warnings& warnings,
                                   SharedInputs* shared = nullptr,
                                   const OnProgress& progress = no_progress);

}  // namespace astra::workloads
