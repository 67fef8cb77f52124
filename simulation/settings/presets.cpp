#include "simulation/settings/presets.hpp"

#include <algorithm>
#include <filesystem>
#include <vector>

#include <fmt/format.h>

namespace astra::simulation {
namespace {

std::vector<std::string_view> preset_names(std::span<const Preset> presets) {
  std::vector<std::string_view> names(presets.size());
  std::ranges::transform(presets, names.begin(), &Preset::name);
  return names;
}

}  // namespace

Preset choose_preset(const Field& name, std::span<const Preset> presets) {
  return presets[choose_name(name, preset_names(presets))];
}

std::optional<Preset> find_preset(std::string_view name, std::span<const Preset> presets) {
  for (const Preset& preset : presets) {
    if (same_name(name, preset.name)) return preset;
  }
  return std::nullopt;
}

std::optional<Preset> preset_unless_file(const Field& name, const std::string& path,
                                         std::span<const Preset> presets) {
  if (const auto preset = find_preset(name.text, presets)) return preset;
  if (std::error_code unreadable; std::filesystem::exists(path, unreadable)) return std::nullopt;
  const std::vector<std::string_view> names = preset_names(presets);
  const std::string_view nearest = near_miss(name.text, names);
  name.refuse("is neither a file nor a preset",
              nearest.empty() ? fmt::format("the presets are {}", fmt::join(names, ", "))
                              : fmt::format("did you mean \"{}\"?", nearest));
}

}  // namespace astra::simulation
