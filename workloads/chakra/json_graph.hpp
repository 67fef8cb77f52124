#pragma once

#include <string>
#include <string_view>

// A rank's trace as JSON: the "workload_graph" of Chakra's feeder, or what chakra_jsonizer prints.

namespace astra::workloads {

/// Whether a file that starts with `head` is such a trace.
[[nodiscard]] bool looks_like_json_graph(std::string_view head);

/// The same trace in its binary form, so that both forms have one meaning.
[[nodiscard]] std::string records_of_json_graph(std::string bytes, const std::string& path);

}  // namespace astra::workloads
