#include "simulation/settings/resolve.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include <fmt/core.h>

#include "astra_core/limits.hpp"
#include "astra_core/parallel.hpp"
#include "astra_core/text.hpp"
#include "collectives/nccl/model.hpp"
#include "simulation/forecast/fleet.hpp"
#include "simulation/forecast/options.hpp"
#include "simulation/lowering/packing.hpp"
#include "simulation/settings/files/file_kind.hpp"
#include "simulation/settings/launches.hpp"
#include "simulation/settings/sections/sections.hpp"
#include "simulation/settings/sections/transport.hpp"
#include "simulation/settings/set_option.hpp"
#include "simulation/settings/stacks.hpp"
#include "topologies/shapes/servers.hpp"
#include "workloads/launch/launch.hpp"
#include "workloads/transformer/model_file.hpp"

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

/// From the weakest to the strongest.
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

/// The files and presets that stand, by row. A layer that names a cluster in one of the two ways
/// sets aside what weaker layers said in the other.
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
                     "describe the cluster either in its own file or in ASTRA-sim's"};
  }
  if (!sources.contains(cluster) && !sources.contains(network)) {
    throw UsageError{"no cluster is given",
                     "add --cluster with a file or a preset such as dgx-h100, or --network FILE"};
  }
  return sources;
}

/// A network that is one graph gets its servers as sides, unless the user has cut it, or has named
/// an algorithm for all of it.
void cut_graph_into_servers(Cluster& cluster, Warnings& warnings) {
  DimensionSpec& first = cluster.network.dimensions.front();
  if (cluster.network.dimensions.size() > 1 || !first.graph || !first.sides.empty()) return;
  const bool runs_nccl = collectives::nccl::runs_any(cluster.collectives);
  if (!runs_nccl &&
      !std::ranges::all_of(cluster.collectives.kinds, &collectives::KindPolicy::is_automatic))
    return;
  const topologies::LinkGraph& graph = *first.graph;
  first.sides = topologies::server_sides(graph);
  const auto joins_switches = [&](const topologies::LinkGraph::Edge& edge) {
    return std::min(edge.src, edge.dst) >= graph.npus;
  };
  if (runs_nccl && first.sides.empty() && graph.npus_per_server == 0 &&
      std::ranges::any_of(graph.edges, joins_switches)) {
    warnings.add(
        WarningCode::assumed,
        "the links show no servers, so the NCCL model takes the whole graph for one; if it has "
        "several, say how they are cut, with --logical-dims or the dimension's sides");
  }
}

void check_cluster(const Cluster& cluster, Warnings& warnings) {
  for (const DimensionSpec& dimension : cluster.network.dimensions) {
    check_dimension(dimension, warnings);
  }
  const std::size_t dimensions = logical_dimensions(cluster.network);
  std::size_t listed = 0;
  for (const collectives::KindPolicy& kind : cluster.collectives.kinds) {
    listed = std::max(listed, kind.algorithms.size());
  }
  // A list may also have one entry for each side of a mesh or torus.
  if (listed > dimensions &&
      listed != topologies::build_topology(cluster.network, 1)->axes().size()) {
    warnings.add(WarningCode::ignored, fmt::format("more algorithms are listed than the network "
                                                   "has dimensions ({}); the rest are not used",
                                                   dimensions));
  }
  const RemoteMemory& memory = cluster.remote_memory;
  if (memory.sharing != MemorySharing::none && memory.bandwidth == Bandwidth{}) {
    throw InputError{{cluster.name},
                     "the remote memory has no bandwidth",
                     "give remote_memory.bandwidth, such as 32 GB/s"};
  }
}

/// A launch that knows its size gives the cluster that size, as --npus would, or takes a part of
/// it.
void start_from_launch(Settings& settings, const std::vector<SettingLayer>& layers,
                       Reading& reading) {
  GivenKeys given;
  for (const SettingLayer& layer : layers) note_given_keys(settings_table().keys(), layer, given);
  std::uint64_t npus = 1;
  for (const DimensionSpec& dimension : settings.cluster.network.dimensions) {
    npus = std::min<std::uint64_t>(npus * dimension.size, kMaxNpus);
  }
  Job& job = settings.jobs.front();
  const std::uint32_t stated = apply_launch(job, given, job.npus > 0 ? job.npus : settings.npus,
                                            static_cast<std::uint32_t>(npus), reading);
  if (stated == 0) return;
  const bool is_shared = settings.jobs.size() > 1;
  const bool is_fixed = settings.cluster.network.dimensions.back().shape == Shape::graph;
  (is_shared || is_fixed ? job.npus : settings.npus) = stated;
}

std::string implied_job_name(const Job& job) {
  if (workloads::is_inline_launch(job.workload.path)) return "megatron";
  const std::filesystem::path workload{job.workload.path};
  return (workload.has_filename() ? workload : workload.parent_path()).filename().string();
}

/// The job's size, where its settings give that; and at most `most`.
std::uint32_t stated_npus(const Job& job, std::uint32_t most) {
  if (!job.training || job.training->plan.dp == 0) return std::min(job.npus, most);
  const workloads::Plan& plan = job.training->plan;
  std::uint64_t npus = 1;
  for (const std::uint32_t degree : {plan.tp, plan.cp, plan.pp, plan.dp}) {
    npus = std::min<std::uint64_t>(npus * std::max(degree, 1U), most);
  }
  return static_cast<std::uint32_t>(npus);
}

/// The NPUs to size the network for. Jobs that are counted in NPUs get the racks that a scheduler
/// would give them, though they may leave part of each idle.
std::uint32_t npus_to_provide(const Settings& settings) {
  const std::vector<DimensionSpec>& dimensions = settings.cluster.network.dimensions;
  const DimensionSpec& rack = dimensions.front();
  if (settings.jobs.front().workload.path.empty() || dimensions.size() < 2 ||
      rack.shape != Shape::switched || dimensions.back().shape == Shape::graph ||
      settings.npus <= rack.size) {
    return settings.npus;
  }
  // Spare NPUs that happen to fill whole racks must not cost a job the racks that it would have
  // had.
  std::uint32_t racks = domains_for(settings.npus, rack.size);
  for (const Job& job : settings.jobs) {
    const std::uint32_t npus = stated_npus(job, settings.npus);
    racks = std::max(racks, domains_for(npus, rack.size));
  }
  return std::min(racks, kMaxNpus / rack.size) * rack.size;
}

/// What follows from the settings together, once each has its final value.
void complete_settings(Settings& settings) {
  cut_graph_into_servers(settings.cluster, settings.warnings);
  check_cluster(settings.cluster, settings.warnings);
  check_transport(settings);
  for (Job& job : settings.jobs) {
    if (!job.training && workloads::is_model(job.workload.path))
      job.training = Training{.plan = default_stack()};
  }
  if (settings.npus != 0) {
    topologies::resize_network(settings.cluster.network,
                               std::max(settings.npus, npus_to_provide(settings)));
    settings.fill_cluster = false;
  }
  Job& job = settings.jobs.front();
  if (job.name.empty()) job.name = implied_job_name(job);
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
  reading.settled = FileConventions{conventions_of(reading).ring_is_one_way, &plain_job};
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
  // Left implied, so that the scenario can be run again with another --workload.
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
  all.push_back({{.help = "Overrides any setting; \"astra help settings\" lists the keys",
                  .flag = {.name = "set", .argument = "KEY=VALUE", .repeatable = true}}});
  all.push_back({{.help = "Any of these settings in one YAML file; flags win over it",
                  .flag = {.name = "scenario", .argument = "FILE", .repeatable = true}}});
  return all;
}

}  // namespace astra::simulation
