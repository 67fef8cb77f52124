#include "simulation/co_run.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "workloads/loops.hpp"

namespace astra::simulation {
namespace {

/// A job beside the first takes no further step once it lasts for this share of the first's time.
constexpr double kEnoughCover = 0.95;
constexpr double kMostNeighbourSteps = 1'000'000;

/// The steps that a job takes beside the first job, if the first takes `first` and this one `step`.
std::uint32_t steps_of(const Job& job, Time first, Time step) {
  const std::uint32_t asked = job.repeat.value_or(job.training ? 0 : 1);
  if (asked > 0 || step == Time{}) return std::max(asked, 1U);
  const double steps = std::ceil(kEnoughCover * to_seconds(first - job.start) / to_seconds(step));
  return static_cast<std::uint32_t>(std::clamp(steps, 1.0, kMostNeighbourSteps));
}

void take_mean_step(JobResult& job, Time start, std::uint32_t steps) {
  job.steps = steps;
  job.ops /= steps;
  for (RankResult& rank : job.ranks) {
    rank.finish -= start;
    for (Time* time : {&rank.finish, &rank.compute, &rank.exposed_communication, &rank.host,
                       &rank.in_calls, &rank.computing_in_calls}) {
      *time /= steps;
    }
    rank.idle = rank.finish - rank.compute - rank.exposed_communication - rank.host;
  }
  for (auto* times :
       {&job.last.exposed, &job.last.hidden, &job.busiest.exposed, &job.busiest.hidden}) {
    for (Time& time : *times) time /= steps;
  }
}

}  // namespace

Result CoRun::run(const Details& details, const OnProgress& progress) {
  if (jobs_.size() == 1) return run_jobs(settings_, topology_, jobs_, &details, progress);
  const std::vector<PlacedJob> once = jobs_;
  std::vector<Time> alone;
  alone.reserve(once.size());
  for (const PlacedJob& job : once) {
    alone.push_back(run_jobs(settings_, topology_, {&job, 1}, nullptr, progress).jobs[0].time());
  }

  std::vector<std::uint32_t> steps(once.size());
  // Gives each neighbour the steps that it needs at these times, and says whether any needed more.
  const auto lengthen = [&](const auto& step_time) {
    bool grew = false;
    for (std::size_t job = 1; job < once.size(); ++job) {
      const Job& asked = *once[job].job;
      const std::uint32_t needed = steps_of(asked, step_time(0), step_time(job));
      if (needed <= steps[job]) continue;
      steps[job] = needed;
      if (needed == 1 && asked.start == Time{}) continue;
      workloads::Workload workload =
          needed > 1 ? workloads::repeated(*once[job].workload, needed) : *once[job].workload;
      if (asked.start > Time{}) workload = workloads::delayed(std::move(workload), asked.start);
      jobs_[job].workload = &repeated_.emplace_back(std::move(workload));
      grew = true;
    }
    return grew;
  };
  lengthen([&](std::size_t job) { return alone[job]; });
  Result result;
  do {  // Contention may stretch the first job by more than its neighbours.
    result = run_jobs(settings_, topology_, jobs_, &details, progress);
    for (std::size_t job = 0; job < once.size(); ++job) {
      result.jobs[job].time_alone = alone[job];
      if (job > 0) take_mean_step(result.jobs[job], once[job].job->start, steps[job]);
    }
  } while (lengthen([&](std::size_t job) { return result.jobs[job].time(); }));
  return result;
}

}  // namespace astra::simulation
