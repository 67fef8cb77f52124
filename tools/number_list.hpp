#pragma once

#include <cstdint>
#include <vector>

#include "astra_core/ids.hpp"
#include "astra_core/io/document.hpp"
#include "tools/command.hpp"

namespace astra {

/// Ranks or NPUs, in the order given: a list of "3", "0-7" and "0-63:8" (every eighth).
[[nodiscard]] std::vector<std::uint32_t> parse_number_list(const Value& list);

/// The NPUs that --ranks names, by a count or such a list; none without that flag.
[[nodiscard]] std::vector<NpuId> named_members(const Arguments& arguments);

}  // namespace astra
