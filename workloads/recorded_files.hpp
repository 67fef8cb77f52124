#pragma once

#include <string>
#include <vector>

namespace astra::workloads {

/// The files of the trace or the profiles that a prefix, a folder or one rank's file stands for.
/// The list is empty if the path is neither, or is broken, which its reader will then say.
[[nodiscard]] std::vector<std::string> recorded_files(const std::string& path);

}  // namespace astra::workloads
