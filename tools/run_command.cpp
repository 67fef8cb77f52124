#include <algorithm>
#include <array>
#include <iterator>

#include "astra_core/text.hpp"
#include "tools/command.hpp"
#include "tools/report/writers.hpp"
#include "tools/text/shell.hpp"

namespace astra {
namespace {

/// Flags that only say what to write are left out, unless the command needs them to run.
std::string command_to_repeat(const Command& command, const Arguments& arguments) {
  constexpr std::array kOfForm{kJsonFlag.name, kReportFlag.name, kChartFlag.name};
  std::vector<Option> options = arguments.settings;
  for (const Option& option : arguments.own) {
    const auto flag = std::ranges::find(command.flags, option.flag, &CommandFlag::name);
    if (flag == command.flags.end() || std::ranges::count(kOfForm, flag->name) > 0) continue;
    if (flag->role != CommandFlag::Role::output || command.needs_output) options.push_back(option);
  }
  std::vector<std::string> words = arguments.passed_on;
  if (!arguments.operand.empty()) words.push_back(arguments.operand);
  words.insert(words.end(), arguments.more_operands.begin(), arguments.more_operands.end());
  std::ranges::move(words_to_repeat(options), std::back_inserter(words));
  return fmt::format("astra {}{}{}", command.name, words.empty() ? "" : " ", shell_line(words));
}

}  // namespace

Report run_command(const Command& command, Arguments arguments) {
  const std::optional<std::string> file = arguments.find(kReportFlag.name);
  if (arguments.has(kChartFlag.name) && !fold_case(file.value_or("")).ends_with(".svg")) {
    throw UsageError{"--chart has no picture to choose", "add --report chart.svg"};
  }
  arguments.progress = cancellable(std::move(arguments.progress), arguments.stop);
  Report report = command.run(arguments);
  report.command = arguments.call.empty() ? command_to_repeat(command, arguments) : arguments.call;
  report.main_table = command.main_table;
  if (report.accuracy.empty()) report.accuracy = command.accuracy;
  if (file && !report.is_pending) {
    write_report_file(report, *file, arguments.find(kChartFlag.name).value_or(""),
                      arguments.progress);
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

}  // namespace astra
