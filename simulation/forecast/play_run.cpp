#include "simulation/forecast/play_run.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "simulation/forecast/reserve.hpp"
#include "simulation/forecast/slow_faults.hpp"

namespace astra::simulation::forecast {
namespace {

constexpr std::size_t kMostCorners = 3U << 16U;

/// Training that is broken by checkpoints, on a clock that starts at a launch.
struct CheckpointCycle {
  double interval;
  CheckpointCost cost;

  [[nodiscard]] double trained_at(double clock) const {
    if (clock <= interval) return clock;
    const double cycles = std::floor(clock / (interval + cost.stall));
    return (cycles * interval) + std::min(clock - (cycles * (interval + cost.stall)), interval);
  }
  [[nodiscard]] double safe_at(double clock) const {
    if (clock <= interval + cost.lag) return 0;
    return std::floor((clock - cost.lag) / (interval + cost.stall)) * interval;
  }
  [[nodiscard]] double clock_for(double trained) const {
    if (trained <= interval || trained == kNever) return trained;
    return trained + ((std::ceil(trained / interval) - 1) * cost.stall);
  }
};

/// Trains until something stops the job, recovers, and trains again. Parts fail while the job runs
/// or restarts, and not while it waits for a repair.
class RunPlayer {
 public:
  RunPlayer(const RunModel& model, std::uint64_t seed, std::uint64_t number, bool keeps_progress)
      : model_{model},
        cycle_{model.interval, model.checkpoint},
        rate_{model.failure_rate()},
        keeps_progress_{keeps_progress},
        failures_{seed, 3 * number},
        places_{seed, (3 * number) + 1},
        slow_{model.slow, Random{seed, (3 * number) + 2}},
        reserve_{model.repair},
        hazard_left_{draw_exponential(failures_)} {}

  RunOutcome play() && {
    mark();
    for (Stop stop = train(); stop != Stop::end; stop = train()) {
      if (!recover(stop)) break;
      mark();
    }
    if (keeps_progress_) run_.progress.push_back({run_.seconds, run_.work});

    const auto slowed = slow_.losses();
    lost(Loss::stragglers) = slowed[index_of(SlowKind::straggler)];
    lost(Loss::flaps) =
        slowed[index_of(SlowKind::npu_link)] + slowed[index_of(SlowKind::switch_link)];
    run_.most_away = reserve_.most_away();
    return std::move(run_);
  }

 private:
  enum class Stop : std::uint8_t { none, failure, growth, end };

  double& lost(Loss loss) { return run_.lost[index_of(loss)]; }

  void mark() {
    if (!keeps_progress_ || run_.progress.size() >= kMostCorners) return;
    run_.progress.push_back({run_.seconds, run_.work});
  }

  [[nodiscard]] double share_with(std::uint32_t dropped) const {
    return 1 - (1.0 * dropped / model_.shrink.parts);
  }

  [[nodiscard]] std::uint32_t dropped_for(std::uint32_t missing) const {
    const std::uint64_t ranks = std::uint64_t{missing} * model_.repair.unit_ranks;
    return static_cast<std::uint32_t>((ranks + model_.shrink.part_ranks - 1) /
                                      model_.shrink.part_ranks);
  }

  /// Only the parts in use can stop the job.
  [[nodiscard]] double next_failure() const {
    return rate_ == 0 ? kNever : run_.seconds + (hazard_left_ / (rate_ * share_with(dropped_)));
  }

  void move_to(double time) {
    hazard_left_ =
        std::max(hazard_left_ - ((time - run_.seconds) * rate_ * share_with(dropped_)), 0.0);
    run_.seconds = time;
  }

  /// The first return from repair before `end` that is worth a restart: the replicas that it brings
  /// back must make up for that before the next failure is due, which would bring them in for free.
  [[nodiscard]] double next_growth(double end) const {
    const double cost = model_.checkpoint.stall + model_.checkpoint.lag + model_.swap +
                        model_.launch + model_.checkpoint.read;
    for (std::uint32_t missing = dropped_ == 0 ? 0 : reserve_.missing(); missing-- > 0;) {
      const double time = reserve_.time_with_missing(missing);
      if (time >= end) break;
      const double share = share_with(dropped_for(missing));
      if (1 - (share_with(dropped_) / share) > cost * rate_ * share) {
        return std::max(time, run_.seconds);
      }
    }
    return kNever;
  }

  Stop train() {
    const double failure = next_failure();
    const double growth = next_growth(failure);
    const double end = std::min({failure, growth, model_.seconds});

    // Each factor is the share of the pace that one cause leaves.
    const double after_loading = 1 / model_.loading_slowness;
    const DurableCopies& durable = model_.durable;
    const double after_copies =
        after_loading / (1 + (durable.interval > 0 ? durable.cost.stall / durable.interval : 0));
    const double pace =
        dropped_ == 0 ? after_copies
                      : after_copies * share_with(dropped_) / model_.shrink.slowness(dropped_);

    const double clock_to_finish = cycle_.clock_for((model_.work - run_.work) / pace);
    const SlowFaults::Stretch stretch = slow_.run(run_.seconds, end, clock_to_finish);
    const double trained = cycle_.trained_at(stretch.clock);
    move_to(stretch.end);
    lost(Loss::data_loading) += trained * (1 - after_loading);
    lost(Loss::checkpoints) += stretch.clock - trained + (trained * (after_loading - after_copies));
    lost(Loss::fewer_replicas) += trained * (after_copies - pace);
    run_.work += trained * pace;
    if (stretch.clock >= clock_to_finish || end == model_.seconds) return Stop::end;
    mark();
    if (growth < failure) return Stop::growth;
    unsafe_work_ = (trained - cycle_.safe_at(stretch.clock)) * pace;
    return Stop::failure;
  }

  void lose_work(double work) {
    run_.work -= work;
    lost(Loss::lost_work) += work;
    run_.lost_to[cause_] += work;
  }

  void fail() {
    hazard_left_ = draw_exponential(failures_);
    double drawn = failures_.uniform() * rate_;
    for (std::size_t kind = 0; kind < kFailureKinds.size() && drawn >= 0; ++kind) {
      if (model_.failures_per_second[kind] > 0) cause_ = kind;
      drawn -= model_.failures_per_second[kind];
    }
    ++run_.failures[cause_];
    lose_work(std::exchange(unsafe_work_, 0));
    if (!takes_server(kFailureKinds[cause_].value)) return;

    reserve_.take_server(run_.seconds, places_);
    if (model_.durable.interval > 0 && !needs_durable_ && loses_checkpoint()) {
      const DurableCopies& durable = model_.durable;
      const double copies = std::floor((run_.work - durable.cost.lag) / durable.interval);
      if (copies > 0) durable_work_ = std::max(durable_work_, copies * durable.interval);
      lose_work(std::max(run_.work - durable_work_, 0.0));
      needs_durable_ = true;
    }
    ++emptied_;
  }

  /// Whether the server that has just failed had the last copy of a part of the checkpoint.
  [[nodiscard]] bool loses_checkpoint() {
    if (!model_.durable.only_for_pairs) return true;
    // A unit's part is in its own memory and in the next unit's, so it must adjoin an empty one.
    const std::uint32_t units = model_.repair.units;
    return places_.below(units) < std::min(2 * emptied_, units - std::min(emptied_, units));
  }

  /// Passes time in which the job may fail again.
  Stop spend(Loss loss, double duration) {
    const double failure = next_failure();
    const double end = std::min({run_.seconds + duration, failure, model_.seconds});
    book(loss, end);
    move_to(end);
    if (end == model_.seconds) return Stop::end;
    return end == failure ? Stop::failure : Stop::none;
  }

  void book(Loss loss, double until) {
    const double time = until - run_.seconds;
    lost(is_growing_ ? Loss::fewer_replicas : loss) += time;
    if (!is_growing_) run_.lost_to[cause_] += time;
  }

  /// Waits until enough units are there, and settles how many replicas they make.
  Stop gather_units() {
    reserve_.advance_to(run_.seconds);
    const ShrinkModel& shrink = model_.shrink;
    const auto tolerated = static_cast<std::uint32_t>(std::uint64_t{shrink.most_dropped} *
                                                      shrink.part_ranks / model_.repair.unit_ranks);
    if (reserve_.missing() > tolerated) {
      const double end = std::min(reserve_.time_with_missing(tolerated), model_.seconds);
      book(Loss::repair, end);
      run_.seconds = end;
      if (end == model_.seconds) return Stop::end;
      reserve_.advance_to(end);
    }
    dropped_ = dropped_for(reserve_.missing());
    return Stop::none;
  }

  Stop try_to_restart() {
    const CheckpointCost& checkpoint = model_.checkpoint;
    Stop stop = is_growing_ ? spend(Loss::checkpoints, checkpoint.stall + checkpoint.lag)
                            : spend(Loss::detection, model_.detection);
    if (stop == Stop::none) stop = gather_units();
    if (stop != Stop::none) return stop;
    return spend(Loss::restart, (emptied_ > 0 || is_growing_ ? model_.swap : 0) + model_.launch +
                                    (needs_durable_ ? model_.durable.cost : checkpoint).read);
  }

  /// Whether training goes on. A failure on the way starts the recovery anew.
  bool recover(Stop stop) {
    for (; stop == Stop::failure || stop == Stop::growth; stop = try_to_restart()) {
      is_growing_ = stop == Stop::growth;
      const double before = run_.work;
      if (!is_growing_) fail();
      if (run_.work != before) mark();
    }
    emptied_ = 0;
    needs_durable_ = false;
    return stop == Stop::none;
  }

  const RunModel& model_;
  CheckpointCycle cycle_;
  double rate_;
  bool keeps_progress_;
  Random failures_;
  Random places_;
  SlowFaults slow_;
  Reserve reserve_;
  RunOutcome run_;  ///< Its `seconds` are the present time.

  double hazard_left_;  ///< The job fails once its rate, summed over time, has reached this.
  std::uint32_t dropped_ = 0;
  double durable_work_ = 0;  ///< The work in the last durable copy that was needed.

  // The state of the present recovery.
  double unsafe_work_ = 0;
  std::size_t cause_ = 0;
  std::uint32_t emptied_ = 0;  ///< Servers whose memory is gone.
  bool needs_durable_ = false;
  bool is_growing_ = false;
};

}  // namespace

RunOutcome play_run(const RunModel& model, std::uint64_t seed, std::uint32_t number,
                    bool keeps_progress) {
  return RunPlayer{model, seed, number, keeps_progress}.play();
}

}  // namespace astra::simulation::forecast
