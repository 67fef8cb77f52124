#include "tools/sweep/subject.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "astra_core/text.hpp"
#include "search/sweep/names.hpp"

namespace astra::tools::sweep {

using search::sweep::Study;
using simulation::Arguments;
using simulation::CommandForm;
using simulation::Option;
using simulation::UsageError;

namespace {

/// The words that are passed on, after those of the study's command if they name none.
std::vector<std::string> command_words(const Arguments& arguments, const Study& study) {
  const std::vector<std::string>& given = arguments.passed_on;
  if (!given.empty() && !given.front().starts_with('-')) {
    if (given.front().ends_with(".yml") || given.front().ends_with(".yaml")) {
      throw UsageError{fmt::format("{} is no command", excerpt(given.front())),
                       fmt::format("if it is a study, write --study {}", given.front())};
    }
    return given;
  }
  std::vector<std::string> words = study.command;
  if (words.empty()) words.emplace_back("simulate");
  words.insert(words.end(), given.begin(), given.end());
  return words;
}

search::sweep::Given given_of(const Option& option) {
  if (option.flag != "set") return {option.flag, option.text};
  const std::string_view text = option.text;
  const auto equals = text.find('=');
  if (equals == std::string_view::npos) {
    throw UsageError{fmt::format("--set {} is not KEY=VALUE", excerpt(text)),
                     "write it as --set cluster.network.rail.bandwidth=800Gb/s"};
  }
  return {std::string{trim_space(text.substr(0, equals))},
          std::string{trim_space(text.substr(equals + 1))},
          {"--set"}};
}

void add_passed_on(const CommandForm& command, const CommandForm& caller,
                   std::span<const std::string> words, Study& study) {
  // The operand may be one of the things that vary. The sweep's flags are listed to be suggested.
  CommandForm lenient = command;
  if (!command.operand.empty()) lenient.operand = "[]";
  for (const KeyDescription& own : caller.flags) {
    if (command.own_flag(own.key.flag.name) == nullptr) lenient.flags.push_back(own);
  }
  const Arguments passed = parse_arguments(lenient, words);
  for (const std::string& text : passed.operands)
    study.fixed.push_back({search::sweep::operand_name(command), text});
  add_fixed(command, passed.own, study);
  add_fixed(command, passed.settings, study);
}

/// Refuses a study that names a flag of ASTRA-sim's, or lacks the output that its command needs.
void check_study_names(const CommandForm& command, const Study& study) {
  const Command stand_in = stand_in_command();
  bool has_output = false;
  for (const search::sweep::Given& given : study.written()) {
    has_output = has_output || given.name == "output";
    if (stand_in.own_flag(given.name) == nullptr || command.own_flag(given.name) != nullptr)
      continue;
    // The parser refuses the flag, and knows ours for the same thing.
    static_cast<void>(parse_arguments(command, std::vector{"--" + given.name}));
  }
  if (command.needs_output && !has_output) {
    throw UsageError{
        fmt::format("{} needs an --output of its own, and this one is the sweep's table",
                    command.name),
        "give it in a --study file, as \"set: {output: traces/step}\"; each point adds its number"};
  }
}

}  // namespace

void add_fixed(const CommandForm& command, std::span<const Option> options, Study& study) {
  for (const Option& option : options) {
    search::sweep::Given& given = study.fixed.emplace_back(given_of(option));
    // The bare name would mean the operand, as "scenario" does to storage.
    if (given.name == search::sweep::operand_name(command))
      given.name = fmt::format("--{}", given.name);
    if (option.flag != "set" && search::sweep::parameter_of(command, given).is_switch)
      given.text = "true";
  }
}

void add_varied(std::span<const std::string> texts, Study& study) {
  const std::ptrdiff_t from_file = std::ssize(study.axes);
  for (const std::string& text : texts) {
    search::sweep::Axis axis = search::sweep::parse_vary(text);
    const auto end = study.axes.begin() + from_file;
    const auto same = std::find_if(study.axes.begin(), end, [&](const search::sweep::Axis& other) {
      return other.variables.size() == 1 && other.cases.empty() &&
             same_name(other.variables.front().name, axis.variables.front().name);
    });
    if (same == end) {
      study.axes.push_back(std::move(axis));
    } else {
      *same = std::move(axis);
    }
  }
}

search::sweep::Subject subject_of(const search::sweep::Request& request, const Arguments& arguments,
                                  const CommandForm& caller) {
  Study study =
      request.studies.empty() ? Study{} : search::sweep::read_study(request.studies.front());
  const std::vector<std::string> words = command_words(arguments, study);
  std::span<const std::string> rest = words;
  const Command& command = take_command(rest);
  if (command.passes_on) {
    throw UsageError{fmt::format("{} cannot be swept", command.name),
                     "sweep a command such as simulate, collective or optimize parallelism"};
  }
  study.command = {std::string{command.name}};
  add_passed_on(command, caller, rest, study);
  add_varied(request.vary, study);
  if (study.axes.empty()) {
    throw UsageError{"nothing is varied",
                     "add --vary NAME=A,B,..., such as --vary npus=64,128, or a --study that has "
                     "\"vary\""};
  }
  check_study_names(command, study);
  const auto run = [&command](Arguments call, Warnings& warnings) {
    Report report = run_command(command, std::move(call));
    if (!report.failure.empty()) throw InputError{{}, report.failure, "run it alone to see more"};
    warnings = std::move(report.warnings);
    return std::move(report.facts);
  };
  return {command, std::move(study), run};
}

}  // namespace astra::tools::sweep
