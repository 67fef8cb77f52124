#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "astra_core/error.hpp"
#include "astra_core/ids.hpp"

// Process groups as users and PyTorch list them.

namespace astra::workloads {

struct GroupList {
  std::vector<Rank> ranks;  ///< In ring order, none twice. Empty for all ranks.
  Location where;
  std::uint32_t size = 0;  ///< The size of a group of all ranks, if PyTorch recorded it.
};

using GroupLists = std::map<std::string, GroupList, std::less<>>;

/// ASTRA-sim's comm-group file: {"1": [0, 1], ...}.
[[nodiscard]] GroupLists read_group_file(const std::string& path);

/// Adds the groups in the inputs of PyTorch's trace node "## process_group:init ##". Returns false
/// if the list is cut short, as PyTorch leaves a long one; the groups before the cut are still
/// added.
[[nodiscard]] bool add_recorded_groups(std::string_view inputs, const Location& node,
                                       GroupLists& groups);

}  // namespace astra::workloads
