// The form without a command, which takes ASTRA-sim's flags and prints its lines.

#include <algorithm>
#include <array>
#include <filesystem>
#include <numeric>

#include <fmt/core.h>

#include "astra_core/io/file.hpp"
#include "simulation/simulate.hpp"
#include "tools/command.hpp"
#include "tools/output/flow_file.hpp"
#include "tools/output_files.hpp"
#include "tools/report/report.hpp"

namespace astra {
namespace {

/// ASTRA-sim's flags that name a file, and ours for the same.
constexpr auto kFileFlags = std::to_array<Named<std::string_view>>({
    {"workload-configuration", "workload"},
    {"system-configuration", "system"},
    {"network-configuration", "network"},
    {"remote-memory-configuration", "remote-memory"},
    {"comm-group-configuration", "groups"},
    {"logical-topology-configuration", "logical-dims"},
});

/// Keeps the fields of a line where scripts expect them, and the output the same on every run.
constexpr std::string_view kLogTime = "[1970-01-01 00:00:00.000]";

std::optional<std::string> named_file(const Arguments& arguments, std::string_view flag) {
  const std::optional<std::string> path = arguments.find(flag);
  return path == "empty" ? std::nullopt : path;
}

void refuse_unsupported(const Arguments& arguments) {
  if (!named_file(arguments, "workload-configuration")) {
    throw UsageError{"no command is given, nor ASTRA-sim's --workload-configuration",
                     "start with a command, as in \"astra simulate\"; \"astra help\" lists them"};
  }
  if (named_file(arguments, "logging-configuration")) {
    throw UsageError{"--logging-configuration is not supported",
                     "leave it out; --logging-folder keeps a copy of the output"};
  }
  const std::string rendezvous = arguments.find("rendezvous-protocol").value_or("false");
  if (parse_flag({rendezvous, "--rendezvous-protocol"})) {
    throw UsageError{"the rendezvous protocol is not modelled: every send is eager",
                     "leave out --rendezvous-protocol"};
  }
}

Settings stand_in_settings(const Arguments& arguments) {
  std::vector<Option> options;
  for (const auto& [theirs, ours] : kFileFlags) {
    if (const auto path = named_file(arguments, theirs))
      options.push_back({std::string{ours}, *path});
  }
  options.insert(options.end(), arguments.settings.begin(), arguments.settings.end());
  Settings settings = resolve_settings(options, {.backend = Backend::analytical});

  CollectivePolicy& policy = settings.cluster.collectives;
  if (const auto queues = arguments.find("num-queues-per-dim")) {
    policy.alternate_directions = parse_integer({*queues, "--num-queues-per-dim"}, 1, 2) == 2;
  }
  if (const auto scale = arguments.find("injection-scale")) {
    const double factor = parse_number({*scale, "--injection-scale"});
    policy.endpoint_delay = scaled(policy.endpoint_delay, factor);
    if (auto& delay = policy.subgroup_endpoint_delay) delay = scaled(*delay, factor);
  }
  return settings;
}

std::string finish_lines(const JobResult& job) {
  std::vector<Rank> order(job.ranks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Rank rank) { return job.ranks[rank].finish; });
  const auto cycles = [](Time time) {
    return std::chrono::round<std::chrono::nanoseconds>(time).count();
  };
  std::string text;
  for (const Rank rank : order) {
    const RankResult& times = job.ranks[rank];
    const std::int64_t finish = cycles(times.finish);
    text += fmt::format(
        "{0} [workload] [info] sys[{1}] finished, {2} cycles, exposed communication {3} cycles.\n"
        "{0} [statistics] [info] sys[{1}], Wall time: {2}\n",
        kLogTime, rank, finish, finish - cycles(times.compute));
    for (const auto& [name, time] : std::to_array<Named<Time>>(
             {{"Comm time", times.in_calls},
              {"GPU time", times.compute},
              {"Total compute-communication overlap", times.computing_in_calls}})) {
      if (time == Time{}) continue;
      text += fmt::format("{} [statistics] [info] sys[{}], {}: {}\n", kLogTime, rank, name,
                          cycles(time));
    }
  }
  return text;
}

void prepare_log_folder(const std::filesystem::path& folder, const Settings& settings) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw InputError{{folder}, error.message(), "give --logging-folder another folder"};
  check_outputs(std::to_array<Option>({{"logging-folder", folder / "log.log"},
                                       {"logging-folder", folder / "err.log"}}),
                input_files(settings));
}

void write_logs(const std::filesystem::path& folder, const Report& report) {
  std::string warnings;
  for (const std::string& warning : report.warnings.list()) warnings.append(warning).append("\n");
  write_file(folder / "log.log", report.summary);
  write_file(folder / "err.log", warnings);
}

Report run_stand_in(const Arguments& arguments) {
  refuse_unsupported(arguments);
  Settings settings = stand_in_settings(arguments);
  prepare_flow_file(arguments, settings);
  const std::optional<std::string> log_folder = named_file(arguments, "logging-folder");
  if (log_folder) prepare_log_folder(*log_folder, settings);
  const Result result = simulate(settings, {}, arguments.progress);
  write_flow_file(settings, result.counters.get());
  Report report{.summary = finish_lines(result.jobs.front()), .warnings = result.warnings};
  if (log_folder) write_logs(*log_folder, report);
  return report;
}

}  // namespace

Command stand_in_command() {
  return {
      .summary =
          "Takes ASTRA-sim's flags and prints its finish line for each rank, so that scripts run "
          "as\n"
          "they are. The backend is analytical, or packet for an ns-3 configuration, unless "
          "--backend\n"
          "is given. \"empty\" means no file",
      .example =
          "--workload-configuration=examples/trace/step "
          "--system-configuration=examples/astra-sim/system.json "
          "--network-configuration=examples/astra-sim/network.yml "
          "--comm-group-configuration=examples/trace/step.json",
      .flags = {{"workload-configuration", "PREFIX", "As --workload"},
                {"system-configuration", "FILE", "As --system"},
                {"network-configuration", "FILE", "As --network"},
                {"remote-memory-configuration", "FILE", "As --remote-memory"},
                {"comm-group-configuration", "FILE", "As --groups"},
                {"logical-topology-configuration", "FILE", "As --logical-dims"},
                {"num-queues-per-dim", "1|2", "With 2, chunks alternate between ring directions"},
                {"injection-scale", "FACTOR", "Multiplies the endpoint delay"},
                {"logging-folder", "DIR", "Gets the output as log.log, and warnings as err.log"},
                {"logging-configuration", "empty", "Any file is refused"},
                {"rendezvous-protocol", "false", "True is refused"},
                kFctFlag},
      .topics = {Topic::workload, Topic::trace, Topic::cluster, Topic::collectives,
                 Topic::simulation},
      .run = run_stand_in,
  };
}

}  // namespace astra
