#include "simulation/storage/step_time.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "simulation/simulate.hpp"

namespace astra::simulation::storage {

void take_step_from(const Settings& settings, Scenario& scenario) {
  const Result result = simulation::simulate(settings);
  const JobResult& job = result.jobs.front();
  TrainingLoop& training = scenario.training;
  training.compute_per_batch = job.time();
  scenario.step_source = fmt::format("{} on {}", job.name, settings.cluster.name);
  scenario.warnings.add(result.warnings);

  const std::uint32_t npus = size32(job.ranks);
  const auto per = [&](std::uint32_t parts) { return (npus + parts - 1) / parts; };
  if (training.nodes == 0) {
    training.nodes =
        per(training.accelerators != 0 ? training.accelerators
                                       : topologies::npus_per_node(result.explanation.axes));
  }
  if (training.accelerators == 0) training.accelerators = per(training.nodes);
  if (per(training.accelerators) != training.nodes) {
    scenario.warnings.add(
        WarningCode::suspect,
        fmt::format("the step was simulated on {} NPUs, but the scenario has {} nodes of {}",
                    format_count(npus), format_count(training.nodes), training.accelerators));
  }

  if (!job.model) return;
  training.global_batch = job.model->planned.resolved.plan.global_batch;
  if (training.batch != 0 && std::int64_t{training.batch} * npus != training.global_batch) {
    scenario.warnings.add(
        WarningCode::ignored,
        fmt::format("training.batch is not used: a step takes the model's {} sequences",
                    format_count(training.global_batch)));
  }
}

}  // namespace astra::simulation::storage
