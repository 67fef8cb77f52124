#include "simulation/forecast/expected_run.hpp"

#include "simulation/forecast/modeller.hpp"
#include "simulation/forecast/runs.hpp"

namespace astra::simulation {

ExpectedRun expected_run(const Settings& settings, const PlannedModel& model,
                         const topologies::NetworkSpec& in_use, Time step) {
  using forecast::kNever;
  using forecast::RunOutcome;
  constexpr double kMostFaultsOfARun = 1e8;
  constexpr std::uint32_t kMostRuns = 2000;

  forecast::RunModeller modeller{
      settings, {.model = &model, .in_use = in_use, .time = step}, false};
  const forecast::RunModel run = modeller.model(forecast::choices_of(settings));
  if (forecast::faults_of_a_run(run) > kMostFaultsOfARun)
    return {.goodput = 0, .days = kNever, .interruptions = kNever};
  const auto runs = forecast::play_runs(
      run, {.runs = forecast::runs_for_a_mean(run, kMostRuns), .seed = settings.seed});
  const auto mean = [&](const auto& figure) { return forecast::percentiles_of(runs, figure).mean; };
  return {.goodput = mean(&RunOutcome::goodput),
          .days = mean(&RunOutcome::seconds) / forecast::kDay,
          .interruptions = mean(&RunOutcome::interruptions)};
}

}  // namespace astra::simulation
