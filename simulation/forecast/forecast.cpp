#include "simulation/forecast/forecast.hpp"

#include <cmath>
#include <span>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include "astra_core/io/shared_inputs.hpp"
#include "simulation/forecast/modeller.hpp"
#include "simulation/later_steps.hpp"
#include "simulation/settings/stacks.hpp"
#include "simulation/simulate.hpp"
#include "workloads/transformer/model_file.hpp"

namespace astra::simulation::forecast {
namespace {

constexpr std::uint32_t kRunsWithProgress = 12;
constexpr double kMostFaults = 2e9;  ///< Summed over all runs, these are some minutes of work.

/// The settings of the step alone. A forecast takes the keys `run.*` for a trace too, which
/// `simulate` would refuse.
Settings for_one_step(Settings settings) {
  Job& job = settings.jobs.front();
  if (!job.training) return settings;
  job.training->run = {.tokens = job.training->run.tokens};
  if (!workloads::is_model(job.workload.path) && job.training->model_changes.empty() &&
      job.training->plan == default_stack()) {
    job.training.reset();
  }
  return settings;
}

void refuse_endless(const RunModel& model, std::uint32_t runs) {
  const double faults = faults_of_a_run(model);
  if (faults == kNever) {
    throw InputError{{},
                     fmt::format("the job fails every {:.3g} s, so it would never finish",
                                 1 / model.failure_rate()),
                     "rates count failures for each part and year, such as 0.2; if they are right, "
                     "shorten the restart or the checkpoint interval"};
  }
  if (faults * runs > kMostFaults) {
    throw InputError{{},
                     fmt::format("{} runs would have {:.3g} faults, and the limit is {:.3g}",
                                 format_count(runs), faults * runs, kMostFaults),
                     "lower --runs or shorten the run; rates count faults for each part and year"};
  }
}

void summarize(Forecast& forecast) {
  const std::span<const RunOutcome> runs = forecast.runs;
  const RunModel& model = forecast.model;
  const auto over_runs = [&](const auto& figure) { return percentiles_of(runs, figure); };
  forecast.goodput = over_runs(&RunOutcome::goodput);
  forecast.days = over_runs([](const RunOutcome& run) { return run.seconds / kDay; });
  forecast.interruptions = over_runs(&RunOutcome::interruptions);
  forecast.steps = over_runs([&](const RunOutcome& run) { return run.work / model.step; });
  forecast.npus_in_repair = over_runs(
      [&](const RunOutcome& run) { return 1.0 * run.most_away * model.repair.unit_npus; });

  const auto count = static_cast<double>(runs.size());
  for (const RunOutcome& run : runs) {
    for (std::size_t loss = 0; loss < run.lost.size(); ++loss) {
      forecast.lost[loss] += run.lost[loss] / run.seconds / count;
    }
    for (std::size_t kind = 0; kind < run.failures.size(); ++kind) {
      forecast.failures[kind] += run.failures[kind] / count;
      forecast.lost_to[kind] += run.lost_to[kind] / run.seconds / count;
    }
  }
  const std::uint32_t spares =
      model.repair.spares != kNone
          ? model.repair.spares
          : static_cast<std::uint32_t>(std::ceil(over_runs(&RunOutcome::most_away).p95));
  forecast.spare_npus = spares * model.repair.unit_npus;
}

void add_bill(const Cluster& cluster, Forecast& forecast) {
  const auto cost = running_cost(cluster, forecast.step);
  if (!cost) return;
  const double worked = percentiles_of(forecast.runs, [](const RunOutcome& run) {
                          return run.work + run.lost[index_of(Loss::lost_work)];
                        }).mean;
  forecast.bill = cost->bill(forecast.days.mean * kDay, worked / forecast.model.step,
                             forecast.spare_npus / forecast.parts[index_of(FailureKind::npu)]);
}

void warn_of_choices(const RunChoices& choices, const RunModeller& modeller, Forecast& forecast) {
  const ForecastOptions& options = choices.options;
  const RunModel& model = forecast.model;
  const auto warn = [&](WarningCode code, std::string text) {
    forecast.warnings.add(code, std::move(text));
  };
  if ((options.days || options.steps) && choices.run.tokens != workloads::TrainingRun{}.tokens) {
    warn(WarningCode::ignored, "the count of tokens has no effect beside one of days or of steps");
  }
  if (options.policy == RecoveryPolicy::wait && options.spares.value_or(0) > 0) {
    warn(WarningCode::ignored, "spares have no effect under the policy wait");
  } else if (options.spares && *options.spares != kEnoughSpares &&
             *options.spares != forecast.spare_npus) {
    warn(WarningCode::ignored,
         fmt::format("only {} of the {} spare NPUs are used, since a {} has {}",
                     forecast.spare_npus, *options.spares,
                     forecast.replaces_racks ? "rack" : "server", model.repair.unit_npus));
  }
  if (options.policy == RecoveryPolicy::shrink && model.shrink.most_dropped == 0) {
    warn(WarningCode::ignored,
         "the job cannot drop a replica, for its plan or for its memory, so it waits");
  }
  if (choices.run.checkpoint_time && options.checkpoint != ForecastOptions{}.checkpoint &&
      options.checkpoint != CheckpointMethod::blocking) {
    warn(WarningCode::ignored,
         "the method of checkpoints has no effect, since one whose time is given stops training");
  }
  if (const auto asked = options.checkpoint_interval;
      asked && model.checkpoint.lag > asked->seconds(model.step * model.loading_slowness)) {
    warn(WarningCode::infeasible,
         fmt::format("a checkpoint takes {:.3g} s to become safe, so there is one every {:.3g} s",
                     model.checkpoint.lag, model.interval));
  }
  // A host keeps the last copy while it takes the next, and under neighbour those of two NPUs.
  const std::int64_t copies = forecast.method == CheckpointMethod::neighbour ? 4 : 1;
  const Bytes room = modeller.cluster().npu.host_memory;
  if (forecast.method != CheckpointMethod::blocking && room != Bytes{} &&
      modeller.largest_shard() * copies > room) {
    warn(WarningCode::infeasible,
         fmt::format("checkpoints need {} of the host's memory for each NPU, and there is {}",
                     format_size(modeller.largest_shard() * copies), format_size(room)));
  }
}

void list_assumptions(const Settings& settings, const RunChoices& choices, const Cluster& assumed,
                      Forecast& forecast) {
  std::vector<std::string>& sentences = forecast.assumptions;
  const Cluster& given = settings.cluster;
  if (choices.run.failure_rate) {
    sentences.push_back(fmt::format("Each NPU fails {} times a year, and nothing else goes wrong.",
                                    *choices.run.failure_rate));
  }
  if (has_timed_faults(settings)) {
    sentences.emplace_back(
        "Of the timed faults that were given, only those that never end slow the run's steps.");
  }
  const bool moves_checkpoints = forecast.checkpoint_bytes != Bytes{} &&
                                 (!choices.run.checkpoint_time || !choices.run.restart_time);
  const auto add = [&](std::string_view what, Bandwidth own, Bandwidth usual) {
    if (own == Bandwidth{})
      sentences.push_back(fmt::format("{} {}.", what, format_bandwidth(usual)));
  };
  if (moves_checkpoints || choices.options.data_per_step != Bytes{}) {
    add("Shared storage carries", given.storage.bandwidth, assumed.storage.bandwidth);
  }
  if (!moves_checkpoints) return;
  add("An NPU's link to its host carries", given.npu.host_bandwidth, assumed.npu.host_bandwidth);
  if (forecast.method == CheckpointMethod::local) {
    add("A server's disks carry", given.storage.disk_bandwidth, assumed.storage.disk_bandwidth);
  }
}

}  // namespace

Forecast make_forecast(const Settings& settings, const OnProgress& progress) {
  const RunChoices choices = choices_of(settings);
  Settings one_step = for_one_step(for_later_steps(settings));
  // A trace is loaded for the step and again for the questions about it, and read only once.
  SharedInputs inputs{settings.threads};
  if (one_step.shared == nullptr) one_step.shared = &inputs;
  Forecast forecast{.step = simulate(one_step, {}, progress)};
  const JobResult& job = forecast.step.jobs.front();
  if (job.time() == Time{}) {
    throw InputError{{settings.jobs.front().workload.path},
                     "the step takes no time, so a run of it has no length",
                     "give a workload that computes or communicates"};
  }
  RunModeller modeller{one_step,
                       {.model = job.model ? &job.model->planned : nullptr,
                        .in_use = forecast.step.network_in_use,
                        .time = job.time()},
                       true,
                       progress};
  forecast.model = modeller.model(choices);
  forecast.method =
      choices.run.checkpoint_time ? CheckpointMethod::blocking : choices.options.checkpoint;
  forecast.checkpoint_bytes = modeller.checkpoint_bytes();
  forecast.storage_bandwidth = modeller.cluster().storage.bandwidth;
  forecast.parts = modeller.census().parts;
  forecast.replaces_racks = modeller.census().replaces_racks;

  refuse_endless(forecast.model, choices.options.runs);
  const RunBatch batch{.runs = choices.options.runs,
                       .seed = settings.seed,
                       .threads = settings.threads,
                       .with_progress = kRunsWithProgress};
  forecast.runs = play_runs(forecast.model, batch, progress);
  summarize(forecast);
  add_bill(settings.cluster, forecast);
  forecast.warnings = forecast.step.warnings;
  forecast.remedies = find_remedies(modeller, choices, forecast.model, forecast.runs, batch,
                                    progress, forecast.warnings);
  forecast.model.shrink.slowness = {};

  warn_of_choices(choices, modeller, forecast);
  list_assumptions(settings, choices, modeller.cluster(), forecast);
  return forecast;
}

}  // namespace astra::simulation::forecast
