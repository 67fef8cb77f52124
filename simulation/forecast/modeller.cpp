#include "simulation/forecast/modeller.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string_view>

#include <fmt/core.h>

#include "simulation/forecast/interval.hpp"
#include "simulation/forecast/slow_faults.hpp"
#include "simulation/settings/resolve.hpp"

namespace astra::simulation::forecast {
namespace {

/// Llama 3's storage sustained 2 TB/s for 16,384 GPUs.
constexpr std::int64_t kStorageBytesAnNpu = 125'000'000;
constexpr Bandwidth kLeastStorage = 2_GBps;
/// A state with several kinds of fault is not played if their slowdowns together would cost less
/// than this share of the time beyond the worst of them. It then counts as the worst.
constexpr double kNegligibleLoss = 1e-4;

Settings with_usual_storage(Settings settings, const KnownStep& step) {
  std::int64_t npus = 1;
  for (const topologies::DimensionSpec& dimension : step.in_use.dimensions) npus *= dimension.size;
  Bandwidth& shared = settings.cluster.storage.bandwidth;
  if (shared == Bandwidth{}) shared = std::max(Bandwidth{kStorageBytesAnNpu * npus}, kLeastStorage);
  return settings;
}

/// A checkpoint of adapters omits the 16-bit weights that they adapt.
Bytes frozen_bytes_of(const PlannedModel* model) {
  if (model == nullptr || model->resolved.plan.lora_rank == 0) return {};
  return {std::llround(2 * workloads::total_parameters(model->model))};
}

Bytes checkpoint_bytes_of(const Settings& settings, const PlannedModel* model) {
  if (const auto given = forecast_options_of(settings).checkpoint_size) return *given;
  return model != nullptr ? checkpoint_size(*model, settings.cluster.npu) : Bytes{};
}

double server_failure_rate(const RunModel& model) {
  double rate = 0;
  for (const auto& [name, kind] : kFailureKinds) {
    if (takes_server(kind)) rate += model.failures_per_second[index_of(kind)];
  }
  return rate;
}

/// The best interval for the failures that need a durable copy.
double best_durable_interval(const RunModel& model) {
  RunModel rare{.step = model.step, .checkpoint = model.durable.cost};
  double rate = server_failure_rate(model);
  if (model.durable.only_for_pairs) {
    const double recovery = model.detection + model.swap + model.launch + model.checkpoint.read;
    rate *= std::min(rate * recovery * 2 / model.repair.units, 1.0);
  }
  rare.failures_per_second.front() = rate;
  return std::max(std::min(best_interval(rare), kDay), shortest_interval(rare));
}

}  // namespace

RunChoices choices_of(const Settings& settings) {
  const auto& training = settings.jobs.front().training;
  return {.options = forecast_options_of(settings),
          .fleet = fleet_of(settings.cluster),
          .run = training ? training->run : workloads::TrainingRun{}};
}

RunModeller::RunModeller(const Settings& settings, const KnownStep& step, bool plays_steps,
                         const OnProgress& progress)
    : seconds_{to_seconds(step.time)},
      plays_steps_{plays_steps},
      step_{with_usual_storage(settings, step), step.model, progress},
      census_{take_fault_census(step_, step.in_use, forecast_options_of(settings).spare_unit)},
      checkpoint_bytes_{checkpoint_bytes_of(settings, step.model)},
      times_{step_,
             {.checkpoint = checkpoint_bytes_,
              .frozen = frozen_bytes_of(step.model),
              .data_per_step = forecast_options_of(settings).data_per_step,
              .neighbour_distance = census_.units.unit_ranks},
             plays_steps},
      slow_steps_{step_} {}

bool RunModeller::can_shrink() const {
  if (step_.model() == nullptr) return false;
  const workloads::Plan& plan = step_.model()->resolved.plan;
  return plan.dp > 1 && plan.sites == 1;
}

void RunModeller::set_length(const RunChoices& choices, RunModel& model) const {
  const ForecastOptions& options = choices.options;
  if (options.days) model.seconds = *options.days * kDay;
  if (options.steps) model.work = *options.steps * seconds_;
  if (options.days || options.steps) return;
  if (step_.model() == nullptr) {
    throw UsageError{"the length of the run is not given",
                     "add --days or --steps; only a model has a count of tokens"};
  }
  const workloads::Plan& plan = step_.model()->resolved.plan;
  model.work = std::ceil(choices.run.tokens / plan.global_batch / plan.seq_len) * seconds_;
}

void RunModeller::set_faults(const RunChoices& choices, RunModel& model) {
  model.failures_per_second = failures_per_second(census_, choices.fleet, choices.run.failure_rate);
  if (choices.run.failure_rate || !plays_steps_) return;
  for (const SlowKind kind : {SlowKind::straggler, SlowKind::npu_link, SlowKind::switch_link}) {
    const PassingFault& fault =
        kind == SlowKind::straggler ? choices.fleet.straggler : choices.fleet.flap;
    if (!slow_steps_.has(kind) || fault.speed == 1 || fault.duration == Time{}) continue;
    model.slow.per_second[index_of(kind)] = fault.rate * census_.slow_parts[index_of(kind)] / kYear;
    model.slow.duration[index_of(kind)] = to_seconds(fault.duration);
  }
  set_slowness(model.slow);
}

void RunModeller::set_slowness(SlowModel& slow) {
  for (SlowState state = 1; state < kSlowStates; ++state) {
    double chance = 1;
    double slowest = 1;
    double together = 1;
    for (std::size_t kind = 0; kind < kSlowKinds; ++kind) {
      if (((state >> kind) & 1U) == 0) continue;
      chance *= -std::expm1(-slow.per_second[kind] * slow.duration[kind]);
      slowest = std::max(slowest, slow.slowness[state & ~(1U << kind)]);
      together *= slow.slowness[1U << kind];
    }
    const bool is_played =
        std::has_single_bit(state) ? chance > 0 : chance * (together - slowest) >= kNegligibleLoss;
    slow.slowness[state] = std::max(slowest, is_played ? slow_steps_.slowness(state) : 1);
    // A kind that changes nothing need not be drawn.
    if (std::has_single_bit(state) && slow.slowness[state] < 1 + 1e-6) {
      slow.per_second[static_cast<std::size_t>(std::countr_zero(state))] = 0;
    }
  }
}

void RunModeller::set_recovery(const RunChoices& choices, RunModel& model) {
  const ForecastOptions& options = choices.options;
  const bool waits = options.policy == RecoveryPolicy::wait;
  model.repair = census_.units;
  model.repair.time = to_seconds(options.repair_time);
  if (waits) {
    model.repair.idle_servers = 0;
  } else {
    const std::uint32_t npus =
        options.spares.value_or(options.policy == RecoveryPolicy::swap ? kEnoughSpares : 0);
    model.repair.spares = npus == kEnoughSpares ? kNone : npus / model.repair.unit_npus;
  }

  if (const auto given = choices.run.restart_time) {
    model.launch = to_seconds(*given);
  } else {
    model.detection = to_seconds(options.detection_time);
    model.swap = waits ? 0 : to_seconds(options.swap_time);
    model.launch = to_seconds(options.launch_time);
  }

  if (options.policy != RecoveryPolicy::shrink) return;
  if (step_.model() == nullptr) {
    throw UsageError{"a trace cannot go on with fewer replicas",
                     "choose --policy swap or wait, or give --workload a model"};
  }
  if (!can_shrink()) return;
  if (!shrink_) shrink_ = shrink_model(step_, options.least_replicas);
  model.shrink = *shrink_;
  if (!plays_steps_) model.shrink.slowness = [](std::uint32_t) { return 1.0; };
}

void RunModeller::set_checkpoints(const RunChoices& choices, RunModel& model) {
  const ForecastOptions& options = choices.options;
  const workloads::TrainingRun& run = choices.run;
  const double speed = choices.storage_speed;
  const bool has_size = checkpoint_bytes_ != Bytes{};
  if (!run.checkpoint_time && !has_size) {
    throw UsageError{"the size of a checkpoint is not known",
                     "add --checkpoint-size, or --checkpoint-time for how long one stops training"};
  }
  const CheckpointMethod method =
      run.checkpoint_time ? CheckpointMethod::blocking : options.checkpoint;
  if (method == CheckpointMethod::neighbour && model.repair.units < 2) {
    const std::string_view unit = census_.replaces_racks ? "rack" : "server";
    throw UsageError{fmt::format("the job has one {}, so a checkpoint has no neighbour", unit),
                     census_.replaces_racks
                         ? "choose --checkpoint background, or --spare-unit server"
                         : "choose --checkpoint background, or use more NPUs"};
  }

  if (has_size && (!run.checkpoint_time || !run.restart_time)) {
    model.checkpoint = times_.cost(method, speed);
    model.checkpoint.stall += to_seconds(options.checkpoint_overhead);
  }
  if (run.checkpoint_time) model.checkpoint.stall = to_seconds(*run.checkpoint_time);
  const bool stays_on_servers =
      method == CheckpointMethod::local || method == CheckpointMethod::neighbour;
  if (stays_on_servers) {
    model.durable = {.cost = times_.durable_cost(speed),
                     .only_for_pairs = method == CheckpointMethod::neighbour};
    model.durable.cost.stall += to_seconds(options.checkpoint_overhead);
  }
  if (run.restart_time) model.checkpoint.read = model.durable.cost.read = 0;

  const double step = model.step * model.loading_slowness;
  model.interval =
      options.checkpoint_interval
          ? std::max(std::round(options.checkpoint_interval->seconds(step) / step) * step,
                     shortest_interval(model))
          : best_interval(model);
  if (stays_on_servers) {
    model.durable.interval =
        std::max({options.durable_interval ? options.durable_interval->seconds(step)
                                           : best_durable_interval(model),
                  model.durable.cost.lag, model.interval});
  }
}

RunModel RunModeller::model(const RunChoices& choices) {
  RunModel model{.step = seconds_};
  set_length(choices, model);
  set_recovery(choices, model);
  model.loading_slowness = times_.loading_slowness(choices.storage_speed);
  set_faults(choices, model);
  set_checkpoints(choices, model);
  return model;
}

double faults_of_a_run(const RunModel& model) {
  // A failure cannot throw away more than the whole run, however rare its checkpoints are.
  const double whole = model.work * model.loading_slowness;
  double goodput = steady_goodput(model, std::min(model.interval, whole)) / model.loading_slowness;
  if (const DurableCopies& durable = model.durable;
      durable.interval > 0 && !durable.only_for_pairs) {
    // A server's failure also throws away all since the last durable copy.
    const double rate = server_failure_rate(model);
    if (rate > 0) {
      const double interval = std::min(durable.interval, whole);
      goodput *= rate * interval / std::expm1(rate * (interval + durable.cost.lag));
    }
  }
  if (model.seconds == kNever && !(goodput > 1e-6)) return kNever;
  const double seconds =
      std::min(model.seconds, model.work * std::ranges::max(model.slow.slowness) / goodput);
  double faults = seconds * model.failure_rate();
  for (std::size_t kind = 0; kind < kSlowKinds; ++kind) {
    // Those that may still last at the start are drawn too.
    faults += (seconds + (kLongestFault * model.slow.duration[kind])) * model.slow.per_second[kind];
  }
  return faults;
}

}  // namespace astra::simulation::forecast
