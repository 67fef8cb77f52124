#pragma once

#include <string>
#include <vector>

#include "search/overlay/study.hpp"
#include "tools/command.hpp"

// From the flags of `optimize overlay` to what its study needs.

namespace astra::overlay {

[[nodiscard]] std::vector<CommandFlag> overlay_flags();

/// Those of each silo's step. Without a workload they have no cluster, and only the seed, the
/// threads and the backend count.
[[nodiscard]] Settings overlay_settings(const Arguments& arguments);

/// All of the request but the overlay that `--overlay` names.
[[nodiscard]] StudyRequest read_request(const Arguments& arguments, const Settings& settings);

/// With a workload, it simulates one step for what the flags leave open.
[[nodiscard]] Conditions read_conditions(const Arguments& arguments, const Settings& settings,
                                         const SiloNetwork& network, Warnings& warnings);

}  // namespace astra::overlay
