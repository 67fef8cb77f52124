// The stand-in: the form without a command, which takes ASTRA-sim's flags and prints its lines.

#include <algorithm>
#include <array>
#include <filesystem>
#include <numeric>

#include <fmt/core.h>

#include "astra_core/io/file.hpp"
#include "simulation/simulate.hpp"
#include "tools/command.hpp"
#include "tools/output/flow_file.hpp"
#include "tools/report/writers.hpp"

namespace astra::tools {

using simulation::Option;
using simulation::Settings;
using simulation::UsageError;

namespace {

struct StandInRequest {
  std::vector<Option> files;  ///< The files, under our own flags for them.
  std::optional<std::uint32_t> queues;
  std::optional<double> injection_scale;
  std::string log_folder = "empty";
  std::string log_configuration = "empty";
  bool rendezvous = false;
  std::optional<std::string> flow_file;
};

/// The row of one of ASTRA-sim's flags that name a file. Its help ends in our flag for the same.
Key<StandInRequest> file_row(std::string_view name, std::string_view argument,
                             std::string_view help) {
  return {flag(name, argument, help), [ours = std::string{help.substr(help.find("--") + 2)}](
                                          StandInRequest& request, const Value& value, Reading&) {
            std::erase_if(request.files, [&](const Option& file) { return file.flag == ours; });
            if (value.text != "empty") request.files.push_back({ours, value.text});
          }};
}

/// A fixed time stamp keeps the fields of a line where scripts expect them, and the output the same
/// on every run.
constexpr std::string_view kLogTime = "[1970-01-01 00:00:00.000]";

void refuse_unsupported(const StandInRequest& request) {
  if (!simulation::gives_any(request.files, {"workload"})) {
    throw UsageError{"no command is given, nor ASTRA-sim's --workload-configuration",
                     "start with a command, as in \"astra simulate\"; \"astra help\" lists them"};
  }
  if (request.log_configuration != "empty") {
    throw UsageError{"--logging-configuration is not supported",
                     "leave it out; --logging-folder keeps a copy of the output"};
  }
  if (request.rendezvous) {
    throw UsageError{"the rendezvous protocol is not modelled: every send is eager",
                     "leave out --rendezvous-protocol"};
  }
}

Settings stand_in_settings(const StandInRequest& request, const simulation::Arguments& arguments) {
  std::vector<Option> options = request.files;
  options.insert(options.end(), arguments.settings.begin(), arguments.settings.end());
  Settings settings =
      simulation::resolve_settings(options, {.backend = backends::Backend::analytical});

  collectives::CollectivePolicy& policy = settings.cluster.collectives;
  if (request.queues) policy.alternate_directions = *request.queues == 2;
  if (request.injection_scale) {
    const double factor = *request.injection_scale;
    policy.endpoint_delay = scaled(policy.endpoint_delay, factor);
    if (auto& delay = policy.subgroup_endpoint_delay) delay = scaled(*delay, factor);
  }
  return settings;
}

std::string finish_lines(const simulation::JobResult& job) {
  std::vector<Rank> order(job.ranks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Rank rank) { return job.ranks[rank].finish; });
  const auto cycles = [](Time time) {
    return std::chrono::round<std::chrono::nanoseconds>(time).count();
  };
  std::string text;
  for (const Rank rank : order) {
    const simulation::RankResult& times = job.ranks[rank];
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
  simulation::check_outputs(std::to_array<Option>({{"logging-folder", folder / "log.log"},
                                                   {"logging-folder", folder / "err.log"}}),
                            simulation::input_files(settings));
}

void write_logs(const std::filesystem::path& folder, const Report& report) {
  std::string warnings;
  for (const std::string& warning : report.warnings.list()) warnings.append(warning).append("\n");
  write_file(folder / "log.log", report_text(report));
  write_file(folder / "err.log", warnings);
}

Report run_stand_in(const StandInRequest& request, const simulation::Arguments& arguments) {
  refuse_unsupported(request);
  Settings settings = stand_in_settings(request, arguments);
  prepare_flow_file(request.flow_file, arguments, settings);
  const bool keeps_logs = request.log_folder != "empty";
  if (keeps_logs) prepare_log_folder(request.log_folder, settings);
  const simulation::Result result = simulation::simulate(settings, {}, arguments.progress);
  write_flow_file(settings, result.counters.get());
  Report report{.warnings = result.warnings};
  report.verbatim(finish_lines(result.jobs.front()));
  if (keeps_logs) write_logs(request.log_folder, report);
  return report;
}

}  // namespace

Command stand_in_command() {
  using R = StandInRequest;
  return make_command(
      {.summary = "Takes ASTRA-sim's flags and prints its finish line for each rank, so that "
                  "scripts run as they are. The backend is analytical, or packet for an ns-3 "
                  "configuration, unless --backend is given. \"empty\" means no file",
       .example = "--workload-configuration=examples/trace/step "
                  "--system-configuration=examples/astra-sim/system.json "
                  "--network-configuration=examples/astra-sim/network.yml "
                  "--comm-group-configuration=examples/trace/step.json",
       .topics = {Topic::workload, Topic::trace, Topic::cluster, Topic::collectives,
                  Topic::simulation}},
      run_stand_in,
      {
          file_row("workload-configuration", "PREFIX", "As --workload"),
          file_row("system-configuration", "FILE", "As --system"),
          file_row("network-configuration", "FILE", "As --network"),
          file_row("remote-memory-configuration", "FILE", "As --remote-memory"),
          file_row("comm-group-configuration", "FILE", "As --groups"),
          file_row("logical-topology-configuration", "FILE", "As --logical-dims"),
          {flag("num-queues-per-dim", "1|2", "With 2, chunks alternate between ring directions"),
           &R::queues, codec::kCount<2>},
          {flag("injection-scale", "FACTOR", "Multiplies the endpoint delay"), &R::injection_scale,
           codec::kNumber<parse_number>},
          {flag("logging-folder", "DIR",
                "Gets the output as log.log, and warnings as err.log; without it, no file is "
                "written"),
           &R::log_folder, flag_codec::kFile},
          {flag("logging-configuration", "empty", "Only \"empty\" is accepted"),
           &R::log_configuration, flag_codec::kFile},
          {flag("rendezvous-protocol", "false",
                "Only false is accepted, since every send is eager"),
           &R::rendezvous, codec::boolean},
          {flow_file_flag(), &R::flow_file, flag_codec::kFile},
      });
}

}  // namespace astra::tools
