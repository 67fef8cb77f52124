#include "simulation/settings/resolve.hpp"

#include <algorithm>
#include <map>

#include "astra_core/limits.hpp"
#include "astra_core/parallel.hpp"
#include "simulation/forecast/fleet.hpp"
#include "simulation/forecast/options.hpp"
#include "simulation/settings/complete.hpp"
#include "simulation/settings/files/read_input.hpp"
#include "simulation/settings/launches.hpp"
#include "simulation/settings/sections/sections.hpp"
#include "simulation/settings/set_option.hpp"
#include "simulation/settings/stacks.hpp"

namespace astra::simulation {

using topologies::DimensionSpec;
using topologies::Shape;

namespace {

/// What one scenario sets, or all the flags.
using SettingLayer = std::vector<Assignment>;

std::size_t row_named(std::string_view name) {
  const std::span<const SettingKey> keys = settings_table().keys();
  return static_cast<std::size_t>(std::ranges::find(keys, name, &SettingKey::name) - keys.begin());
}

/// The scenarios in their order, and then the flags. Each layer overrides those before it.
std::vector<SettingLayer> gather_layers(std::span<const Option> options, Reading& reading) {
  const std::span<const SettingKey> keys = settings_table().keys();
  std::vector<SettingLayer> layers;
  SettingLayer flags;
  for (const Option& option : options) {
    if (option.flag == "scenario") {
      const std::string text = read_input(option.text, FileKind::scenario, reading);
      layers.push_back(match_keys(keys, parse_yaml(text, option.text)));
    } else if (option.flag == "set") {
      std::ranges::move(match_keys(keys, parse_set_option(option.text)), std::back_inserter(flags));
    } else {
      match_flag(keys, option.flag, option.text, flags);
    }
  }
  std::ranges::stable_sort(flags, {}, &Assignment::row);
  layers.push_back(std::move(flags));
  return layers;
}

/// The files and presets that apply, by row. A cluster is named either by --cluster or by
/// --network, and a layer that does one cancels the other in earlier layers.
std::map<std::size_t, const Assignment*> choose_sources(const std::vector<SettingLayer>& layers) {
  const std::size_t cluster = row_named("cluster");
  const std::size_t network = row_named("network");
  const std::size_t system = row_named("system");
  std::map<std::size_t, const Assignment*> sources;
  for (const SettingLayer& layer : layers) {
    const auto sets = [&](std::size_t row) {
      return std::ranges::find(layer, row, &Assignment::row) != layer.end();
    };
    if (sets(network)) sources.erase(cluster);
    if (sets(cluster)) {
      for (const std::size_t row : {network, system, row_named("logical_dims")}) sources.erase(row);
    }
    for (const Assignment& assignment : layer) {
      if (settings_table().keys()[assignment.row].role == SettingKey::Role::source) {
        sources[assignment.row] = &assignment;
      }
    }
  }
  if (sources.contains(cluster) && (sources.contains(network) || sources.contains(system))) {
    throw UsageError{"--cluster cannot go with --network or --system",
                     sources.contains(network)
                         ? "describe the cluster either in its own file or in ASTRA-sim's"
                         : "give ASTRA-sim's network file to --network, in place of --cluster; "
                           "beside a cluster file or a preset, leave out --system"};
  }
  if (!sources.contains(cluster) && !sources.contains(network)) {
    throw UsageError{"no cluster is given",
                     "add --cluster with a file or a preset such as dgx-h100, or --network FILE"};
  }
  return sources;
}

/// Applies a launch file. One that states its size resizes the cluster, as --npus would, or takes a
/// part of a cluster that is shared or cannot be resized.
void start_from_launch(Settings& settings, const std::vector<SettingLayer>& layers,
                       Reading& reading) {
  GivenKeys given;
  for (const SettingLayer& layer : layers) note_given_keys(settings_table().keys(), layer, given);
  std::uint64_t npus = 1;
  for (const DimensionSpec& dimension : settings.cluster.network.dimensions) {
    npus = std::min<std::uint64_t>(npus * dimension.size, kMaxNpus);
  }
  Job& job = settings.jobs.front();
  const auto [stated, checkpoints] =
      apply_launch(job, given, job.npus > 0 ? job.npus : settings.npus,
                   static_cast<std::uint32_t>(npus), reading);
  settings_table().read(settings, checkpoints, reading);
  if (stated == 0) return;
  const bool is_shared = settings.jobs.size() > 1;
  const bool is_fixed = settings.cluster.network.dimensions.back().shape == Shape::graph;
  (is_shared || is_fixed ? job.npus : settings.npus) = stated;
}

}  // namespace

Settings resolve_settings(std::span<const Option> options, Settings defaults) {
  Settings settings = std::move(defaults);
  settings.jobs = {default_job()};
  settings.threads = available_threads();

  const Section<Settings>& table = settings_table();
  Reading reading{.shared = settings.shared};
  const std::vector<SettingLayer> layers = gather_layers(options, reading);
  for (const auto& [row, source] : choose_sources(layers)) table.apply(settings, *source, reading);
  // Other jobs share the conventions of the cluster's files, but each has its own stack.
  Job plain_job = settings.jobs.front();
  plain_job.training.reset();
  reading.settled = FileConventions{.ring_is_one_way = conventions_of(reading).ring_is_one_way,
                                    .plain_job = &plain_job};
  for (const SettingLayer& layer : layers) {
    for (const Assignment& assignment : layer) {
      if (table.keys()[assignment.row].role == SettingKey::Role::source) continue;
      table.apply(settings, assignment, reading);
    }
  }
  start_from_launch(settings, layers, reading);
  settings.inputs = std::move(reading.inputs);
  settings.warnings = std::move(reading.warnings);
  complete_settings(settings);
  return settings;
}

Settings sketch_settings(std::span<const Option> options, SharedInputs* shared) {
  const Section<Settings>& table = settings_table();
  const Job plain_job = default_job();
  Settings settings{.jobs = {plain_job}};
  settings.cluster.network.dimensions.resize(1);
  Reading reading{.shared = shared};
  SettingLayer all;
  for (const Option& option : options) {
    try {
      for (const SettingLayer& layer : gather_layers({&option, 1}, reading)) {
        all.insert(all.end(), layer.begin(), layer.end());
      }
    } catch (const InputError&) {
      continue;
    }
  }
  std::ranges::stable_sort(all, {}, [&](const Assignment& assignment) {
    return std::pair{table.keys()[assignment.row].role != SettingKey::Role::source, assignment.row};
  });
  for (const Assignment& assignment : all) {
    try {
      reading.settled = FileConventions{.plain_job = &plain_job};
      Settings changed = settings;
      table.apply(changed, assignment, reading);
      settings = std::move(changed);
    } catch (const InputError&) {
      continue;
    }
  }
  settings.inputs = std::move(reading.inputs);
  return settings;
}

Value to_scenario(const Settings& settings) {
  // An implied name is not written, so that the scenario can be run with another --workload.
  Settings written = settings;
  Job& job = written.jobs.front();
  if (job.name == implied_job_name(job)) job.name.clear();
  return settings_table().write(written);
}

std::vector<KeyDescription> describe_settings() {
  Settings defaults{.jobs = {default_job()}};
  defaults.jobs.front().training = Training{.plan = default_stack()};
  defaults.cluster.fleet = std::make_shared<const Fleet>();
  defaults.forecast = std::make_shared<const ForecastOptions>();
  std::vector<KeyDescription> all;
  for (const KeyDescription& setting : settings_table().describe(defaults)) {
    all.push_back(setting);
    if (setting.key.name != "cluster.network") continue;
    for (KeyDescription& inner : dimension_section().describe({})) {
      inner.key.name.insert(0, "cluster.network.NAME.");
      all.push_back(std::move(inner));
    }
  }
  all.push_back({{.help = "Overrides any setting; \"astra help settings\" lists the keys. A value "
                          "in brackets or braces is read as YAML",
                  .flag = {.name = "set", .argument = "KEY=VALUE", .repeatable = true}}});
  all.push_back({{.help = "A YAML file that holds any of the settings; flags override it",
                  .flag = {.name = "scenario", .argument = "FILE", .repeatable = true}}});
  return all;
}

}  // namespace astra::simulation
