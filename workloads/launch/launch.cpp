#include "workloads/launch/launch.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "astra_core/io/file.hpp"
#include "astra_core/io/text_input.hpp"
#include "astra_core/io/word_lines.hpp"
#include "astra_core/names.hpp"
#include "workloads/launch/command_line.hpp"
#include "workloads/launch/launch_text.hpp"
#include "workloads/launch/megatron.hpp"
#include "workloads/launch/megatron_log.hpp"
#include "workloads/launch/toml.hpp"
#include "workloads/launch/torchtitan.hpp"

namespace astra::workloads {
namespace {

constexpr std::string_view kInlineLaunch = "megatron";

/// Whether the file starts as a launch could. A profile can be gigabytes, so it must not be read
/// whole to find that out.
bool may_hold_launch(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;  // A pipe is read only once.
  std::array<char, 512> head{};
  std::ifstream file{path, std::ios::binary};
  file.read(head.data(), head.size());
  const std::string_view start{head.data(), static_cast<std::size_t>(file.gcount())};
  if (path.ends_with(".log.gz") || path.ends_with(".out.gz")) return true;
  const bool has_colours = start.find("\x1b[") != std::string_view::npos;
  return (looks_like_text(start) || has_colours) && !looks_like_json(start);
}

std::optional<LaunchFormat> format_of_launch(std::string_view text) {
  if (is_megatron_log(text)) return LaunchFormat::megatron_log;
  constexpr std::array kTables{"[job]", "[model]", "[training]", "[parallelism]"};
  constexpr auto kStepLabel =
      std::to_array<std::string_view>({"elapsed", "time", "per", "iteration"});
  constexpr std::size_t kLongestLaunch = std::size_t{64} << 10U;
  WordLines lines{text.substr(0, kLongestLaunch), ""};
  bool starts_with_argument = false;
  bool has_arguments = false;
  bool has_steps = false;
  for (bool is_first = true; lines.next(); is_first = false) {
    const std::string_view word = lines.words().front();
    if (std::ranges::count(kTables, word) > 0) return LaunchFormat::torchtitan;
    // Three hyphens start a YAML document.
    if (is_first) starts_with_argument = word.starts_with("--") && !word.starts_with("---");
    has_steps = has_steps || !std::ranges::search(lines.words(), kStepLabel).empty();
    has_arguments =
        has_arguments || std::ranges::any_of(lines.words(), [](std::string_view one) {
          return one.starts_with("--hidden-size") || one.starts_with("--micro-batch-size");
        });
  }
  if (starts_with_argument) return LaunchFormat::megatron_arguments;
  if (has_steps) return LaunchFormat::megatron_log_tail;
  return has_arguments ? std::optional{LaunchFormat::shell_script} : std::nullopt;
}

}  // namespace

bool is_inline_launch(std::string_view workload) {
  const std::size_t space = workload.find(' ');
  return same_name(workload.substr(0, space), kInlineLaunch) &&
         workload.find(" --") != std::string_view::npos;
}

std::optional<LaunchText> find_launch(const std::string& workload) {
  if (is_inline_launch(workload)) {
    return LaunchText{LaunchFormat::megatron_arguments, workload.substr(workload.find(' ')),
                      std::string{kInlineLaunch}};
  }
  if (!may_hold_launch(workload)) return std::nullopt;
  std::string bytes;
  read_bytes(workload, bytes);
  // Many processes write to a log, and not all of it need be text.
  if (is_megatron_log(bytes))
    return LaunchText{LaunchFormat::megatron_log, std::move(bytes), workload};
  if (!looks_like_text(bytes)) return std::nullopt;
  std::string text = decode_text(std::move(bytes), workload);
  const std::optional<LaunchFormat> format = format_of_launch(text);
  if (!format) return std::nullopt;
  return LaunchText{*format, std::move(text), workload};
}

bool is_launch(const std::string& workload) { return find_launch(workload).has_value(); }

Launch parse_launch(const LaunchText& text, std::uint32_t npus, Warnings& warnings) {
  switch (text.format) {
    case LaunchFormat::megatron_arguments:
      return read_megatron(parse_command_line(text.text, text.source), false, npus, warnings);
    case LaunchFormat::megatron_log:
      return read_megatron(parse_logged_arguments(text.text, text.source), true, npus, warnings);
    case LaunchFormat::torchtitan:
      return read_torchtitan(parse_toml(text.text, text.source), npus, warnings);
    case LaunchFormat::megatron_log_tail:
      throw InputError{{text.source},
                       "this Megatron log has step times, but not the job's arguments",
                       "give the log from its start, or a file of the arguments; \"astra calibrate "
                       "LOG --workload ARGUMENTS\" fits a cluster to these times"};
    default:
      throw InputError{
          {text.source},
          "this looks like a shell script, which astra never reads or runs",
          "in the script, put \"astra simulate --cluster NAME --workload megatron --\" "
          "in place of torchrun; or give the job's log, or a file of its arguments alone"};
  }
}

Launch read_launch(const std::string& workload, std::uint32_t npus, Warnings& warnings) {
  return parse_launch(find_launch(workload).value(), npus, warnings);
}

}  // namespace astra::workloads
