#include "simulation/settings/complete.hpp"

#include <algorithm>
#include <filesystem>
#include <vector>

#include <fmt/core.h>

#include "astra_core/limits.hpp"
#include "collectives/nccl/model.hpp"
#include "simulation/lowering/packing.hpp"
#include "simulation/settings/sections/sections.hpp"
#include "simulation/settings/sections/transport.hpp"
#include "simulation/settings/stacks.hpp"
#include "topologies/shapes/servers.hpp"
#include "workloads/launch/launch.hpp"
#include "workloads/transformer/model_file.hpp"

namespace astra::simulation {

using topologies::DimensionSpec;
using topologies::Shape;

namespace {

/// Divides a network that is a single graph into its nodes, as logical dimensions. It stays whole
/// if the user has divided it, or has named an algorithm for all of it.
void cut_graph_into_nodes(Cluster& cluster, Warnings& warnings) {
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

/// The job's NPU count, up to `most`, or 0 if its settings do not give one.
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

}  // namespace

std::string implied_job_name(const Job& job) {
  if (workloads::is_inline_launch(job.workload.path)) return "megatron";
  const std::filesystem::path workload{job.workload.path};
  return (workload.has_filename() ? workload : workload.parent_path()).filename().string();
}

void complete_settings(Settings& settings) {
  cut_graph_into_nodes(settings.cluster, settings.warnings);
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

}  // namespace astra::simulation
