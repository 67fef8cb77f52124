#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// A key as users see it: in a file, after --set, as a flag, in the help and in Python.

namespace astra {

/// What a flag is about. The owner of a table lists its topics.
enum class Topic : std::uint8_t;

struct Flag {
  std::string_view name;      ///< Without dashes; empty if there is no flag.
  std::string_view argument;  ///< For help, such as "FILE"; empty for a switch.
  Topic topic{};
  std::string_view alias;
  std::string_view implies;  ///< The value that a switch gives its key.
  bool repeatable = false;   ///< The flag's occurrences add up to one list.
};

/// The form in which a value is written.
enum class ValueType : std::uint8_t { other, text, path, boolean, integer, number, quantity };

struct SettingKey {
  enum class Role : std::uint8_t {
    plain,
    open,    ///< Longer keys reach into its value, as "network.rail.size" does into "network".
    source,  ///< A file or preset that fills in other settings, and so is read before them.
    output,  ///< The key names a file to write.
  };

  std::string name;  ///< Dots join the names of nested maps.
  std::string_view help;
  Flag flag;
  Role role = Role::plain;
  ValueType type = ValueType::other;  ///< A row with a codec takes its type from the codec.
};

struct KeyDescription {
  SettingKey key;             ///< A mere flag, such as --set, has a key without a name.
  std::string default_value;  ///< Empty if there is none.
};

}  // namespace astra
