#pragma once

#include <vector>

#include "astra_core/parallel.hpp"
#include "astra_core/random.hpp"
#include "collectives/synthesis/search/link_model.hpp"

namespace astra::collectives::synthesis {

/// How one pass ranks the chunks that a link could bring.
struct Tactic {
  std::uint32_t samples = 8;  ///< How many of those chunks the pass looks at.
  /// If given, a holder at distance d makes a chunk less wanted by exp(-d / (reach x the mean
  /// distance)), so that slow links bring what the neighbourhood lacks. Otherwise all count alike.
  const Distances* distances = nullptr;
  double reach = 0.2;
  float noise = 0;  ///< Scores vary by up to this share.
};

/// One greedy pass that brings every chunk from its owner to every member, exactly once.
[[nodiscard]] std::vector<Move> spread(const LinkModel& model, const Task& task,
                                       const Tactic& tactic, Random random,
                                       const OnProgress& progress);

}  // namespace astra::collectives::synthesis
