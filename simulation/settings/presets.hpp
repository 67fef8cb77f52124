#pragma once

#include <optional>
#include <span>
#include <string>

#include "astra_core/names.hpp"
#include "astra_core/preset.hpp"
#include "workloads/transformer/model_file.hpp"

namespace astra::simulation {

// The files under presets/, in order of name. Each begins with a comment line that describes it.
// So do those of `model_presets()`.
[[nodiscard]] std::span<const Preset> cluster_presets();
[[nodiscard]] std::span<const Preset> npu_presets();
[[nodiscard]] std::span<const Preset> stack_presets();

[[nodiscard]] Preset choose_preset(const Field& name, std::span<const Preset> presets);

[[nodiscard]] std::optional<Preset> find_preset(std::string_view name,
                                                std::span<const Preset> presets);

/// For what may be either: the preset of that name, or nothing if a file exists at `path`.
[[nodiscard]] std::optional<Preset> preset_unless_file(const Field& name, const std::string& path,
                                                       std::span<const Preset> presets);

}  // namespace astra::simulation
