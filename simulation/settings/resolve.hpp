#pragma once

#include <span>
#include <string>
#include <vector>

#include "astra_core/io/document.hpp"
#include "simulation/settings/settings.hpp"
#include "simulation/settings/topic.hpp"

// From what the user says to `Settings`, and back.

namespace astra::simulation {

/// An error of options that are missing, unknown or at odds, and not of a bad value or file.
class UsageError : public InputError {
 public:
  UsageError(std::string_view problem, std::string_view hint) : InputError{{}, problem, hint} {}
};

/// A flag as given, without its dashes: {"npus", "64"}, {"set", "seed=2"}.
struct Option {
  std::string flag;
  std::string text;
  friend bool operator==(const Option&, const Option&) = default;
};

/// Turns options into settings. Flags win over scenarios, which win over files and presets, which
/// win over `defaults`. Among flags, and among scenarios, the last wins.
[[nodiscard]] Settings resolve_settings(std::span<const Option> options, Settings defaults = {});

/// Reads each option that can be read, and skips the rest. The result cannot be simulated: it
/// serves to learn which files the options name.
[[nodiscard]] Settings sketch_settings(std::span<const Option> options, SharedInputs* shared);

/// A scenario that gives these settings again, and needs no cluster, network or system file.
[[nodiscard]] Value to_scenario(const Settings& settings);

/// Every setting, in the order of the table.
[[nodiscard]] std::vector<KeyDescription> describe_settings();

}  // namespace astra::simulation
