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

/// The largest space. Every design is kept in memory, with its settings.
constexpr std::uint64_t kMostDesigns = 100'000;

/// The designs of the space by point, and then their variants. Adding one moves no other.
using Candidates = std::deque<Candidate>;

/// The settings of a point of the space, for each workload. It is called on several threads.
using SettingsAt = std::function<std::vector<simulation::Settings>(std::uint64_t point)>;

/// Makes a candidate of each point of the space. All get the same global batch unless the settings
/// give one. A design that cannot be built or planned gets a refusal. Throws an InputError if no
/// design is within the limits, or if the goal needs a price or a power that is not given.
[[nodiscard]] Candidates enumerate_designs(const sweep::Study& space, const SettingsAt& settings_at,
                                           const Goal& goal, unsigned threads,
                                           const OnProgress& progress, Warnings& warnings);

}  // namespace astra::search::design
