#include "search/bandwidth/simulated/testbed.hpp"

#include <deque>

#include "search/bandwidth/simulated/scaling.hpp"
#include "simulation/local_steps.hpp"
#include "simulation/lowering/placement.hpp"
#include "simulation/run.hpp"

namespace astra::search::bandwidth {

Testbed::Testbed(simulation::Settings settings, std::optional<workloads::Workload> first,
                 Warnings& warnings)
    : settings_{std::move(settings)} {
  const auto topology = topologies::build_topology(settings_.cluster.network, settings_.seed);
  simulation::Placer placer{*topology, settings_.seed, settings_.npus};
  loaded_.reserve(settings_.jobs.size());
  placed_.reserve(settings_.jobs.size());
  if (first) loaded_.push_back({std::move(*first)});
  for (const simulation::Job& job : settings_.jobs) {
    if (loaded_.size() == placed_.size()) {
      loaded_.push_back(simulation::load_job(settings_, job, *topology, placer, warnings));
    }
    const workloads::Workload& workload = loaded_.back().workload;
    placed_.push_back(
        {&job, &workload,
         simulation::place_job(placer, job, workload, loaded_.back().planned(), warnings)});
  }
}

Time Testbed::time_at(const Split& split, Warnings& warnings) const {
  simulation::Settings changed = settings_;
  changed.cluster.network = with_split(settings_.cluster.network, split);
  const auto topology = topologies::build_topology(changed.cluster.network, changed.seed);
  std::vector<simulation::PlacedJob> jobs = placed_;
  std::deque<simulation::MeanStep> steps;
  for (std::size_t at = 0; at < jobs.size(); ++at) {
    const simulation::PlannedModel* planned = loaded_[at].planned();
    if (planned == nullptr || planned->resolved.plan.sites == 1) continue;
    // The step holds the wait for the sites' exchange, which depends on the split.
    steps.push_back(simulation::generate_mean_step(changed, changed.jobs[at], *topology,
                                                   jobs[at].npus, planned->model,
                                                   planned->resolved.plan));
    jobs[at].workload = &steps.back().workload;
  }
  const simulation::Result result = simulation::run_jobs(changed, *topology, jobs);
  warnings.add(result.warnings);
  return result.jobs.front().time();
}

}  // namespace astra::search::bandwidth
