#include "tools/command.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include "astra_core/shell.hpp"
#include "tools/report/writers.hpp"

namespace astra::tools {

using simulation::Arguments;
using simulation::Option;

namespace {

/// The flags that name a file to write. If one that is not repeatable is given twice, only the last
/// counts.
std::vector<Option> outputs_of(const Command& command, std::span<const Option> own) {
  std::vector<Option> outputs;
  for (const Option& option : own) {
    const KeyDescription* row = command.own_flag(option.flag);
    if (row == nullptr || row->key.role != SettingKey::Role::output) continue;
    std::erase_if(outputs, [&](const Option& earlier) {
      return earlier.flag == option.flag && !row->key.flag.repeatable;
    });
    outputs.push_back(option);
  }
  return outputs;
}

/// The command line that gives the same figures again. It omits the flags that only say what to
/// write, unless the command needs them to run.
std::string command_to_repeat(const Command& command, const Arguments& arguments) {
  std::vector<Option> options = arguments.settings;
  std::ranges::copy_if(arguments.own, std::back_inserter(options), [&](const Option& option) {
    return !is_flag_of_form(option.flag) &&
           (command.needs_output || !simulation::gives_any(arguments.outputs, {option.flag}));
  });
  std::vector<std::string> words = arguments.passed_on;
  words.insert(words.end(), arguments.operands.begin(), arguments.operands.end());
  std::ranges::move(simulation::words_to_repeat(options), std::back_inserter(words));
  return fmt::format("astra {}{}{}", command.name, words.empty() ? "" : " ", shell_line(words));
}

}  // namespace

bool is_flag_of_form(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>({"json", "report", "chart", "help"});
  return std::ranges::count(kNames, name) > 0;
}

SettingKey flag(std::string_view name, std::string_view argument, std::string_view help) {
  return {std::string{name}, help, {.name = name, .argument = argument, .implies = "true"}};
}

SettingKey output_flag(std::string_view name, std::string_view argument, std::string_view help) {
  SettingKey key = flag(name, argument, help);
  key.role = SettingKey::Role::output;
  key.type = ValueType::path;
  return key;
}

SettingKey repeatable(SettingKey key) {
  key.flag.repeatable = true;
  return key;
}

SettingKey operand(std::string_view noun) { return {std::string{noun}}; }

SettingKey seed_flag() { return flag("seed", "N", "The seed of all random choices"); }

SettingKey threads_flag() {
  return flag("threads", "N",
              "Threads to use; one for each core if not given. It changes no result");
}

std::vector<Assignment> match_request(std::span<const SettingKey> keys,
                                      const Arguments& arguments) {
  std::vector<Assignment> found;
  for (std::size_t row = 0; row < keys.size() && !arguments.operands.empty(); ++row) {
    if (!keys[row].flag.name.empty()) continue;
    std::vector<Value> items = each(arguments.operands, [&](const std::string& text) {
      return scalar_of({text, keys[row].name});
    });
    found.push_back({row, items.size() == 1 ? std::move(items.front()) : list_of(items)});
  }
  for (const auto& [name, text] : arguments.own) {
    if (!is_flag_of_form(name)) match_flag(keys, name, text, found);
  }
  std::ranges::stable_sort(found, {}, &Assignment::row);
  return found;
}

Command complete_command(simulation::CommandForm form, std::vector<KeyDescription> rows,
                         std::function<Report(const Arguments&)> run) {
  std::erase_if(rows, [](const KeyDescription& row) { return row.key.flag.name.empty(); });
  if (!form.accuracy.empty()) {
    rows.push_back({output_flag("report", "FILE",
                                "Writes the result as one HTML page; FILE.svg gets one chart, and "
                                "FILE.csv the main table")});
    rows.push_back({flag("chart", "WHICH",
                         "The chart for --report FILE.svg: its number, or words of its title"),
                    "1"});
  }
  if (!form.name.empty()) {
    rows.push_back({flag("json", "", "Prints one JSON object instead of the summary")});
  }
  form.flags = std::move(rows);
  form.settings_flags = simulation::flags_on(form.topics);
  std::erase_if(form.settings_flags, [&](const KeyDescription& setting) {
    return std::ranges::any_of(form.flags, [&](const KeyDescription& own) {
      return own.key.flag.name == setting.key.flag.name;
    });
  });
  return {std::move(form), std::move(run)};
}

Report run_command(const Command& command, Arguments arguments) {
  const std::optional<std::string> file = arguments.report();
  const std::optional<std::string> chart = simulation::last_given(arguments.own, "chart");
  if (chart && form_of_file(file.value_or("")) != FileForm::chart) {
    throw simulation::UsageError{"--chart has no picture to choose", "add --report chart.svg"};
  }
  arguments.outputs = outputs_of(command, arguments.own);
  arguments.progress = cancellable(std::move(arguments.progress), arguments.stop);
  Report report = command.run(arguments);
  report.command = arguments.call.empty() ? command_to_repeat(command, arguments) : arguments.call;
  report.main_table = command.main_table;
  if (report.accuracy.empty()) report.accuracy = command.accuracy;
  if (file && !report.is_pending) {
    write_report_file(report, *file, chart.value_or(""), arguments.progress);
  }
  return report;
}

OnProgress cancellable(OnProgress progress, std::stop_token stop) {
  if (!stop.stop_possible()) return progress;
  return [progress = std::move(progress), stop = std::move(stop)](auto... how_far) {
    if (stop.stop_requested()) throw Cancelled{};
    progress(how_far...);
  };
}

}  // namespace astra::tools
