#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "astra_core/io/document.hpp"

// What Megatron-LM prints. A launcher may put a rank or a time before each line. A job that was
// restarted prints its arguments again, and the last ones count.

namespace astra::workloads {

/// Whether the text has Megatron's block of arguments.
[[nodiscard]] bool is_megatron_log(std::string_view text);

/// A map from each argument's name to its value, as Python printed it.
[[nodiscard]] Value parse_logged_arguments(std::string_view text, const std::string& source);

/// The step times that a log states. Each is the mean of the steps since the line before, and the
/// first includes the job's warm-up.
[[nodiscard]] std::vector<double> logged_step_seconds(std::string_view text);

}  // namespace astra::workloads
