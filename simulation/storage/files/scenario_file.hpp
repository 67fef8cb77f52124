#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "astra_core/preset.hpp"
#include "simulation/settings/resolve.hpp"
#include "simulation/storage/scenario.hpp"

namespace astra::simulation {

/// The files under simulation/storage/presets/. Each begins with a comment line that describes it.
[[nodiscard]] std::span<const Preset> storage_presets();

namespace storage {

/// Reads a scenario from a file or a preset, and applies each of `changes`, which are KEY=VALUE.
/// The result still needs `complete`.
[[nodiscard]] Scenario read_scenario(const std::string& name, std::span<const std::string> changes);

/// Reads a scenario from the text of a file.
[[nodiscard]] Scenario parse_scenario(std::string_view text, const std::string& name,
                                      std::span<const std::string> changes = {});

/// Refuses a key that no scenario has, and suggests the nearest.
void check_key(std::string_view key);

/// Every key of a scenario. A tier's keys are named "tiers.NAME.quota" and so on.
[[nodiscard]] std::vector<KeyDescription> describe_keys();

}  // namespace storage
}  // namespace astra::simulation
