// The top of the table: where the cluster comes from, what-ifs, and how to simulate.

#include <filesystem>
#include <limits>

#include <fmt/core.h>

#include "astra_core/limits.hpp"
#include "simulation/forecast/options.hpp"
#include "simulation/settings/files/astra_sim.hpp"
#include "simulation/settings/files/ns3_transport.hpp"
#include "simulation/settings/files/read_input.hpp"
#include "simulation/settings/launches.hpp"
#include "simulation/settings/sections/operations.hpp"
#include "simulation/settings/sections/transport.hpp"
#include "workloads/launch/launch.hpp"

namespace astra::simulation {
namespace {

/// A job that runs beside another may also start late, and repeat.
Section<Job> make_co_run_section() {
  Section<Job> section;
  section.nest("", job_section(), std::identity{});
  section.add(
      {"start", "The time from the first job's start to this job's"},
      [](Job& job, const Value& value, Reading&) { job.start = codec::time.parse(value); },
      [](const Job& job) { return job.start == Time{} ? Value{} : codec::time.print(job.start); });
  section.add(
      {"repeat", "How many times the job runs; auto repeats it for as long as the first job runs"},
      [](Job& job, const Value& value, Reading&) {
        job.repeat = codec::kCountOrAuto<1'000'000>.parse(value);
      },
      [](const Job& job) {
        return job.repeat ? codec::kCountOrAuto<1'000'000>.print(*job.repeat) : Value{};
      });
  return section;
}

const Section<Job>& co_run_section() {
  static const Section<Job> section = make_co_run_section();
  return section;
}

/// Reads a co-running job from a scenario file that has only a job's keys, or from a map of them.
Job read_co_run(const Value& value, std::size_t number, Reading& reading) {
  Job job = *conventions_of(reading).plain_job;
  job.name = fmt::format("job{}", number);
  Value map = value;
  if (value.kind != Value::Kind::map) {
    const std::string path = codec::path.parse(value);
    job.name = std::filesystem::path{path}.stem().string();
    map = parse_yaml(read_input(path, FileKind::scenario, reading), path);
  }
  // The cluster is not this job's to size, so its "npus" can only be its own.
  for (Value& entry : map.children) {
    if (same_name(entry.key, "npus") || same_name(entry.key, "gpus")) entry.key = "job_npus";
  }
  Section<Job> section;
  add_version(section);
  section.nest("", co_run_section(), std::identity{});
  section.read(job, map, reading);
  if (job.workload.path.empty()) {
    throw InputError{map.where(), "a job that runs beside another has no workload",
                     "add a line such as \"workload: traces/step\""};
  }
  GivenKeys given;
  note_given_keys(section.keys(), match_keys(section.keys(), map), given);
  if (const std::uint32_t npus = apply_launch(job, given, job.npus, 0, reading).npus; npus > 0) {
    job.npus = npus;
  } else if (job.npus == 0 && workloads::is_launch(job.workload.path)) {
    throw InputError{map.where(), "this launch does not say how many NPUs it has",
                     "add a line such as \"npus: 64\""};
  }
  return job;
}

void add_sources(Section<Settings>& table) {
  const auto add_file = [&](std::string name, std::string_view help, Flag flag,
                            void (*read)(const std::string&, Settings&, Reading&)) {
    table.add({std::move(name), help, flag, SettingKey::Role::source},
              [read](Settings& settings, const Value& value, Reading& reading) {
                read(codec::path.parse(value), settings, reading);
              });
  };
  table.add({"cluster",
             "A cluster file, or a preset such as dgx-h100",
             {"cluster", "FILE|PRESET", Topic::cluster},
             SettingKey::Role::source},
            [](Settings& settings, const Value& value, Reading& reading) {
              settings.cluster = read_cluster(value, reading);
            });
  add_file("network",
           "In place of --cluster: ASTRA-sim's network file, a link list or a link CSV. "
           "ASTRA-sim's conventions then replace the defaults",
           {"network", "FILE", Topic::cluster}, read_astra_sim_network);
  add_file("logical_dims", "ASTRA-sim's file of logical dimensions, for a link list",
           {"logical-dims", "FILE", Topic::collectives}, read_logical_dims);
  add_file("system", "ASTRA-sim's system file, of version 2 or 1.0",
           {"system", "FILE", Topic::collectives}, read_astra_sim_system);
  add_file("remote_memory", "ASTRA-sim's remote-memory file",
           {"remote-memory", "FILE", Topic::trace}, read_remote_memory);
  add_file("transport_config",
           "ASTRA-sim's or SimAI's ns-3 configuration. It sets the transport, and selects the "
           "packet backend",
           {"transport-config", "FILE", Topic::simulation}, read_ns3_transport);
}

void add_what_ifs(Section<Settings>& table) {
  table.add(
      {"co_run",
       "A scenario whose job runs at the same time on the same network",
       {.name = "co-run", .argument = "FILE", .topic = Topic::workload, .repeatable = true}},
      [](Settings& settings, const Value& value, Reading& reading) {
        settings.jobs.resize(1);
        for (const Value* job : value.items()) {
          settings.jobs.push_back(read_co_run(*job, settings.jobs.size() + 1, reading));
        }
      },
      [](const Settings& settings) {
        Value list = list_of({});
        for (const Job& job : std::span{settings.jobs}.subspan(1)) {
          list.children.push_back(co_run_section().write(job));
        }
        return list;
      });
  table.add({"speed_spread",
             "Draws each NPU's compute speed at random, within this share of nominal, such as 5%",
             {"speed-spread", "SHARE", Topic::workload}},
            &Settings::speed_spread, codec::share);
  add_fault_keys(table);
}

Section<Settings> make_settings_table() {
  Section<Settings> table;
  add_version(table);
  table.nest("", job_section(), [](auto& settings) -> auto& { return settings.jobs.front(); });
  add_sources(table);
  table.add({"npus",
             "Resizes the outermost dimension for this many NPUs; any left over stay idle",
             {"npus", "N", Topic::cluster, "gpus"}},
            &Settings::npus, codec::kCountOrAuto<kMaxNpus>);
  table.add(
      {"fill_cluster", "Whether a workload that leaves NPUs idle is refused, unless npus is given"},
      &Settings::fill_cluster, codec::boolean);
  add_transport_keys(table);
  table.nest("cluster.", cluster_section(), &Settings::cluster);
  add_what_ifs(table);
  nest_on_demand(table, "forecast.", forecast_section(), &Settings::forecast);
  table.add({"backend",
             "The network model, which decides how transfers share links: analytical, queueing, "
             "flow or packet",
             {"backend", "NAME", Topic::simulation}},
            &Settings::backend, codec::kChoice<backends::kBackends>);
  table.add({"grain",
             "The granularity of collectives: messages plays every message, and phases plays each "
             "phase as one transfer",
             {"grain", "NAME", Topic::collectives}},
            &Settings::grain, codec::kChoice<kGrains>);
  table.add({"shortcuts",
             "Without shortcuts, every rank, transfer and packet is simulated",
             {.name = "no-shortcuts", .topic = Topic::simulation, .implies = "false"}},
            &Settings::shortcuts, codec::boolean);
  table.add({"seed", "The seed of all random choices", {"seed", "N", Topic::simulation}},
            &Settings::seed,
            codec::kInteger<std::uint64_t, 0, std::numeric_limits<std::int64_t>::max()>);
  table.add({"threads",
             "The number of threads; by default one for each core. It changes no result",
             {"threads", "N", Topic::simulation}},
            [](Settings& settings, const Value& value, Reading&) {
              settings.threads = codec::kCount<1024>.parse(value);
            });
  return table;
}

}  // namespace

const Section<Settings>& settings_table() {
  static const Section<Settings> table = make_settings_table();
  return table;
}

}  // namespace astra::simulation
