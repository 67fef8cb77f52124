#pragma once

#include <functional>
#include <span>
#include <vector>

#include "astra_core/parallel.hpp"
#include "astra_core/random.hpp"
#include "collectives/synthesis/search/link_model.hpp"

namespace astra::collectives::synthesis {

/// A tree of paths between one member and all the others, with its load.
struct LoadedTree {
  /// The link by which the tree reaches each member; `kNone` for the root.
  std::vector<std::uint32_t> last_link;
  std::vector<std::uint32_t> chunks;  ///< For each member, how many chunks take that link.
};

/// Grows the tree with a given number, at these prices of the links.
using GrowTree = std::function<LoadedTree(std::uint32_t, std::span<const std::int64_t>)>;

/// Trees that together load the busiest link as little as it can find. Each is grown again `rounds`
/// times, at prices that rise ever more steeply with the load that the others put on a link.
[[nodiscard]] std::vector<LoadedTree> balanced_trees(const LinkModel& model, std::uint32_t count,
                                                     const GrowTree& grow, std::uint32_t rounds,
                                                     Random& random,
                                                     const OnProgress& progress = no_progress);

/// The scale of the prices, which are whole numbers.
constexpr double kTopPrice = 0x1p20;

}  // namespace astra::collectives::synthesis
