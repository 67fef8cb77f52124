#include "simulation/settings/files/astra_sim.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include <fmt/core.h>

#include "astra_core/io/foreign_keys.hpp"
#include "astra_core/limits.hpp"
#include "astra_core/text.hpp"
#include "simulation/settings/files/ns3_transport.hpp"
#include "simulation/settings/files/read_input.hpp"
#include "simulation/settings/sections/sections.hpp"

namespace astra::simulation {
namespace {

/// The `messages` granularity reproduces ASTRA-sim's analytical backends, which read no link list.
/// A collective's messages grow as the square of its ranks, so a larger list is played as phases.
constexpr std::uint32_t kMostNpusByMessage = 256;

constexpr auto kMemoryTypes = std::to_array<Named<MemorySharing>>({
    {"NO_MEMORY_EXPANSION", MemorySharing::none},
    {"PER_NPU_MEMORY_EXPANSION", MemorySharing::per_npu},
    {"PER_NODE_MEMORY_EXPANSION", MemorySharing::per_node},
    {"MEMORY_POOL", MemorySharing::pool},
});

const Value& required_key(const Value& map, std::string_view key, std::string_view example) {
  if (const Value* value = map.find(key)) return *value;
  throw InputError{map.where(), fmt::format("\"{}\" is missing", key),
                   fmt::format("add \"{}\": {}", key, example)};
}

}  // namespace

void check_foreign_keys(const Value& map, std::span<const std::string_view> known,
                        Warnings& warnings) {
  for (const Value& entry : map.entries()) {
    // Only letter case is forgiven: ASTRA-sim skips "allreduce-implementation" without a word.
    const auto is_it = [&](std::string_view key) { return fold_case(key) == fold_case(entry.key); };
    if (std::ranges::none_of(known, is_it)) pass_over_key(entry, known, warnings);
  }
}

void read_astra_sim_network(const std::string& path, Settings& settings, Reading& reading) {
  settings.cluster = {
      .name = std::filesystem::path{path}.filename().string(),
      .network = read_network_input(path, reading),
      .collectives = {.active_chunks = 1,
                      .flat_subgroups = true,
                      .endpoint_delay = 10ns,
                      .subgroup_endpoint_delay = 10ns},
      .streams = 1,
  };
  settings.jobs.front().timing = Timing::recorded;
  settings.jobs.front().workload.in_program_order = false;
  // ASTRA-sim has a rank on every NPU. SimAI, whose lists alone name their servers, need not.
  const auto& graph = settings.cluster.network.dimensions.front().graph;
  settings.fill_cluster = !graph || graph->npus_per_server == 0;
  settings.grain = graph && graph->npus > kMostNpusByMessage ? Grain::phases : Grain::messages;
  reading.settled = FileConventions{.ring_is_one_way = true};
  read_transport_of_network(path, settings, reading);
}

void read_logical_dims(const std::string& path, Settings& settings, Reading& reading) {
  const Value map = parse_json(read_input(path, FileKind::logical_dims, reading), path);
  check_foreign_keys(map, std::to_array<std::string_view>({"logical-dims"}), reading.warnings);
  std::vector<topologies::DimensionSpec>& dimensions = settings.cluster.network.dimensions;
  if (dimensions.size() != 1 || dimensions.front().shape != topologies::Shape::graph) {
    throw InputError{{path},
                     "logical dimensions divide a list of links, and this network is not one",
                     "leave out --logical-dims: the network has dimensions of its own"};
  }
  set_sides(dimensions.front(), required_key(map, "logical-dims", R"(["8", "2"])"));
}

void read_remote_memory(const std::string& path, Settings& settings, Reading& reading) {
  const Value map = parse_json(read_input(path, FileKind::remote_memory, reading), path);
  check_foreign_keys(
      map,
      std::to_array<std::string_view>(
          {"memory-type", "remote-mem-latency", "remote-mem-bw", "num-nodes", "num-npus-per-node"}),
      reading.warnings);
  RemoteMemory& memory = settings.cluster.remote_memory;
  memory = {
      parse_choice(required_key(map, "memory-type", "\"MEMORY_POOL\"").field(), kMemoryTypes)};
  if (memory.sharing == MemorySharing::none) return;

  memory.bandwidth = parse_bandwidth_in(required_key(map, "remote-mem-bw", "32").field(), 1_GBps);
  if (const Value* latency = map.find("remote-mem-latency")) {
    memory.latency = parse_time_in(latency->field(), 1ns);
  }
  if (memory.sharing != MemorySharing::per_node) return;

  memory.npus_per_node = codec::kCount<kMaxNpus>.parse(required_key(map, "num-npus-per-node", "8"));
  const Value* nodes = map.find("num-nodes");
  if (nodes == nullptr) return;
  double npus = 1;
  for (const topologies::DimensionSpec& dimension : settings.cluster.network.dimensions)
    npus *= dimension.size;
  if (static_cast<double>(codec::kCount<kMaxNpus>.parse(*nodes)) * memory.npus_per_node < npus) {
    reading.warnings.add(
        WarningCode::assumed,
        fmt::format(
            "{}: \"num-nodes\" is too few for the network's {} NPUs; every node is given a memory",
            to_string(nodes->where()), npus));
  }
}

}  // namespace astra::simulation
