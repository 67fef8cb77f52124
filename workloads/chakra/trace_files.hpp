#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "astra_core/ids.hpp"

namespace astra::workloads {

/// The files of one trace: PREFIX.RANK.et for each rank from 0.
struct TraceFiles {
  std::string prefix;
  std::vector<std::string> paths;  ///< By rank.
};

/// The prefix of a path such as "run/w.3.et", or nothing if it is not named so.
[[nodiscard]] std::optional<std::string> trace_prefix_of(std::string_view path);

/// The same for a file of the JSON form, such as "run/w.3.json".
[[nodiscard]] std::optional<std::string> graph_prefix_of(std::string_view path);

/// Whether the path is a trace's prefix, or a folder with a trace in it.
[[nodiscard]] bool names_trace(const std::string& path);

/// Takes a prefix, or a folder that holds one trace. A gap in the ranks is an error.
[[nodiscard]] TraceFiles find_trace_files(const std::string& path);

}  // namespace astra::workloads
