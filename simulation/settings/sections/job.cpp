// The keys of one job: all that a scenario given to --co-run may hold.

#include <algorithm>
#include <array>
#include <filesystem>

#include "astra_core/limits.hpp"
#include "simulation/settings/launches.hpp"
#include "simulation/settings/sections/sections.hpp"
#include "workloads/launch/launch.hpp"
#include "workloads/transformer/model_file.hpp"

namespace astra::simulation {

using workloads::WorkloadFiles;

namespace {

constexpr auto kQueueOrders = std::to_array<Named<bool>>({{"lifo", true}, {"fifo", false}});
constexpr auto kNamedPlacements = std::to_array<std::string_view>({"packed", "spread", "random"});

constexpr Codec<std::string> kPlacement{
    [](const Value& value) {
      for (const std::string_view name : kNamedPlacements) {
        if (is_word(value, name)) return std::string{name};
      }
      std::string path = codec::path.parse(value);
      if (std::error_code unreadable; !std::filesystem::exists(path, unreadable)) {
        value.field().refuse("is neither a file nor a named order",
                             "give packed, spread, random, or a CSV file of rank,npu");
      }
      return path;
    },
    [](const std::string& placement) {
      const bool named = std::ranges::find(kNamedPlacements, placement) != kNamedPlacements.end();
      return named ? scalar(placement) : codec::path.print(placement);
    }};

bool names_model_preset(const std::string& name) {
  std::error_code unreadable;
  return !std::filesystem::exists(name, unreadable) && workloads::is_model(name);
}

/// A workload is a path, or a model preset's name if no such file exists. A model's folder, as it
/// is downloaded from Hugging Face, stands for its config.json.
constexpr Codec<std::string> kWorkload{
    [](const Value& value) {
      if (workloads::is_inline_launch(value.text)) return value.text;
      const std::string path = codec::path.parse(value);
      std::string config = std::filesystem::path{path} / "config.json";
      if (!path.empty() && workloads::is_model(config)) return config;
      std::error_code unreadable;
      if (is_word(value, "megatron") && !std::filesystem::exists(path, unreadable)) {
        value.field().refuse("has no arguments", "put Megatron's own at the end, after \"--\"");
      }
      return !std::filesystem::exists(path, unreadable) && names_model_preset(value.text)
                 ? value.text
                 : path;
    },
    [](const std::string& name) {
      return names_model_preset(name) ? scalar(name) : codec::path.print(name);
    }};

Section<WorkloadFiles> make_workload_section() {
  Section<WorkloadFiles> section;
  section.add(
      {"workload",
       "What the job runs. A model is a preset such as llama3-70b, a model file or a config.json. "
       "A launch is Megatron's arguments or log, \"megatron -- ARGUMENTS\", or torchtitan's TOML. "
       "simulate and inspect also take a PyTorch profile, a Chakra trace or a text workload",
       {"workload", "MODEL|PATH", Topic::workload}},
      &WorkloadFiles::path, kWorkload);
  section.add(
      {"groups", "ASTRA-sim's file of communicator groups", {"groups", "FILE", Topic::trace}},
      &WorkloadFiles::groups, codec::path);
  section.add(
      {"replicate",
       "Runs a profile, or one rank of a trace, on this many ranks",
       {"replicate", "N", Topic::trace}},
      [](WorkloadFiles& files, const Value& value, Reading&) {
        files.replicate = codec::kCount<kMaxNpus>.parse(value);
      },
      [](const WorkloadFiles& files) {
        return files.replicate == 0 ? Value{} : scalar(std::to_string(files.replicate));
      });
  section.add(
      {"passes", "The number of training passes of a text workload", {"passes", "N", Topic::trace}},
      &WorkloadFiles::passes, codec::kCount<1'000'000>);
  section.add(
      {"queue_order",
       "Which waiting collective of a text workload goes first: lifo or fifo. Giving it turns "
       "in_program_order off"},
      [](WorkloadFiles& files, const Value& value, Reading&) {
        files.last_in_first_out = parse_choice(value.field(), kQueueOrders);
        files.in_program_order = false;
      },
      [](const WorkloadFiles& files) {
        return scalar(name_of(files.last_in_first_out, kQueueOrders));
      });
  section.add({"in_program_order",
               "Whether a text workload's collectives run in the order in which they were started, "
               "whatever queue_order says"},
              &WorkloadFiles::in_program_order, codec::boolean);
  return section;
}

Section<Job> make_job_section() {
  Section<Job> section;
  section.add({"name", "The job's name in results; by default its workload's name"}, &Job::name,
              codec::text);
  section.nest("", make_workload_section(), &Job::workload);
  section.add({"timing",
               "Where a trace's times come from. auto takes a recorded duration, or else the "
               "roofline's time; roofline prefers the roofline's; recorded takes only durations; "
               "and replay takes them for communication too, with no network",
               {"timing", "NAME", Topic::trace}},
              &Job::timing, codec::kChoice<kTimings>);
  section.add({"compute_scale",
               "Multiplies compute times, on device and host alike",
               {"compute-scale", "FACTOR", Topic::workload}},
              &Job::compute_scale, codec::factor);
  section.add({"device_scale",
               "Multiplies only the device's compute times: 0.5 stands for a GPU twice as fast",
               {"device-scale", "FACTOR", Topic::workload}},
              &Job::device_scale, codec::factor);
  section.add(
      {"host_scale", "Multiplies only the host's times", {"host-scale", "FACTOR", Topic::workload}},
      &Job::host_scale, codec::factor);
  section.add({"comm_scale",
               "Multiplies the sizes of collectives and sends",
               {"comm-scale", "FACTOR", Topic::workload}},
              &Job::communication_scale, codec::factor);
  section.add({"job_npus",
               "The number of NPUs that the job uses, if its workload does not say",
               {"job-npus", "N", Topic::collectives}},
              &Job::npus, codec::kCountOrAuto<kMaxNpus>);
  section.add({"placement",
               "How ranks are placed on NPUs: packed, spread, random, or a CSV file of rank,npu",
               {"placement", "NAME|FILE", Topic::collectives}},
              &Job::placement, kPlacement);
  add_launch_key(section);
  add_training_keys(section);
  return section;
}

}  // namespace

const Section<Job>& job_section() {
  static const Section<Job> section = make_job_section();
  return section;
}

}  // namespace astra::simulation
