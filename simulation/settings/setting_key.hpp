#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace astra {

/// What a flag is about. A command takes the flags of the topics that bear on it.
enum class Topic : std::uint8_t { workload, trace, plan, run, cluster, collectives, simulation };

struct Flag {
  std::string_view name;      ///< Without dashes; empty if there is no flag.
  std::string_view argument;  ///< For help, such as "FILE"; empty for a switch.
  Topic topic = Topic::simulation;
  std::string_view alias;
  std::string_view implies;  ///< The value that a switch gives its setting.
  bool repeatable = false;   ///< Its occurrences add up to one list.
};

/// A setting as users see it.
struct SettingKey {
  enum class Role : std::uint8_t {
    plain,
    open,    ///< Longer keys reach into its value, as "network.rail.size" does into "network".
    source,  ///< A file or preset that fills in other settings, and so is read before them.
  };

  std::string name;  ///< Dots join the names of nested maps.
  std::string_view help;
  Flag flag;
  Role role = Role::plain;
};

}  // namespace astra
