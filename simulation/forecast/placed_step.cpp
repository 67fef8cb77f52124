#include "simulation/forecast/placed_step.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <tuple>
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

Settings with_passing_faults(Settings settings, std::span<const topologies::LinkFault> links) {
  if (!links.empty() && !settings.collectives_chosen_for) {
    settings.collectives_chosen_for = std::make_shared<const Cluster>(settings.cluster);
  }
  std::vector<topologies::LinkFault>& faults = settings.cluster.network.faults;
  faults.insert(faults.end(), links.begin(), links.end());
  return settings;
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
  if (!plain_seconds_) {
    plain_seconds_ = seconds_with({}, npu_speeds(settings_, topology_->npu_count()));
  }
  return *plain_seconds_;
}

/// The job's step on the network with some more slow links, and all that its run refers to.
struct PlacedStep::PreparedStep {
  PreparedStep(PlacedStep& step, std::span<const topologies::LinkFault> slow_links)
      : links{slow_links.begin(), slow_links.end()},
        settings{with_passing_faults(step.settings_, links)},
        topology{links.empty()
                     ? step.topology_
                     : topologies::build_topology(settings.cluster.network, settings.seed)},
        job{.job = settings.jobs.data(), .workload = &step.workload(), .npus = step.npus_},
        run{settings, *topology, {&job, 1}} {}

  std::vector<topologies::LinkFault> links;
  Settings settings;
  std::shared_ptr<const topologies::Topology> topology;
  PlacedJob job;
  PreparedRun run;
};

double PlacedStep::seconds_with(std::span<const topologies::LinkFault> links,
                                std::span<const double> speeds) {
  const auto key = [](const topologies::LinkFault& link) {
    return std::tie(link.first, link.second, link.speed);
  };
  if (!prepared_ || !std::ranges::equal(prepared_->links, links, {}, key, key)) {
    prepared_ = std::make_shared<PreparedStep>(*this, links);
  }
  return to_seconds(prepared_->run.play(speeds, nullptr, progress_).jobs.front().time());
}

double PlacedStep::play(const Settings& settings, const workloads::Workload& workload) {
  prepared_.reset();  // A large job's lowering takes much memory, so one is held at a time.
  const std::array jobs{
      PlacedJob{.job = settings.jobs.data(), .workload = &workload, .npus = npus_}};
  return to_seconds(run_jobs(settings, *topology_, jobs, nullptr, progress_).jobs.front().time());
}

}  // namespace astra::simulation::forecast
