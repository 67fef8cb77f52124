// The keys of a cluster file.

#include <filesystem>

#include <fmt/core.h>

#include "astra_core/limits.hpp"
#include "simulation/forecast/fleet.hpp"
#include "simulation/settings/files/read_input.hpp"
#include "simulation/settings/presets.hpp"
#include "simulation/settings/read_presets.hpp"
#include "simulation/settings/sections/guessed_keys.hpp"
#include "simulation/settings/sections/operations.hpp"

namespace astra::simulation {
namespace {

constexpr std::string_view kDefaultNpu = "h100-sxm";

Cluster cluster_from(const Value& map, std::string_view name, Reading& reading) {
  Cluster cluster{.network = {.dimensions = {{.name = "dim0"}}}};
  // An NPU that is described must not inherit another's figures by accident.
  if (map.kind != Value::Kind::map || map.find("npu") == nullptr) {
    cluster.npu = read_npu_preset(scalar(kDefaultNpu), reading);
  }
  refuse_guessed_keys(map);
  cluster_section().read(cluster, map, reading);
  if (map.find("name") == nullptr) cluster.name = name;
  return cluster;
}

Cluster cluster_from(const Preset& preset, Reading& reading) {
  static const ReadPresets<Cluster> presets{cluster_presets(), cluster_from};
  return presets.of(preset, reading.warnings);
}

Section<RemoteMemory> make_remote_memory_section() {
  Section<RemoteMemory> section;
  section.add({"sharing", "Which NPUs share a remote memory: none, per-npu, per-node or pool"},
              &RemoteMemory::sharing, codec::kChoice<kMemorySharings>);
  section.add({"npus_per_node", "The number of NPUs that share a per-node remote memory"},
              &RemoteMemory::npus_per_node, codec::kCount<kMaxNpus>);
  section.add({"latency", "The latency of each load from a remote memory, and of each store to it"},
              &RemoteMemory::latency, codec::time);
  section.add({"bandwidth", "The bandwidth of each remote memory"}, &RemoteMemory::bandwidth,
              codec::bandwidth_or_none);
  return section;
}

Section<StorageLinks> make_storage_links_section() {
  Section<StorageLinks> section;
  section.add({"bandwidth",
               "The bandwidth of the storage that all nodes share. A forecast assumes 125 MB/s for "
               "each NPU, and at least 2 GB/s",
               {"checkpoint-bandwidth", "BANDWIDTH", Topic::forecast}},
              &StorageLinks::bandwidth, codec::bandwidth_or_none);
  section.add(
      {"read_bandwidth",
       "A separate bandwidth for reads from shared storage, which then do not compete with writes"},
      &StorageLinks::read_bandwidth, codec::bandwidth_or_none);
  section.add({"server_bandwidth",
               "The bandwidth of a node's own storage NICs. Without it, storage traffic shares the "
               "NPUs' links"},
              &StorageLinks::server_bandwidth, codec::bandwidth_or_none);
  section.add({"disk_bandwidth", "The bandwidth of a node's local disks, each way"},
              &StorageLinks::disk_bandwidth, codec::bandwidth_or_none);
  return section;
}

Section<Cluster> make_cluster_section() {
  Section<Cluster> section;
  add_version(section);
  section.add({"base", "A cluster preset to start from"},
              [](Cluster& cluster, const Value& value, Reading& reading) {
                cluster = cluster_from(choose_preset(value.field(), cluster_presets()), reading);
              });
  section.add({"name", "The cluster's name in results; by default its file's name"}, &Cluster::name,
              codec::text);
  section.add({"npu", "The accelerator: an NPU preset, or a map of the keys below"},
              [](Cluster& cluster, const Value& value, Reading& reading) {
                cluster.npu = read_npu_preset(value, reading);
              });
  section.nest("npu.", npu_section(), &Cluster::npu);
  section.nest("", network_section(), &Cluster::network);
  section.nest("", collectives_section(), &Cluster::collectives);
  section.add({"streams",
               "How many collectives and sends a rank runs at once; auto is one for each "
               "communicator or peer",
               {"streams", "N", Topic::workload}},
              &Cluster::streams, codec::kCountOrAuto<4096>);
  section.nest("remote_memory.", make_remote_memory_section(), &Cluster::remote_memory);
  section.nest("storage.", make_storage_links_section(), &Cluster::storage);
  section.nest("prices.", prices_section(), &Cluster::prices);
  nest_on_demand(section, "", fleet_section(), &Cluster::fleet);
  return section;
}

}  // namespace

const Section<Cluster>& cluster_section() {
  static const Section<Cluster> section = make_cluster_section();
  return section;
}

Cluster read_cluster(const Value& value, Reading& reading) {
  if (value.kind == Value::Kind::map) return cluster_from(value, "custom", reading);
  const std::string path = codec::path.parse(value);
  if (const auto preset = preset_unless_file(value.field(), path, cluster_presets())) {
    return cluster_from(*preset, reading);
  }
  return cluster_from(*parse_once(read_input(path, FileKind::cluster, reading), path, reading),
                      std::filesystem::path{path}.filename().string(), reading);
}

}  // namespace astra::simulation
