#pragma once

#include <optional>
#include <span>
#include <string>

#include "astra_core/names.hpp"
#include "astra_core/preset.hpp"
#include "workloads/transformer/model_file.hpp"

namespace astra::simulation {

// The files under presets/, in order of name. Each begins with a comment line that describes it.
[[nodiscard]] std::span<const Preset> cluster_presets();
[[nodiscard]] std::span<const Preset> npu_presets();
[[nodiscard]] std::span<const Preset> stack_presets();

/// The preset of that name. Refuses an unknown name, and suggests the nearest.
[[nodiscard]] Preset choose_preset(const Field& name, std::span<const Preset> presets);

[[nodiscard]] std::optional<Preset> find_preset(std::string_view name,
                                                std::span<const Preset> presets);

/// Resolves a name that may be a preset or a file. Gives the preset, or nothing if there is no such
/// preset and a file exists at `path`.
[[nodiscard]] std::optional<Preset> preset_unless_file(const Field& name, const std::string& path,
                                                       std::span<const Preset> presets);

}  // namespace astra::simulation
