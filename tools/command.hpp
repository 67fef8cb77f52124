#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "astra_core/keys/section.hpp"
#include "simulation/settings/arguments.hpp"
#include "simulation/settings/output_files.hpp"
#include "tools/report/report.hpp"

// A command is a table of flags, which fills in a request, and a function from that to a report.

namespace astra::tools {

/// A command of the program: its name, flags and help, and the function that runs it.
struct Command : simulation::CommandForm {
  std::function<Report(const simulation::Arguments&)> run;  ///< Called through `run_command`.
};

// Each of these makes the key of one row of a command's table of flags.

/// A flag. If `argument` is empty, it is a switch.
[[nodiscard]] SettingKey flag(std::string_view name, std::string_view argument,
                              std::string_view help);
/// A flag that names a file to write.
[[nodiscard]] SettingKey output_flag(std::string_view name, std::string_view argument,
                                     std::string_view help);
/// Lets a flag be given several times; its reader then gets them as one list. The row of a vector
/// is repeatable without this.
[[nodiscard]] SettingKey repeatable(SettingKey key);
/// The word or words that the command takes beside flags. Errors call them by `noun`.
[[nodiscard]] SettingKey operand(std::string_view noun);

// --seed and --threads, for a command that does not get them from the settings.
[[nodiscard]] SettingKey seed_flag();
[[nodiscard]] SettingKey threads_flag();

namespace flag_codec {
/// Prints nothing, for a flag that has no default to show.
template <typename V>
Value print_nothing(const V& /*value*/) {
  return {};
}

template <auto Parse, typename V = decltype(Parse(Field{}))>
constexpr Codec<V> kParsedBy{[](const Value& value) { return Parse(value.field()); },
                             print_nothing<V>, ValueType::text};

constexpr Codec<std::uint64_t> kSeed =
    codec::kInteger<std::uint64_t, 0, std::numeric_limits<std::int64_t>::max()>;
constexpr Codec<std::uint32_t> kThreads = codec::kCount<1024>;
/// A path as it was typed. Whoever opens it says what is wrong with it.
constexpr Codec<std::string> kFile{
    [](const Value& value) { return std::string{value.field().text}; },
    [](const std::string& name) { return scalar(name); }, ValueType::path};
}  // namespace flag_codec

/// Whether the flag only says in which form to give the report, as --json does. Such a flag is no
/// part of any request.
[[nodiscard]] bool is_flag_of_form(std::string_view name);

/// The rows of a command's table that the arguments set, in the order of the table.
[[nodiscard]] std::vector<Assignment> match_request(std::span<const SettingKey> keys,
                                                    const simulation::Arguments& arguments);

/// Reads a command's own flags and operands into its request.
template <typename Request>
[[nodiscard]] Request read_request(const Section<Request>& flags,
                                   const simulation::Arguments& arguments) {
  Request request{};
  Reading reading;
  for (const Assignment& assignment : match_request(flags.keys(), arguments)) {
    flags.apply(request, assignment, reading);
  }
  return request;
}

/// Adds the flags that all commands share: --json, and --report if the form has an accuracy.
[[nodiscard]] Command complete_command(simulation::CommandForm form,
                                       std::vector<KeyDescription> rows,
                                       std::function<Report(const simulation::Arguments&)> run);

/// Joins a command's table of flags to the function that runs it. The help gives each flag's
/// default as it is in `Request{}`.
template <typename Request>
[[nodiscard]] Command make_command(simulation::CommandForm form,
                                   Report (*run)(const Request&, const simulation::Arguments&),
                                   const std::type_identity_t<Section<Request>>& flags) {
  return complete_command(std::move(form), flags.describe(Request{}),
                          [run, flags](const simulation::Arguments& arguments) {
                            return run(read_request(flags, arguments), arguments);
                          });
}

// Each command has a file under commands/.
[[nodiscard]] Command simulate_command();
[[nodiscard]] Command forecast_command();
[[nodiscard]] Command collective_command();
[[nodiscard]] Command traffic_command();
[[nodiscard]] Command inspect_command();
[[nodiscard]] Command generate_command();
[[nodiscard]] Command validate_command();
[[nodiscard]] Command calibrate_command();
[[nodiscard]] Command sweep_command();
[[nodiscard]] Command optimize_cluster_command();
[[nodiscard]] Command optimize_parallelism_command();
[[nodiscard]] Command optimize_bandwidth_command();
[[nodiscard]] Command optimize_overlay_command();
[[nodiscard]] Command synthesize_command();
[[nodiscard]] Command storage_command();
[[nodiscard]] Command stand_in_command();

/// The commands in the order of the help, without the stand-in.
[[nodiscard]] std::span<const Command> all_commands();

/// Takes a command's name off the front of `words`, or throws a UsageError that suggests one.
[[nodiscard]] const Command& take_command(std::span<const std::string>& words);

/// Sorts the words after a command's name into its flags and operands; --help is always known.
/// Throws a UsageError that suggests what was meant.
[[nodiscard]] simulation::Arguments parse_arguments(const simulation::CommandForm& command,
                                                    std::span<const std::string> words);

/// Runs the command, and writes the file of --report.
[[nodiscard]] Report run_command(const Command& command, simulation::Arguments arguments);

/// A callback that passes progress on, or throws `Cancelled` once `stop` is set.
[[nodiscard]] OnProgress cancellable(OnProgress progress, std::stop_token stop);

}  // namespace astra::tools
