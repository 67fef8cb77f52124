#include "simulation/forecast/remedies.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <functional>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include "simulation/forecast/modeller.hpp"

namespace astra::simulation::forecast {
namespace {

constexpr std::size_t kMostRemedies = 5;
constexpr double kLeastGain = 0.0005;

/// By `FailureKind`.
constexpr std::array kFailingParts{"NPUs",         "NPUs' memory", "servers", "NICs",
                                   "transceivers", "switches",     "software"};

struct TriedRemedy {
  Remedy remedy;
  RunChoices choices;
};

/// Lists the changes that bear on what the run loses.
class RemedyList {
 public:
  RemedyList(RunModeller& modeller, const RunChoices& choices, const RunModel& model,
             std::span<const RunOutcome> runs, const RunBatch& batch)
      : modeller_{modeller}, choices_{choices}, model_{model}, runs_{runs}, batch_{batch} {
    add_reserve();
    add_checkpoints();
    add_restarts();
    add_rates();
  }

  [[nodiscard]] std::deque<TriedRemedy> take() && { return std::move(tried_); }

 private:
  [[nodiscard]] double share(Loss loss) const {
    return percentiles_of(
               runs_, [&](const RunOutcome& run) { return run.lost[index_of(loss)] / run.seconds; })
        .mean;
  }

  RunChoices& add(std::string change, std::vector<std::string> settings) {
    return tried_.emplace_back(Remedy{std::move(change), std::move(settings)}, choices_).choices;
  }

  /// Gives the new choices, in which the caller halves the time.
  RunChoices& add_half(std::string_view what, std::string_view key, Time time) {
    return add(fmt::format("Halve {}", what), {fmt::format("{}={}s", key, to_seconds(time / 2))});
  }

  void add_reserve() {
    if (share(Loss::repair) + share(Loss::fewer_replicas) < kLeastGain) return;
    const ForecastOptions& options = choices_.options;
    RunChoices enough = choices_;
    enough.options.policy = RecoveryPolicy::swap;
    enough.options.spares = kEnoughSpares;
    const double units =
        percentiles_of(play_runs(modeller_.model(enough), batch_), &RunOutcome::most_away).p95;
    const auto npus = static_cast<std::uint32_t>(std::ceil(units)) * model_.repair.unit_npus;
    std::vector settings{fmt::format("forecast.spares={}", npus)};
    const bool waits = options.policy == RecoveryPolicy::wait;
    if (waits) settings.emplace_back("forecast.policy=swap");
    ForecastOptions& spared =
        add(fmt::format("Keep {} spare NPUs", format_count(npus)), std::move(settings)).options;
    spared.spares = npus;
    if (waits) spared.policy = RecoveryPolicy::swap;

    add_half("the time of a repair", "forecast.repair_time", options.repair_time)
        .options.repair_time /= 2;
    if (options.policy != RecoveryPolicy::shrink && modeller_.can_shrink()) {
      add("Go on with fewer replicas", {"forecast.policy=shrink"}).options.policy =
          RecoveryPolicy::shrink;
    }
  }

  void add_checkpoints() {
    const ForecastOptions& options = choices_.options;
    if (options.checkpoint_interval) {
      add("Checkpoint at the best interval", {"forecast.checkpoint_interval=best"})
          .options.checkpoint_interval.reset();
    }
    if (const auto given = choices_.run.checkpoint_time) {
      add_half("the time of a checkpoint", "run.checkpoint_time", *given).run.checkpoint_time =
          *given / 2;
      return;
    }
    const CheckpointCost& cost = model_.checkpoint;
    const double overhead = to_seconds(options.checkpoint_overhead);
    add_half("a checkpoint's fixed overhead", "forecast.checkpoint_overhead",
             options.checkpoint_overhead)
        .options.checkpoint_overhead /= 2;

    // The rest need the engine, so they are tried only if the transfers cost something.
    const double of_stalls = cost.stall > 0 ? 1 - std::sqrt(overhead / cost.stall) : 0;
    const double at_stake =
        (of_stalls * (share(Loss::checkpoints) + share(Loss::lost_work))) +
        (model_.failure_rate() * (cost.lag + cost.read)) + share(Loss::data_loading) +
        (options.checkpoint == CheckpointMethod::local ? share(Loss::lost_work) : 0);
    if (at_stake < 4 * kLeastGain) return;
    if (options.checkpoint != CheckpointMethod::background) {
      add("Checkpoint to shared storage in the background", {"forecast.checkpoint=background"})
          .options.checkpoint = CheckpointMethod::background;
    }
    if (options.checkpoint != CheckpointMethod::neighbour && model_.repair.units > 1) {
      add("Checkpoint to a neighbour's memory", {"forecast.checkpoint=neighbour"})
          .options.checkpoint = CheckpointMethod::neighbour;
    }
    std::vector<std::string> doubled;
    const StorageLinks& storage = modeller_.cluster().storage;
    for (const auto& [key, rate] :
         {std::pair{"bandwidth", storage.bandwidth}, {"read_bandwidth", storage.read_bandwidth}}) {
      if (rate == Bandwidth{}) continue;
      doubled.push_back(
          fmt::format("cluster.storage.{}={}GB/s", key, 2 * gigabytes_per_second(rate)));
    }
    add("Double the bandwidth of storage", std::move(doubled)).storage_speed = 2;
  }

  void add_restarts() {
    if (const auto given = choices_.run.restart_time) {
      add_half("the time of a restart", "run.restart_time", *given).run.restart_time = *given / 2;
      return;
    }
    const ForecastOptions& options = choices_.options;
    add_half("the time to detect a failure", "forecast.detection_time", options.detection_time)
        .options.detection_time /= 2;
    add_half("the time to launch", "forecast.launch_time", options.launch_time)
        .options.launch_time /= 2;
    add_half("the time to bring in a spare", "forecast.swap_time", options.swap_time)
        .options.swap_time /= 2;
  }

  void add_rates() {
    if (const auto given = choices_.run.failure_rate) {
      add("Halve the failures", {fmt::format("run.failure_rate={}", *given / 2)}).run.failure_rate =
          *given / 2;
      return;
    }
    ByFailure lost{};
    for (const RunOutcome& run : runs_) {
      for (std::size_t kind = 0; kind < lost.size(); ++kind) lost[kind] += run.lost_to[kind];
    }
    const auto worst = static_cast<std::size_t>(std::ranges::max_element(lost) - lost.begin());
    const Fleet& fleet = choices_.fleet;
    const auto half = [](std::string_view key, double rate) {
      return std::vector{fmt::format("cluster.faults.{}={}", key, rate / 2)};
    };
    add(fmt::format("Halve the failures of {}", kFailingParts[worst]),
        half(kFailureKinds[worst].name, fleet.failure_rates[worst]))
        .fleet.failure_rates[worst] /= 2;
    if (share(Loss::stragglers) > kLeastGain) {
      add("Halve the stragglers", half("straggler.rate", fleet.straggler.rate))
          .fleet.straggler.rate /= 2;
    }
    if (share(Loss::flaps) > kLeastGain) {
      add("Halve the links' flaps", half("flap.rate", fleet.flap.rate)).fleet.flap.rate /= 2;
    }
  }

  RunModeller& modeller_;
  const RunChoices& choices_;
  const RunModel& model_;
  std::span<const RunOutcome> runs_;
  const RunBatch& batch_;
  std::deque<TriedRemedy> tried_;
};

}  // namespace

std::vector<Remedy> find_remedies(RunModeller& modeller, const RunChoices& choices,
                                  const RunModel& model, std::span<const RunOutcome> runs,
                                  RunBatch batch, const OnProgress& progress, Warnings& warnings) {
  const double days = percentiles_of(runs, &RunOutcome::seconds).mean / kDay;
  batch.runs = runs_for_a_mean(model, size32(runs));
  batch.with_progress = 0;
  const double before = percentiles_of(runs.first(batch.runs), &RunOutcome::goodput).mean;
  if (before > 1 - kLeastGain) return {};

  std::vector<Remedy> remedies;
  std::deque<TriedRemedy> tried = RemedyList{modeller, choices, model, runs, batch}.take();
  std::size_t done = 0;
  for (auto& [remedy, changed] : tried) {
    progress("changes", done++, tried.size());
    double after = 0;
    try {
      const RunModel other = modeller.model(changed);
      if (faults_of_a_run(other) > 10 * (faults_of_a_run(model) + 1)) continue;
      after = percentiles_of(play_runs(other, batch), &RunOutcome::goodput).mean;
    } catch (const InputError& error) {
      warnings.add(WarningCode::incomplete, fmt::format("the change \"{}\" was not tried: {}",
                                                        remedy.change, error.problem()));
    }
    if (after - before < kLeastGain) continue;
    remedy.goodput_gain = after - before;
    remedy.days_saved = days * (1 - (before / after));
    remedies.push_back(std::move(remedy));
  }
  std::ranges::stable_sort(remedies, std::greater{}, &Remedy::goodput_gain);
  remedies.resize(std::min(remedies.size(), kMostRemedies));
  return remedies;
}

}  // namespace astra::simulation::forecast
