#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

#include "astra_core/parallel.hpp"
#include "search/cluster/candidate.hpp"
#include "search/sweep/study.hpp"

// From a space to its candidates, each with a bill and a first bound.

namespace astra::search::design {

/// All of them are kept in memory, with their settings.
constexpr std::uint64_t kMostDesigns = 100'000;

/// Those of the space come first, by point. Adding one moves no other.
using Candidates = std::deque<Candidate>;

/// The settings of a point of the space, for each workload. It is called on several threads.
using SettingsAt = std::function<std::vector<simulation::Settings>(std::uint64_t point)>;

/// Gives all designs one batch unless the settings have one. A design that cannot be built or
/// planned gets a refusal. Throws an InputError if no design is within the limits, or if the goal
/// needs a price or a power that is not given.
[[nodiscard]] Candidates enter_designs(const sweep::Study& space, const SettingsAt& settings_at,
                                       const Goal& goal, unsigned threads,
                                       const OnProgress& progress, Warnings& warnings);

/// Throws the InputError that says why no design is left, if none is.
void require_a_design(const Candidates& field, const Goal& goal);

}  // namespace astra::search::design
