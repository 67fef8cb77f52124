#include "simulation/planning/problem.hpp"

#include <algorithm>
#include <utility>

#include "workloads/transformer/planning/rules.hpp"

namespace astra::simulation::parallelism {

Problem::Problem(const Settings& all, const Job& job, const topologies::Topology& network,
                 Placer free, workloads::Model trained)
    : settings{all},
      topology{network},
      placer{std::move(free)},
      model{std::move(trained)},
      machine{machine_for(all, job, network, placer)},
      request{job.training.value_or(Training{}).plan},
      slowness{npu_speeds(all, network.npu_count())} {
  settings.jobs.front() = job;
  request.fast_domain = machine.fast_domain;
  request.order = workloads::complete_plan(model, request, machine.npus).order;
  if (request.seq_len == 0) request.seq_len = model.seq_len;
  if (request.global_batch == 0) {
    // The default batch, as `simulate` would choose it: a multiple of what the given values need.
    workloads::Plan narrowest = request;
    if (request.pipeline_schedule != workloads::PipelineSchedule::table)
      narrowest.dp = std::max(request.dp, 1U);
    request.global_batch = workloads::complete_plan(model, narrowest, machine.npus).global_batch;
  }
  for (double& speed : slowness) speed = 1 / speed;
  least_slowness = std::ranges::min(slowness);
  equal_speeds = std::ranges::max(slowness) == least_slowness;

  // This refuses a placement that no plan could mend.
  static_cast<void>(Placer{placer}.place(job, machine.npus));
  packed = same_name(job.placement, "packed") && placer.free_npus() == network.npu_count();
  try {
    static_cast<void>(Placer{placer}.place(job, 1));
  } catch (const InputError&) {
    must_fill = true;
  }
}

workloads::Machine machine_for(const Settings& settings, const Job& job,
                               const topologies::Topology& topology, const Placer& placer) {
  const std::uint32_t npus = placer.npus_for(job);
  return {settings.cluster.npu, npus, std::min(topologies::npus_per_node(topology.axes()), npus)};
}

}  // namespace astra::simulation::parallelism
