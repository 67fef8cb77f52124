#pragma once

#include <string>

#include "workloads/workload.hpp"

namespace astra::workloads {

/// Writes PREFIX.RANK.et for each rank and the groups as PREFIX.json, in the form that ASTRA-sim
/// reads. What that form cannot say goes into extra attributes, so that `read_workload` gives the
/// same work back. See `replace_trace` for what becomes of files that are already there.
void write_chakra(const Workload& workload, const std::string& prefix);

}  // namespace astra::workloads
