#include "simulation/inspect.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "simulation/lowering/placement.hpp"

namespace astra::simulation {
namespace {

ClusterFacts cluster_facts(const topologies::Topology& topology, std::uint32_t idle_npus) {
  const Bandwidth first = topology.injection(NpuId{0});
  ClusterFacts facts{.npus = topology.npu_count(),
                     .idle_npus = idle_npus,
                     .diameter = topology.diameter(),
                     .least_injection = first,
                     .most_injection = first};
  for (std::uint32_t npu = 1; npu < facts.npus; ++npu) {
    const Bandwidth injection = topology.injection(NpuId{npu});
    facts.least_injection = std::min(facts.least_injection, injection);
    facts.most_injection = std::max(facts.most_injection, injection);
  }
  return facts;
}

/// A trace asks the cluster only for the groups of its `involved_dim`, and a text workload may
/// state its own ranks.
bool depends_on_cluster(const LoadedJob& job, std::uint32_t npus) {
  const workloads::Workload& workload = job.workload;
  if (workload.format == workloads::WorkloadFormat::profile) return false;
  if (workload.format != workloads::WorkloadFormat::chakra)
    return job.model || workload.ranks.size() == npus;
  return std::ranges::any_of(workload.groups, [&](const workloads::Group& group) {
    return group.follows_dimensions && group.ranks.size() < workload.ranks.size();
  });
}

}  // namespace

Inspection inspect(const Settings& settings, ClusterRole role, const OnProgress& progress) {
  const auto topology = topologies::build_topology(settings.cluster.network, settings.seed);
  Inspection inspection{.warnings = settings.warnings};
  static_cast<void>(npu_speeds(settings, topology->npu_count()));  // To refuse an unknown NPU.
  Placer placer{*topology, settings.seed, settings.npus};
  for (const Job& job : settings.jobs) {
    if (job.workload.path.empty()) continue;
    const std::uint32_t npus = placer.npus_for(job);
    LoadedJob loaded = load_job(settings, job, *topology, placer, inspection.warnings, progress);
    workloads::check_matching(loaded.workload);
    if (role == ClusterRole::subject) {
      static_cast<void>(
          place_job(placer, job, loaded.workload, loaded.planned(), inspection.warnings));
    } else if (depends_on_cluster(loaded, npus)) {
      inspection.warnings.add(
          WarningCode::assumed,
          fmt::format(
              "no cluster is given, so what the workload leaves open is as on {} NPUs of {}", npus,
              settings.cluster.name));
    }
    workloads::Census census = workloads::take_census(loaded.workload);
    inspection.jobs.push_back({job.name, std::move(loaded), std::move(census)});
  }
  if (settings.fill_cluster && inspection.jobs.size() == 1 && !inspection.jobs[0].loaded.model &&
      placer.free_npus() > 0) {
    inspection.warnings.add(
        WarningCode::suspect,
        "the workload does not fill the network, so a simulation needs --npus or --replicate");
  }
  if (role == ClusterRole::subject) {
    inspection.cluster = cluster_facts(*topology, placer.free_npus());
  }
  return inspection;
}

}  // namespace astra::simulation
