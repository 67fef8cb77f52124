#include "simulation/settings/launches.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "simulation/settings/sections/sections.hpp"
#include "workloads/launch/launch_text.hpp"

namespace astra::simulation {
namespace {

constexpr std::string_view kLaunchPlanKey = "launch_plan";
constexpr auto kLaunchPlanUses = std::to_array<Named<bool>>({{"keep", true}, {"open", false}});

/// Pairs of keys: a launch's value for the first is dropped if the user gives the second.
constexpr auto kDependentLaunchKeys = std::to_array<Named<std::string_view>>({
    {"plan.chunk_layers", "plan.pp"},
    {"plan.chunk_layers", "plan.vpp"},
    {"plan.chunk_layers", "plan.pipeline_schedule"},
    {"plan.chunk_layers", "plan.layer_split"},
    {"plan.chunk_layers", "plan.first_chunk_layers"},
    {"plan.chunk_layers", "plan.last_chunk_layers"},
    {"plan.chunk_layers", "model.layers"},
    {"plan.vpp", "plan.pipeline_schedule"},
    {"plan.vpp", "plan.schedule_file"},
    {"plan.schedule_file", "plan.pipeline_schedule"},
    {"plan.pipeline_schedule", "plan.schedule_file"},
    {"plan.recompute_layers", "plan.recompute"},
    {"plan.shard_size", "plan.zero"},
});

constexpr auto kLaunchKeysOfPipelines = std::to_array<std::string_view>(
    {"plan.vpp", "plan.pipeline_schedule", "plan.schedule_file", "plan.keep_gradients"});

/// Drops the launch's choices that the user's keys invalidate, as the framework would.
void yield_to_given_keys(workloads::Launch& launch, const GivenKeys& given) {
  const auto is_given_as = [&](const char* key, std::string_view text) {
    const auto found = given.find(key);
    return found != given.end() && found->second == text;
  };
  std::erase_if(launch.choices.children, [&](const Value& choice) {
    const bool is_of_pipeline = std::ranges::count(kLaunchKeysOfPipelines, choice.key) > 0 ||
                                (choice.key == "plan.keep_weights" && choice.text == "step");
    const bool is_of_experts = choice.key == "plan.ep" || choice.key == "plan.etp";
    return (is_of_pipeline && is_given_as("plan.pp", "1")) ||
           (is_of_experts && is_given_as("model.experts", "0")) ||
           std::ranges::any_of(kDependentLaunchKeys, [&](const auto& pair) {
             return pair.name == choice.key && given.contains(pair.value);
           });
  });
  const auto tp = given.find("plan.tp");
  if (!launch.etp_follows_tp || tp == given.end()) return;
  for (Value& choice : launch.choices.children) {
    if (choice.key == "plan.etp") choice.text = tp->second;
  }
}

}  // namespace

void note_given_keys(std::span<const SettingKey> keys, std::span<const Assignment> assignments,
                     GivenKeys& given) {
  for (const Assignment& assignment : assignments) {
    given[keys[assignment.row].name] = assignment.value.text;
  }
}

AppliedLaunch apply_launch(Job& job, const GivenKeys& given, std::uint32_t npus,
                           std::uint32_t cluster_npus, Reading& reading) {
  const std::optional<workloads::LaunchText> text = workloads::find_launch(job.workload.path);
  if (!text) return {};
  Warnings repeated;
  const std::uint32_t stated = workloads::parse_launch(*text, 0, repeated).npus;
  if (npus > 0 && stated > 0 && npus != stated) {
    reading.warnings.add(WarningCode::assumed,
                         fmt::format("{} is for {} NPUs, and its replicas are changed to fill {}",
                                     text->source, format_count(stated), format_count(npus)));
  }
  if (npus == 0 && stated == 0 && cluster_npus > 0) {
    reading.warnings.add(WarningCode::assumed,
                         fmt::format("{} does not say how large the job is, so it has all {} NPUs "
                                     "of the cluster; --npus gives another size",
                                     text->source, format_count(cluster_npus)));
  }
  workloads::Launch launch = workloads::parse_launch(
      *text, npus > 0 || stated > 0 ? npus : cluster_npus, reading.warnings);
  yield_to_given_keys(launch, given);

  const Section<Job>& section = job_section();
  const Job asked = job;
  if (!given.contains("stack")) set_key(job, section, "stack", {launch.stack, "stack", {}});
  section.read(job, launch.job, reading);
  const auto use = given.find(kLaunchPlanKey);
  if (use == given.end() || parse_choice({use->second}, kLaunchPlanUses)) {
    section.read(job, launch.choices, reading);
  }
  for (std::size_t row = 0; row < section.keys().size(); ++row) {
    const std::string& name = section.keys()[row].name;
    if (!given.contains(name) ||
        !(name.starts_with("plan.") || name.starts_with("stack.") || name.starts_with("run."))) {
      continue;
    }
    const Value value = section.write(asked, row);
    if (value.kind != Value::Kind::null) section.apply(job, {row, value}, reading);
  }
  std::erase_if(launch.checkpoints.children,
                [&](const Value& setting) { return given.contains(setting.key); });
  return {.npus = npus == 0 ? stated : 0, .checkpoints = std::move(launch.checkpoints)};
}

Settings settings_for_search(Arguments& arguments) {
  Settings settings = settings_of(arguments);
  if (!workloads::is_launch(settings.jobs.front().workload.path)) return settings;
  arguments.settings.insert(arguments.settings.begin(),
                            {"set", fmt::format("{}=open", kLaunchPlanKey)});
  return settings_of(arguments);
}

void add_launch_key(Section<Job>& section) {
  section.add({std::string{kLaunchPlanKey},
               "Whether a launch file's parallelism plan is used: keep uses it, and open takes "
               "only the model, the batch and the stack. The searches default to open"},
              [](Job&, const Value& value, Reading&) {
                static_cast<void>(parse_choice(value.field(), kLaunchPlanUses));
              });
}

}  // namespace astra::simulation
