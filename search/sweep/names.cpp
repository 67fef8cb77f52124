#include "search/sweep/names.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "astra_core/text.hpp"
#include "simulation/settings/sections/sections.hpp"

namespace astra::search::sweep {

using simulation::CommandForm;

namespace {

bool is_yaml(std::string_view text) { return text.starts_with('[') || text.starts_with('{'); }

Value value_of(const Given& given) {
  Value value = is_yaml(given.text) ? parse_yaml(given.text, given.where.file) : scalar(given.text);
  value.key = given.name;
  value.file = std::make_shared<const std::string>(given.where.file);
  value.line = given.where.line;
  return value;
}

std::vector<Assignment> assignments_of(const Given& given) {
  return match_keys(simulation::settings_table().keys(),
                    {.kind = Value::Kind::map, .children = {value_of(given)}});
}

bool changes_dimensions(const Assignment& assignment) {
  return simulation::settings_table().keys()[assignment.row].name == "cluster.network" &&
         assignment.value.kind == Value::Kind::map;
}

std::vector<std::string> dimension_names(const simulation::Arguments& arguments) {
  const std::vector<topologies::DimensionSpec> dimensions =
      simulation::settings_of(arguments).cluster.network.dimensions;
  std::vector<std::string> names(dimensions.size());
  std::ranges::transform(dimensions, names.begin(), &topologies::DimensionSpec::name);
  return names;
}

/// Refuses the name if it is near a flag's, or if there are no keys that it could be.
void suggest_flag(const CommandForm& command, const Given& given, bool has_keys) {
  const std::string operand = operand_name(command);
  std::vector<std::string_view> names{operand};
  for (const auto* rows : {&command.flags, &command.settings_flags}) {
    for (const KeyDescription& row : *rows) names.push_back(row.key.flag.name);
  }
  const std::string_view nearest = near_miss(given.name, names);
  if (nearest.empty() && has_keys) return;
  throw InputError{given.where,
                   fmt::format("{} is no flag{} of {}", excerpt(given.name),
                               has_keys ? " or key" : "", command.name),
                   nearest.empty() ? fmt::format("\"astra help {}\" lists the flags", command.name)
                                   : fmt::format("did you mean \"{}\"?", nearest)};
}

/// Refuses a name such as "topology" or "rail.bandwidth", which lacks the start of its key.
void suggest_dimension(const Given& given) {
  const std::string_view last = std::string_view{given.name}.substr(given.name.find('.') + 1);
  for (const SettingKey& key : simulation::dimension_section().keys()) {
    if (!same_name(key.name, last)) continue;
    throw InputError{
        given.where, fmt::format("{} is not a whole key", excerpt(given.name)),
        fmt::format("write cluster.network.DIMENSION.{}, with the name of one of the cluster's "
                    "dimensions; \"astra inspect\" lists them",
                    key.name)};
  }
}

/// Refuses a key that the settings lack or that does not apply to the command. Returns its proper
/// name.
std::string check_settings_key(const CommandForm& command, const Given& given) {
  const std::vector<Assignment> assignments = assignments_of(given);
  for (const Assignment& assignment : assignments) {
    const Flag& flag = simulation::settings_table().keys()[assignment.row].flag;
    if (!flag.name.empty() &&
        std::ranges::find(command.topics, flag.topic) == command.topics.end()) {
      throw InputError{given.where,
                       fmt::format("{} does not apply to {}", excerpt(given.name), command.name),
                       fmt::format("\"astra help {}\" lists the flags that do", command.name)};
    }
    if (!changes_dimensions(assignment)) continue;
    for (const Value& changes : assignment.value.children) {
      static_cast<void>(match_keys(simulation::dimension_section().keys(), changes));
    }
  }
  const bool is_one_row = assignments.size() == 1 && !changes_dimensions(assignments.front());
  return is_one_row ? simulation::settings_table().keys()[assignments.front().row].name
                    : fold_case(given.name);
}

Parameter key_parameter(const CommandForm& command, const Given& given) {
  Parameter parameter{
      .kind = Parameter::Kind::key, .name = given.name, .id = fold_case(given.name)};
  if (command.check_key == nullptr && !takes_settings_keys(command)) {
    suggest_flag(command, given, false);
  }
  try {
    if (command.check_key != nullptr) {
      command.check_key(given.name);
    } else {
      parameter.id = check_settings_key(command, given);
    }
  } catch (const InputError& error) {
    if (error.problem().starts_with("unknown key")) {
      if (takes_settings_keys(command)) suggest_dimension(given);
      suggest_flag(command, given, true);
    }
    throw;
  }
  return parameter;
}

}  // namespace

void Parameter::pass(const CommandForm& command, const Given& given,
                     simulation::Arguments& arguments) const {
  if (kind == Kind::operand) {
    arguments.operands = {given.text};
  } else if (kind == Kind::key ||
             (kind == Kind::settings_flag && !is_switch && !repeats && is_yaml(given.text))) {
    (command.own_flag("set") != nullptr ? arguments.own : arguments.settings)
        .push_back({"set", name + '=' + given.text});
  } else {
    std::vector<simulation::Option>& options =
        kind == Kind::own_flag ? arguments.own : arguments.settings;
    if (is_switch) {
      std::erase_if(options, [&](const simulation::Option& option) { return option.flag == name; });
      if (parse_flag({given.text, given.name, given.where})) options.push_back({name, ""});
    } else if (repeats && given.text.starts_with('[')) {
      for (const Value& item : value_of(given).children) {
        options.push_back({name, std::string{item.field().text}});
      }
    } else {
      options.push_back({name, given.text});
    }
  }
}

bool takes_settings_keys(const CommandForm& command) {
  return command.check_key == nullptr &&
         std::ranges::find(command.topics, Topic::simulation) != command.topics.end();
}

std::string operand_name(const CommandForm& command) {
  std::string_view word = command.operand;
  if (word.starts_with('[')) word.remove_prefix(1);
  return fold_case(word.substr(0, word.find_first_of(".]")));
}

Parameter parameter_of(const CommandForm& command, const Given& given) {
  for (const std::string_view ours : {"json", "threads", "set"}) {
    if (!same_name(given.name, ours)) continue;
    throw InputError{given.where, fmt::format("{} cannot be part of a study", excerpt(given.name)),
                     fmt::format("give --{} to the sweep itself", ours)};
  }
  if (const std::string operand = operand_name(command);
      !operand.empty() && fold_case(given.name) == operand) {
    return {.kind = Parameter::Kind::operand, .name = operand, .id = operand};
  }
  if (const KeyDescription* own = command.own_flag(given.name)) {
    const Flag& flag = own->key.flag;
    const std::string name{flag.name};
    return {.kind = Parameter::Kind::own_flag,
            .name = name,
            .id = name,
            .is_switch = flag.argument.empty(),
            .repeats = flag.repeatable,
            .writes = own->key.role == SettingKey::Role::output};
  }
  for (const KeyDescription& setting : command.settings_flags) {
    const Flag& flag = setting.key.flag;
    if (!same_name(flag.name, given.name) &&
        (flag.alias.empty() || !same_name(flag.alias, given.name))) {
      continue;
    }
    const std::string name{flag.name};
    return {.kind = Parameter::Kind::settings_flag,
            .name = name,
            .id = setting.key.name.empty() ? name : setting.key.name,
            .is_switch = flag.argument.empty(),
            .repeats = flag.repeatable};
  }
  return key_parameter(command, given);
}

std::vector<simulation::NamedItems> items_of(const CommandForm& command) {
  if (!takes_settings_keys(command)) return command.items;
  return {{"dimension", "cluster.network.", dimension_names}};
}

std::string item_in(const simulation::NamedItems& items, const Given& given) {
  if (!fold_case(given.name).starts_with(items.prefix)) return {};
  const std::size_t start = items.prefix.size();
  return given.name.substr(start, given.name.find('.', start) - start);
}

}  // namespace astra::search::sweep
