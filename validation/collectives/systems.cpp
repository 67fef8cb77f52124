#include "validation/collectives/systems.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "astra_core/limits.hpp"
#include "astra_core/text.hpp"
#include "collectives/transport.hpp"
#include "simulation/settings/resolve.hpp"

namespace astra::validation::curves {

using topologies::DimensionSpec;

namespace {

using collectives::nccl::Generation;

simulation::Settings preset_settings(std::string_view name) {
  const simulation::Option preset{"cluster", std::string{name}};
  return simulation::resolve_settings({&preset, 1});
}

/// A curve without its test and its points, on nodes of eight that are joined by rails.
SystemCurve system_named(std::string_view name, std::string_view gpu, Warnings& warnings) {
  const std::optional<collectives::nccl::Generation> known =
      collectives::nccl::generation_named(gpu);
  if (!known) {
    warnings.add(
        WarningCode::assumed,
        fmt::format("the GPU of system {} is not a known one, so it has Hopper's constants",
                    excerpt(name)));
  }
  SystemCurve system{.system = std::string{name},
                     .generation = known.value_or(collectives::nccl::Generation::hopper)};
  system.curve.settings = preset_settings(
      preset_with(std::max(system.generation, collectives::nccl::Generation::ampere)));
  collectives::nccl::Tuning tuning = collectives::nccl::fitted_for(name);
  tuning.generation = system.generation;
  system.curve.settings.cluster.collectives.nccl =
      std::make_shared<const collectives::nccl::Tuning>(tuning);
  return system;
}

void use_cube_mesh(SystemCurve& system) {
  system.curve.settings.cluster.network.dimensions.front() =
      preset_settings(preset_with(collectives::nccl::Generation::volta))
          .cluster.network.dimensions.front();
}

/// Reads a row of systems.csv. An empty cell leaves the preset's figure.
SystemCurve read_system(const CsvRow& cells, Warnings& warnings) {
  const auto number = [&](std::string_view name) {
    return cells[name].text.empty() ? 0 : parse_number(cells[name]);
  };
  SystemCurve system = system_named(cells["system"].text, cells["gpu"].text, warnings);
  system.noisy = !cells["noisy"].text.empty() && parse_flag(cells["noisy"]);
  std::vector<DimensionSpec>& dimensions = system.curve.settings.cluster.network.dimensions;
  DimensionSpec& node = dimensions.front();
  node.size = static_cast<std::uint32_t>(parse_integer(cells["gpus_per_node"], 1, 1024));
  if (const double rate = number("intra_GBps_per_gpu_per_dir"); rate > 0) {
    node.bandwidth = collectives::rate_of(rate * 1e9);
  }
  if (const double rate = number("nics_per_node") * number("nic_GBps_per_dir"); rate > 0) {
    dimensions.back().bandwidth = collectives::rate_of(rate * 1e9 / node.size);
  }
  if (Field nvls = cells["nvls"]; !nvls.text.empty()) {
    nvls.text = nvls.text.substr(0, nvls.text.find('('));  // As in "yes (inferred)".
    node.in_network_reduction = parse_flag(nvls);
  }
  const std::string links = fold_case(cells["intra_link"].text);
  if (links.starts_with("direct")) node.shape = topologies::Shape::fully_connected;
  if (links.find("cube mesh") != std::string::npos && node.size == 8) use_cube_mesh(system);
  return system;
}

std::map<std::string, SystemCurve> read_systems(SuiteRun& run) {
  // Nothing reads inter_link, but it must not pass for a slip of intra_link.
  const auto table =
      run.measurements.table("systems", {"system", "gpu", "gpus_per_node"},
                             {"intra_link", "inter_link", "intra_GBps_per_gpu_per_dir",
                              "nics_per_node", "nic_GBps_per_dir", "nvls", "noisy"});
  std::map<std::string, SystemCurve> systems;
  for (std::size_t row = 0; table && row < table->row_count(); ++row) {
    const CsvRow cells{*table, row};
    const SystemCurve system = read_system(cells, run.warnings);
    if (!systems.emplace(system.system, system).second) {
      cells["system"].refuse("is listed twice", "give each system one row");
    }
  }
  return systems;
}

void place_on_nodes(Curve& curve, std::uint32_t nodes, const Field& per_node) {
  std::vector<DimensionSpec>& dimensions = curve.settings.cluster.network.dimensions;
  const std::uint32_t node_size = dimensions.front().size;
  const auto gpus =
      static_cast<std::uint32_t>(parse_integer(per_node, nodes == 1 ? 2 : 1, node_size));
  if (std::uint64_t{nodes} * node_size > kMaxNpus) {
    per_node.refuse(fmt::format("on {} nodes passes the limit on NPUs", format_count(nodes)),
                    "check the number of nodes");
  }
  dimensions.back().size = nodes;
  curve.npus = npus_on(nodes, gpus, node_size);
}

Sample sample_of(const Field& size, const Field& microseconds) {
  return {.size = parse_size(size), .measured = 1e-6 * parse_measured(microseconds)};
}

}  // namespace

std::string_view preset_with(collectives::nccl::Generation generation) {
  constexpr std::array<std::string_view, collectives::nccl::kGenerations.size()> kPresets{
      "dgx-1", "dgx-a100", "dgx-h100", "dgx-b200"};
  return kPresets[index_of(generation)];
}

std::vector<SystemCurve> read_nccl_curves(SuiteRun& run) {
  const auto table = run.measurements.table(
      "collectives",
      {"dataset", "system", "nodes", "gpus_per_node", "collective", "size_bytes", "time_us"});
  if (!table) return {};
  std::map<std::string, SystemCurve> systems = read_systems(run);

  std::vector<SystemCurve> curves;
  std::map<std::string_view, std::pair<std::size_t, std::size_t>> known;  // Curve and first row.
  for (std::size_t row = 0; row < table->row_count(); ++row) {
    const CsvRow cells{*table, row};
    const auto [entry, is_new] = known.try_emplace(cells["dataset"].text, curves.size(), row);
    if (is_new) {
      const std::string name{cells["system"].text};
      if (!systems.contains(name)) {
        run.warnings.add(WarningCode::assumed,
                         fmt::format("systems.csv lacks {}, so it is a preset", excerpt(name)));
        systems.emplace(name, system_named(name, name, run.warnings));
      }
      SystemCurve& added = curves.emplace_back(systems.at(name));
      added.curve.measured = {.name = std::string{cells["dataset"].text},
                              .remark = added.noisy ? "noisy" : ""};
      added.curve.test = parse_test(cells["collective"]);
      place_on_nodes(added.curve,
                     static_cast<std::uint32_t>(parse_integer(cells["nodes"], 1, kMaxNpus)),
                     cells["gpus_per_node"]);
    }
    for (const std::string_view name : {"system", "nodes", "gpus_per_node", "collective"}) {
      if (!same_name(cells[name].text, CsvRow{*table, entry->second.second}[name].text)) {
        cells[name].refuse("is not that of the dataset's first row",
                           "give each curve a dataset name of its own");
      }
    }
    curves[entry->second.first].curve.measured.samples.push_back(
        sample_of(cells["size_bytes"], cells["time_us"]));
  }
  return curves;
}

std::vector<SystemCurve> read_astra_sim_curves(SuiteRun& run) {
  const auto table = run.measurements.table(
      "astra-sim-gpu-figures",
      {"system", "gpus", "collective", "size_bytes", "hardware_us", "astra_sim_us", "resolvable"});
  std::vector<SystemCurve> curves;
  for (std::size_t row = 0; table && row < table->row_count(); ++row) {
    const CsvRow cells{*table, row};
    if (!parse_flag(cells["resolvable"])) continue;
    const std::string name = fmt::format("{}_1x{}_{}", cells["system"].text, cells["gpus"].text,
                                         cells["collective"].text);
    auto found = std::ranges::find(curves, name,
                                   [](const SystemCurve& one) { return one.curve.measured.name; });
    if (found == curves.end()) {
      SystemCurve added = system_named(cells["system"].text, cells["system"].text, run.warnings);
      if (added.generation == collectives::nccl::Generation::volta) use_cube_mesh(added);
      // These were measured with NCCL held to its rings.
      auto& tuning = added.curve.settings.cluster.collectives.nccl;
      collectives::nccl::Tuning rings = *tuning;
      rings.method = collectives::nccl::Method::ring;
      tuning = std::make_shared<const collectives::nccl::Tuning>(rings);
      added.curve.measured.name = name;
      added.curve.test = parse_test(cells["collective"]);
      place_on_nodes(added.curve, 1, cells["gpus"]);
      found = curves.insert(found, std::move(added));
    }
    found->curve.measured.samples.push_back(sample_of(cells["size_bytes"], cells["hardware_us"]));
    found->curve.measured.samples.back().peer = 1e-6 * parse_measured(cells["astra_sim_us"]);
  }
  return curves;
}

}  // namespace astra::validation::curves
