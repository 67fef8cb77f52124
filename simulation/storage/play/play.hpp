#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "simulation/storage/result.hpp"
#include "simulation/storage/scenario.hpp"

namespace astra::simulation::storage {

/// Called at the end of each step.
using OnStep = std::function<void()>;

[[nodiscard]] std::int64_t steps_an_epoch(const Scenario& scenario);
/// The share of the dataset that an epoch reads, which only `max_steps` makes less than 1.
[[nodiscard]] double share_read(const Scenario& scenario);

/// Plays one run of a complete scenario, on files of these sizes. `run` selects its random shuffles
/// and loads.
[[nodiscard]] StorageResult play(const Scenario& scenario, std::span<const Bytes> sizes,
                                 std::uint32_t run, const OnStep& on_step);

}  // namespace astra::simulation::storage
