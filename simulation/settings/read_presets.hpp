#pragma once

#include <algorithm>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "astra_core/keys/section.hpp"
#include "astra_core/preset.hpp"

namespace astra::simulation {

/// A cache of the parsed presets of one kind. Parsing one takes longer than a small simulation, of
/// which a program may run thousands, so each is parsed once, when it is first asked for.
template <typename T>
class ReadPresets {
 public:
  using Read = T (*)(const Value& map, std::string_view name, Reading& reading);

  ReadPresets(std::span<const Preset> presets, Read read)
      : presets_{presets}, read_{read}, entries_(presets.size()) {}

  /// The value of one of the cache's presets. Several threads may call this at once.
  [[nodiscard]] const T& of(const Preset& preset, Warnings& warnings) const {
    const auto found = std::ranges::find(presets_, preset.name, &Preset::name);
    Entry& entry = entries_[static_cast<std::size_t>(found - presets_.begin())];
    std::call_once(entry.once, [&] {
      entry.value =
          read_(parse_yaml(preset.text, std::string{preset.name}), preset.name, entry.reading);
    });
    warnings.add(entry.reading.warnings);
    return entry.value;
  }

 private:
  struct Entry {
    std::once_flag once;
    T value;
    Reading reading;
  };

  std::span<const Preset> presets_;
  Read read_;
  mutable std::vector<Entry> entries_;
};

}  // namespace astra::simulation
