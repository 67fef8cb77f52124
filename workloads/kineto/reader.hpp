#pragma once

#include <string>
#include <vector>

#include "workloads/read_workload.hpp"

namespace astra::workloads {

/// The PyTorch profiles that the path stands for: itself, or those in a folder, by name. They are
/// known by their first bytes. None if the path is something else.
[[nodiscard]] std::vector<std::string> find_profiles(const std::string& path);

/// Reads the files that `find_profiles` gave, with the `groups` and `replicate` of `options`.
[[nodiscard]] Workload read_profile(const std::vector<std::string>& paths,
                                    const WorkloadFiles& options, unsigned threads,
                                    Warnings& warnings, SharedInputs* shared = nullptr,
                                    const OnProgress& progress = no_progress);

}  // namespace astra::workloads
