#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "astra_core/io/document.hpp"
#include "astra_core/preset.hpp"
#include "astra_core/warnings.hpp"
#include "workloads/transformer/model.hpp"

// What astra knows of a framework's arguments is a file in frameworks/, with these entries:
//   stack         the preset for its software
//   read          the arguments that decide the model or the plan, with their defaults
//   aliases       other names for arguments
//   not_modelled  those that change a step and are omitted, with the values at which they do not
//   only_with     those of them that count only beside another argument
//   no_effect     patterns for the rest

namespace astra::workloads {

[[nodiscard]] std::span<const Preset> launch_frameworks();
/// A framework's file, parsed.
[[nodiscard]] const Value& framework_table(std::string_view name);

/// A job's arguments as its framework reads them.
class LaunchArguments {
 public:
  /// Takes the arguments of the map `given` in order, and the last with a name wins. Keeps a
  /// reference to `table`.
  LaunchArguments(const Value& table, const Value& given);

  /// The name in the table of an argument as it is written, such as "--no-rope-fusion".
  [[nodiscard]] static std::string proper_name(const Value& table, std::string_view written);

  [[nodiscard]] const Value& table() const { return *table_; }
  [[nodiscard]] Location where() const { return where_; }
  [[nodiscard]] bool gives(std::string_view name) const { return given(name) != nullptr; }
  /// The given value, or else the default. It is null for Python's None.
  [[nodiscard]] const Value* find(std::string_view name) const;
  /// As `find`, but it refuses an argument that has neither a value nor a default.
  [[nodiscard]] const Value& required(std::string_view name) const;

  [[nodiscard]] bool flag(std::string_view name) const;
  /// An argument's value as text; empty if there is none.
  [[nodiscard]] std::string_view text(std::string_view name) const;
  [[nodiscard]] std::optional<std::uint32_t> count(std::string_view name,
                                                   std::uint32_t least = 1) const;
  /// The words of a list, however Python or the shell spelt it.
  [[nodiscard]] std::vector<std::string> words(std::string_view name) const;

  /// Sets one of our keys to an argument's value, if it has one.
  void read_into(Model& model, std::string_view key, std::string_view name) const;

  /// Warns that an argument, or the default that stands for it, is not modelled.
  void leave_out(std::string_view name, std::string_view instead, Warnings& warnings) const;
  /// Warns of the arguments that are not modelled. It also warns of unknown ones, and refuses a
  /// misspelling of a known one, unless they are a log's, which lists all that the framework knows.
  void name_the_rest(bool is_log, Warnings& warnings) const;

 private:
  struct Given {
    std::string name;
    Value value;  ///< Its key is as it was written.
  };

  [[nodiscard]] const Value* given(std::string_view name) const;

  const Value* table_;
  Location where_;
  std::vector<Given> given_;
};

/// Adds a setting to a map of settings. Any error in it will be reported at `where`.
void add_launch_setting(Value& map, std::string_view key, std::string text, const Location& where);

/// Refuses `argument` unless `count`, which is a number of `what`, divides by `divisor`.
void require_division(std::int64_t count, std::string_view what, std::int64_t divisor,
                      const Value& argument);

}  // namespace astra::workloads
