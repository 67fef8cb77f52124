#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "astra_core/error.hpp"
#include "collectives/synthesis/trees/forest.hpp"

// Trees as a table, with a row for each edge.

namespace astra::collectives::synthesis {

/// A forest whose pinned paths are still names.
struct SavedForest {
  struct NamedPath {
    std::string text;  ///< Empty for the network's own route.
    Location where;
  };

  Forest forest;
  std::vector<NamedPath> paths;  ///< By edge.

  [[nodiscard]] bool has_pinned_paths() const;
  /// Finds the paths in a network. Refuses one that is not there, or does not join its two
  /// vertices.
  [[nodiscard]] Forest on(const LinkChart& chart, std::span<const NpuId> npus) const;
};

[[nodiscard]] std::string trees_csv(const Forest& forest, const topologies::Topology& topology);

/// Whether the text has the header of such a table.
[[nodiscard]] bool is_trees_csv(std::string_view text);
/// Reads such a table. Refuses rows that are not spanning trees, and shares that do not add up.
[[nodiscard]] SavedForest read_trees(std::string_view text, const std::string& file);

}  // namespace astra::collectives::synthesis
