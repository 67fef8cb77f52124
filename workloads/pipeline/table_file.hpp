#pragma once

#include <string>
#include <string_view>

#include "workloads/pipeline/table.hpp"

namespace astra::workloads {

/// Reads a schedule in the CSV form of `torch.distributed.pipelining`, and verifies it. Each row is
/// a stage, and each cell a pass, such as "3F0", or a pair: "(0F7;7B3)OVERLAP_F_B".
[[nodiscard]] PipelineTable parse_pipeline_table(std::string_view text, const std::string& file);

}  // namespace astra::workloads
