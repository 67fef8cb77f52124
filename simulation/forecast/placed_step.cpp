#include "simulation/forecast/placed_step.hpp"

#include <array>
#include <cstdint>
#include <utility>

#include "simulation/forecast/servers.hpp"
#include "simulation/load_job.hpp"
#include "simulation/run.hpp"

namespace astra::simulation::forecast {
namespace {

constexpr Bandwidth kUsualHostLink = 25_GBps;  ///< What PCIe 4 sustains on 16 lanes.
constexpr std::int64_t kDiskBytesAnNpu = 1'250'000'000;

void complete_servers(Cluster& cluster, const topologies::Topology& topology) {
  if (cluster.npu.host_bandwidth == Bandwidth{}) cluster.npu.host_bandwidth = kUsualHostLink;
  if (cluster.storage.disk_bandwidth == Bandwidth{}) {
    cluster.storage.disk_bandwidth = {kDiskBytesAnNpu * npus_per_server(cluster, topology)};
  }
}

}  // namespace

PlacedStep::PlacedStep(Settings settings, const PlannedModel* model, OnProgress progress)
    : settings_{std::move(settings)}, model_{model}, progress_{std::move(progress)} {
  settings_.jobs.resize(1);
  settings_.backend = backends::Backend::flow;
  topology_ = topologies::build_topology(settings_.cluster.network, settings_.seed);
  complete_servers(settings_.cluster, *topology_);

  Job& job = settings_.jobs.front();
  Placer placer{*topology_, settings_.seed, settings_.npus};
  Warnings repeated;
  if (model_ == nullptr) {
    // Ranks that drift apart must still agree on which collective comes next.
    job.workload.in_program_order = true;
    npus_ = placer.place(job, workload());
    return;
  }
  if (!job.training) job.training.emplace();
  job.training->plan = model_->resolved.plan;
  npus_ = placer.place(job, model_->resolved.plan, repeated);
}

const workloads::Workload& PlacedStep::workload() {
  if (!workload_) {
    const Placer placer{*topology_, settings_.seed, settings_.npus};
    Warnings repeated;
    workload_ = load_job(settings_, settings_.jobs.front(), *topology_, placer, repeated, progress_)
                    .workload;
  }
  return *workload_;
}

double PlacedStep::plain_seconds() {
  if (!plain_seconds_) plain_seconds_ = play(settings_, workload());
  return *plain_seconds_;
}

double PlacedStep::play(const Settings& settings, const workloads::Workload& workload) const {
  const topologies::NetworkSpec& network = settings.cluster.network;
  const auto topology = network.faults.size() == settings_.cluster.network.faults.size()
                            ? topology_
                            : topologies::build_topology(network, settings.seed);
  const std::array jobs{PlacedJob{&settings.jobs.front(), &workload, npus_}};
  return to_seconds(run_jobs(settings, *topology, jobs, nullptr, progress_).jobs.front().time());
}

}  // namespace astra::simulation::forecast
