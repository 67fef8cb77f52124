#include "search/sweep/points.hpp"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <set>

#include <fmt/core.h>

#include "astra_core/io/yaml_writer.hpp"
#include "astra_core/text.hpp"
#include "search/sweep/inputs.hpp"
#include "search/sweep/results.hpp"
#include "simulation/settings/output_files.hpp"

namespace astra::search::sweep {

using simulation::Arguments;
using simulation::Option;

namespace {

constexpr std::uint64_t kMostProbes = 1000;

/// Puts a point's number into a path, so that "links.csv" becomes "links.17.csv".
std::string numbered_path(const std::string& path, std::uint64_t point) {
  std::filesystem::path file{path};
  return file.replace_extension(fmt::format(".{}{}", point + 1, file.extension().string()));
}

/// The first point, and those that differ from it along one axis, by at most `most_steps`.
std::vector<std::uint64_t> probing_points(const Study& study, const auto& most_steps) {
  std::vector<std::uint64_t> points{0};
  std::uint64_t stride = study.points();
  for (const Axis& axis : study.axes) {
    stride /= axis.size();
    const std::uint64_t steps = std::min<std::uint64_t>(axis.size(), most_steps(axis));
    for (std::uint64_t step = 1; step < steps; ++step) points.push_back(step * stride);
  }
  return points;
}

/// Whether an axis's steps differ only in numbers, and so all read the same files.
bool is_of_amounts(const Axis& axis) {
  const auto is_amount = [](const std::string& text) {
    std::error_code absent;
    return Amount::read(text) && !std::filesystem::exists(text, absent) && !names_files(text);
  };
  return axis.cases.empty() && std::ranges::all_of(axis.variables, [&](const Variable& variable) {
           return std::ranges::all_of(variable.values.written(), is_amount);
         });
}

}  // namespace

PointRunner::PointRunner(const Subject& subject, unsigned threads, Warnings& warnings)
    : subject_{subject},
      command_{subject.command},
      study_{subject.study},
      columns_{study_.columns()},
      shared_{threads} {
  for (const Given& given : study_.written()) {
    if (!parameters_.contains(given.name))
      parameters_.emplace(given.name, parameter_of(command_, given));
  }
  const auto is_operand = [](const auto& entry) {
    return entry.second.kind == Parameter::Kind::operand;
  };
  if (command_.needs_operand() && std::ranges::none_of(parameters_, is_operand)) {
    throw simulation::UsageError{fmt::format("{} is missing", command_.operand),
                                 fmt::format("give it after \"{}\", or vary it as {}",
                                             command_.name, operand_name(command_))};
  }
  check_axes(warnings);
  for (const simulation::NamedItems& items : items_of(command_)) check_items(items);
  warn_of_overrides(warnings);
}

void PointRunner::check_axes(Warnings& warnings) const {
  std::set<std::string> varied;
  for (const Axis& axis : study_.axes) {
    for (const auto& [name, values, where] : axis.variables) {
      if (is_standing_column(fold_case(name)) || std::ranges::count(columns_, name) > 1) {
        throw InputError{
            where, fmt::format("the table would have two columns {}", excerpt(name)),
            "vary a name once, with all its values, and give cases a name of their own"};
      }
    }
    // The cases of one axis set the same names, and that is no conflict.
    std::map<std::string, Given> own;
    std::vector<Given> givens;
    for (std::size_t step = 0; step < std::max<std::size_t>(axis.cases.size(), 1); ++step) {
      axis.append_givens(step, givens);
    }
    for (const Given& given : givens) {
      const Parameter& parameter = parameters_.at(given.name);
      if (parameter.repeats) continue;
      const bool is_new = own.emplace(parameter.id, given).second;
      if ((is_new || axis.cases.empty()) && !varied.insert(parameter.id).second) {
        throw InputError{given.where, fmt::format("{} is varied twice", excerpt(given.name)),
                         "vary it once, with all its values"};
      }
    }
    for (const Given& fixed : study_.fixed) {
      if (!axis.cases.empty() || !own.contains(parameters_.at(fixed.name).id)) continue;
      warnings.add(WarningCode::ignored,
                   fmt::format("{} is varied, so its fixed value {} is not used", fixed.name,
                               excerpt(fixed.text)));
    }
  }
}

/// Warns of an axis that a fixed value makes useless. Two keys may decide one thing, as --npus and
/// the size of the outermost dimension do.
void PointRunner::warn_of_overrides(Warnings& warnings) {
  if (!takes_settings_keys(command_)) return;
  const auto scenario_at = [&](std::uint64_t point, std::string_view omitted) {
    std::vector<Given> givens = study_.givens_at(point);
    std::erase_if(givens, [&](const Given& given) { return given.name == omitted; });
    return format_yaml(simulation::to_scenario(simulation::settings_of(arguments_of(givens))));
  };
  std::uint64_t stride = study_.points();
  for (const Axis& axis : study_.axes) {
    stride /= axis.size();
    const std::uint64_t last = (axis.size() - 1) * stride;
    const auto matters_without = [&](std::string_view name) -> std::optional<bool> {
      try {
        return scenario_at(0, name) != scenario_at(last, name);
      } catch (const InputError&) {
        return std::nullopt;
      }
    };
    if (matters_without("").value_or(true)) continue;
    for (const Given& fixed : study_.fixed) {
      if (!matters_without(fixed.name).value_or(false)) continue;
      warnings.add(WarningCode::ignored,
                   fmt::format("{} overrides {}, so varying that changes nothing", fixed.name,
                               axis.variables.front().name));
    }
  }
}

/// Refuses a key that names an unknown item, such as a dimension. The files that name the items may
/// vary too, so a name is refused only if none of them has it.
void PointRunner::check_items(const simulation::NamedItems& items) {
  const auto changes_one = [&](const Given& given) { return !item_in(items, given).empty(); };
  std::vector<Given> unmet = study_.written();
  std::vector<std::string> known;
  std::set<std::string> seen;
  std::erase_if(unmet, [&](const Given& given) {
    if (given.name.ends_with(".name") && changes_one(given)) known.push_back(given.text);
    return !seen.insert(given.name).second || !changes_one(given);
  });
  for (const std::uint64_t point :
       probing_points(study_, [](const Axis&) { return kMostProbes; })) {
    if (unmet.empty()) return;
    std::vector<Given> givens = study_.givens_at(point);
    std::erase_if(givens, changes_one);
    try {
      for (std::string& name : items.names(arguments_of(givens))) {
        if (std::ranges::count(known, name) == 0) known.push_back(std::move(name));
      }
    } catch (const InputError&) {
      continue;  // That point's row will say why.
    }
    std::erase_if(unmet, [&](const Given& given) {
      const std::string name = item_in(items, given);
      return std::ranges::any_of(known, [&](const auto& one) { return same_name(one, name); });
    });
  }
  if (unmet.empty() || known.empty()) return;
  static_cast<void>(choose_name({item_in(items, unmet.front()), items.noun, unmet.front().where},
                                std::vector<std::string_view>{known.begin(), known.end()}));
}

void PointRunner::add_inputs(const std::vector<Given>& givens, std::set<std::string>& files) {
  const Arguments arguments = arguments_of(givens);
  std::vector<Option> options = arguments.settings;
  // A command's own --network, --workload or --set may go on to the settings.
  std::ranges::copy_if(arguments.own, std::back_inserter(options), [](const Option& option) {
    return option.flag == "network" || option.flag == "workload" || option.flag == "set";
  });
  const auto add = [&](const std::vector<Option>& some) {
    for (std::string& path : simulation::input_files(simulation::sketch_settings(some, &shared_)))
      files.insert(std::move(path));
  };
  add(options);
  // A path in the command's own flags may be a trace or a folder, as a workload may.
  std::vector<std::string> paths = arguments.operands;
  for (const auto& [flag, text] : arguments.own) {
    const SettingKey& key = command_.own_flag(flag)->key;
    if (key.type == ValueType::path && key.role != SettingKey::Role::output) paths.push_back(text);
  }
  for (const std::string& path : paths) add({{"workload", path}});
  if (command_.more_inputs == nullptr) return;
  try {
    for (std::string& path : command_.more_inputs(arguments)) files.insert(std::move(path));
  } catch (const InputError&) {
    return;  // That point's row will say why.
  }
}

std::vector<std::string> PointRunner::inputs() {
  for (const auto& [name, text, where] : study_.written()) {
    if (std::error_code absent;
        !parameters_.at(name).writes && std::filesystem::is_fifo(text, absent)) {
      Field{text, name, where}.refuse("is a pipe, and a sweep must be able to read it again",
                                      "save its content in a file");
    }
  }
  std::set<std::string> files;
  const auto steps = [](const Axis& axis) { return is_of_amounts(axis) ? 1 : axis.size(); };
  for (const std::uint64_t point : probing_points(study_, steps)) {
    add_inputs(study_.givens_at(point), files);
  }
  // A varied file may be read only with a later step of another axis, which no probe combines it
  // with: a dimension's file, say, where the first cluster lacks that dimension.
  for (Given& given : Study{.axes = study_.axes}.written()) {
    if (!parameters_.at(given.name).writes) files.insert(std::move(given.text));
  }
  std::erase_if(files, [](const std::string& path) {
    std::error_code absent;
    return !std::filesystem::is_regular_file(path, absent);
  });
  return {files.begin(), files.end()};
}

Arguments PointRunner::arguments_of(const std::vector<Given>& givens) {
  Arguments arguments{.shared = &shared_};
  for (const Given& given : givens) parameters_.at(given.name).pass(command_, given, arguments);
  return arguments;
}

Results PointRunner::run(std::uint64_t point, unsigned threads, const std::stop_token& stop) {
  std::vector<Given> givens = study_.givens_at(point);
  for (Given& given : givens) {
    if (parameters_.at(given.name).writes) given.text = numbered_path(given.text, point);
  }
  Arguments arguments = arguments_of(givens);
  arguments.stop = stop;
  (command_.own_flag("threads") != nullptr ? arguments.own : arguments.settings)
      .push_back({"threads", std::to_string(threads)});
  Warnings warnings;
  const Facts facts = subject_.run(std::move(arguments), warnings);
  return results_of(facts, warnings, columns_);
}

}  // namespace astra::search::sweep
