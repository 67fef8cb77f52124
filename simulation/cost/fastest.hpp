#pragma once

#include <functional>
#include <span>

#include "collectives/planner.hpp"
#include "simulation/cost/trial.hpp"

namespace astra {

/// The trial of the groups that are to run a collective, in one arrangement.
using TrialFor = std::function<Trial&(Arrangement)>;

constexpr std::uint32_t kMostAutoChunks = 64;

/// Settles all that the candidates leave open, so that the engine plays the collective in the least
/// time: the arrangement, each side's algorithm, the chunks and the segments. Of equals it takes
/// the simplest, and it doubles a count only while that gains 1%. It plays nothing if nothing is
/// open.
[[nodiscard]] Decision fastest(Planner& planner, const CollectiveRequest& request,
                               std::span<const Decision> candidates, const TrialFor& trial_for,
                               std::uint32_t most_chunks = kMostAutoChunks);

}  // namespace astra
