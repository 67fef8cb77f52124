#pragma once

#include <functional>
#include <span>

#include "collectives/schedule_builder.hpp"
#include "simulation/cost/trial.hpp"

namespace astra::simulation {

/// Gives the `Trial` of the groups that are to run a collective, in one arrangement.
using TrialFor = std::function<Trial&(collectives::Arrangement)>;

constexpr std::uint32_t kMostAutoChunks = 64;

/// Settles all that the candidates leave open, so that the collective takes the least time: the
/// arrangement, each side's algorithm, the chunks and the segments. Of equally fast choices it
/// takes the simplest, and it doubles a count only while that gains 1%. It plays nothing if nothing
/// is open.
[[nodiscard]] collectives::Decision fastest(collectives::ScheduleBuilder& builder,
                                            const collectives::CollectiveRequest& request,
                                            std::span<const collectives::Decision> candidates,
                                            const TrialFor& trial_for,
                                            std::uint32_t most_chunks = kMostAutoChunks);

}  // namespace astra::simulation
