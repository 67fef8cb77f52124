#pragma once

#include <cstdint>
#include <string>

#include "search/sweep/study.hpp"
#include "simulation/settings/arguments.hpp"

// What the names in a study mean to the command that is swept.

namespace astra::search::sweep {

/// What one name of a study is to the command: its operand, a flag or a key.
struct Parameter {
  enum class Kind : std::uint8_t { operand, own_flag, settings_flag, key };

  Kind kind = Kind::key;
  std::string name;  ///< The name as the command spells it.
  std::string id;    ///< The same for all names of one thing, such as tp and plan.tp.
  bool is_switch = false;
  bool repeats = false;  ///< Whether repeated values add up, and do not replace one another.
  bool writes = false;   ///< Whether its value is a file that the command writes.

  /// Puts the value where the command looks for it.
  void pass(const simulation::CommandForm& command, const Given& given,
            simulation::Arguments& arguments) const;
};

/// Whether the command's --set takes the keys of the settings, and no others.
[[nodiscard]] bool takes_settings_keys(const simulation::CommandForm& command);

/// The name by which a study gives the operand: "kind" for KIND, and "scenario" for SCENARIO.yml.
[[nodiscard]] std::string operand_name(const simulation::CommandForm& command);

/// Looks up a name. Refuses one that the command does not know, and suggests one that it does.
[[nodiscard]] Parameter parameter_of(const simulation::CommandForm& command, const Given& given);

/// The lists whose items a key can name: the command's own, or else the dimensions of its cluster.
[[nodiscard]] std::vector<simulation::NamedItems> items_of(const simulation::CommandForm& command);

/// The item that a key changes, such as rail for cluster.network.rail.size; or nothing.
[[nodiscard]] std::string item_in(const simulation::NamedItems& items, const Given& given);

}  // namespace astra::search::sweep
