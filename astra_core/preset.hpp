#pragma once

#include <string_view>

namespace astra {

/// A YAML file in the format that users write, built into the program.
struct Preset {
  std::string_view name;
  std::string_view text;
};

}  // namespace astra
