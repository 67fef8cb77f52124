#include "simulation/lowering/copies.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <string_view>
#include <tuple>

#include <fmt/core.h>

#include "simulation/forecast/servers.hpp"

namespace astra::simulation {

using workloads::CopyPath;

namespace {

/// What a copy crosses beside the network's links, and whose that is.
enum class CopyOwner : std::uint8_t { npu, server, cluster };

struct CopyLeg {
  CopyOwner owner;
  Bandwidth capacity;
};

bool uses_storage(CopyPath path) {
  return path == CopyPath::to_storage || path == CopyPath::from_storage;
}

Bandwidth required_bandwidth(Bandwidth given, std::string_view what, std::string_view key) {
  if (given != Bandwidth{}) return given;
  throw InputError{
      {},
      fmt::format("the job copies data to or from {}, whose bandwidth is not known", what),
      fmt::format("give it, as in --set {}=50GB/s", key)};
}

std::vector<CopyLeg> legs_of(const Cluster& cluster, CopyPath path) {
  using enum CopyPath;
  const StorageLinks& storage = cluster.storage;
  if (path == to_host || path == from_host) {
    return {{CopyOwner::npu, required_bandwidth(cluster.npu.host_bandwidth, "its host",
                                                "cluster.npu.host_bandwidth")}};
  }
  if (!uses_storage(path)) {
    return {{CopyOwner::server, required_bandwidth(storage.disk_bandwidth, "a server's disks",
                                                   "cluster.storage.disk_bandwidth")}};
  }
  const Bandwidth shared = path == from_storage && storage.read_bandwidth != Bandwidth{}
                               ? storage.read_bandwidth
                               : storage.bandwidth;
  std::vector<CopyLeg> legs{
      {CopyOwner::cluster, required_bandwidth(shared, "storage", "cluster.storage.bandwidth")}};
  if (storage.server_bandwidth != Bandwidth{}) {
    legs.push_back({CopyOwner::server, storage.server_bandwidth});
  }
  return legs;
}

}  // namespace

void Copies::add(std::uint32_t connection, NpuId npu, CopyPath path) {
  const auto [entry, is_new] = ways_.try_emplace({npu, path});
  entry->second.connections.push_back(connection);
  if (is_new && uses_storage(path) && cluster_.storage.server_bandwidth == Bandwidth{}) {
    entry->second.link = link_to_storage(npu, path == CopyPath::to_storage);
  }
}

// The NPU's own end of the route to its neighbour in the outermost dimension.
std::optional<ResourceId> Copies::link_to_storage(NpuId npu, bool writes) {
  for (const topologies::Axis& axis : topology_.axes() | std::views::reverse) {
    if (axis.size == 1 || axis.within_node) continue;
    const std::uint32_t place = index_of(npu) / axis.stride % axis.size;
    const NpuId other{index_of(npu) - (place * axis.stride) +
                      ((place + 1) % axis.size * axis.stride)};
    topology_.route(writes ? npu : other, writes ? other : npu, route_);
    std::erase_if(route_.hops,
                  [&](const topologies::Hop& hop) { return topology_.is_limit(hop.link); });
    return router_.resource_of((writes ? route_.hops.front() : route_.hops.back()).link);
  }
  return std::nullopt;
}

void Copies::finish(ExecutionGraph& graph) const {
  if (ways_.empty()) return;
  const std::uint32_t server_npus = npus_per_server(cluster_, topology_);
  std::map<std::tuple<CopyPath, CopyOwner, std::uint32_t>, ResourceId> resources;
  std::vector<Load> loads;
  for (const auto& [ends, way] : ways_) {
    const auto [npu, path] = ends;
    loads.clear();
    if (way.link) loads.push_back({*way.link});
    for (const auto [owner, capacity] : legs_of(cluster_, path)) {
      const std::array numbers{index_of(npu), index_of(npu) / server_npus, 0U};
      // Reads and writes share the storage, unless reads have a bandwidth of their own.
      const bool is_joint =
          owner == CopyOwner::cluster && cluster_.storage.read_bandwidth == Bandwidth{};
      const auto [entry, is_new] = resources.try_emplace(
          {is_joint ? CopyPath::to_storage : path, owner, numbers[index_of(owner)]});
      if (is_new) entry->second = graph.fabric.add_resource({capacity});
      loads.push_back({entry->second});
    }
    const FootprintId footprint = graph.fabric.add_footprint(loads, Time{});
    for (const std::uint32_t connection : way.connections)
      graph.connections[connection].footprint = footprint;
  }
}

}  // namespace astra::simulation
