#pragma once

#include <span>
#include <vector>

#include "astra_core/names.hpp"
#include "astra_core/preset.hpp"
#include "workloads/transformer/model_file.hpp"

namespace astra {

// The files under presets/, in order of name. Each begins with a comment line that describes it.
// So do those of `model_presets()`.
[[nodiscard]] std::span<const Preset> cluster_presets();
[[nodiscard]] std::span<const Preset> npu_presets();
[[nodiscard]] std::span<const Preset> stack_presets();

[[nodiscard]] inline Preset choose_preset(const Field& name, std::span<const Preset> presets) {
  std::vector<std::string_view> names;
  names.reserve(presets.size());
  for (const Preset& preset : presets) names.push_back(preset.name);
  return presets[choose_name(name, names)];
}

}  // namespace astra
