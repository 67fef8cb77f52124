#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "astra_core/ids.hpp"

namespace astra::workloads {

/// Writes PREFIX.RANK.et for each rank, and PREFIX.json, in place of any earlier trace with this
/// prefix. It refuses to replace a file that is no part of a trace. The earlier trace stays whole
/// until every new file is on the disk, so a failure to write one loses nothing.
void replace_trace(const std::string& prefix, const std::string& groups, std::uint32_t ranks,
                   const std::function<std::string(Rank)>& encode_rank);

}  // namespace astra::workloads
