#include "simulation/storage/play/play.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "simulation/storage/play/readers.hpp"

namespace astra::simulation::storage {
namespace {

constexpr std::size_t kMostTimelinePoints = 256;
constexpr double kHighestOthersShare = 0.95;

/// The training loop of data-parallel nodes: a step starts when the slowest has its batch.
class Player {
 public:
  Player(const Scenario& scenario, std::span<const Bytes> sizes, std::uint32_t run)
      : scenario_{scenario},
        assignment_{scenario, Random{scenario.seed, (std::uint64_t{run} * 2) + 1}},
        others_{scenario.seed, (std::uint64_t{run} * 2) + 2},
        devices_{scenario},
        holdings_{scenario, sizes},
        copier_{scenario, devices_, holdings_},
        readers_{scenario, devices_, holdings_, copier_} {}

  StorageResult play(const OnStep& on_step) {
    draw_others_share();
    start_up();
    result_.total = result_.startup;
    result_.epochs.reserve(scenario_.training.epochs);
    for (std::uint32_t epoch = 0; epoch < scenario_.training.epochs; ++epoch) {
      if (epoch > 0) assignment_.shuffle();
      result_.total += result_.epochs.emplace_back(play_epoch(on_step));
    }
    result_.timeline.push_back(totals_at(devices_.now()));
    result_.contents = holdings_.contents();
    return std::move(result_);
  }

 private:
  void start_up() {
    const Policy policy = scenario_.acting_policy();
    if (policy == Policy::stage) {
      if (const std::int64_t unstaged = copier_.stage_in(assignment_); unstaged > 0) {
        result_.warnings.add(
            WarningCode::suspect,
            fmt::format("the quotas leave {} of the {} files unstaged", format_count(unstaged),
                        format_count(scenario_.dataset.file_count())));
      }
      while (!copier_.is_idle()) play_instant();
    } else if (policy != Policy::none) {
      pass_time_until(devices_.scan(scenario_.dataset.file_count(), scenario_.other_jobs.load));
    }
    result_.startup = {
        .time = devices_.now(), .others_seconds = others_seconds(), .tiers = devices_.take_uses()};
  }

  Period play_epoch(const OnStep& on_step) {
    const Time step_time = scenario_.training.compute_per_batch;
    const std::int64_t steps = steps_an_epoch(scenario_);
    const Time start = devices_.now();
    const double others_before = others_seconds();
    Time steady_from = start;
    readers_.begin_epoch(assignment_);
    for (std::int64_t step = 0; step < steps; ++step) {
      readers_.ask_for(step);
      while (!readers_.all_have_batch()) play_instant();
      computed_until_ = checked_sum(devices_.now(), step_time);
      computed_ += step_time;
      pass_time_until(computed_until_);
      if (step == 0 && steps > 1) steady_from = devices_.now();
      on_step();
    }
    if (steps == scenario_.training.max_steps) {
      while (!readers_.are_idle()) play_instant();
      readers_.end_epoch();
    }
    return {.time = devices_.now() - start,
            .compute = step_time * steps,
            .steps = steps,
            .steady_time = devices_.now() - steady_from,
            .steady_compute = step_time * std::max<std::int64_t>(steps - 1, 1),
            .others_seconds = others_seconds() - others_before,
            .tiers = devices_.take_uses()};
  }

  [[nodiscard]] double others_seconds() const { return totals_at(devices_.now()).others_seconds; }

  void pass_time_until(Time time) {
    is_waiting_ = devices_.waits_until(time, {Actor::Kind::step});
    while (is_waiting_) play_instant();
  }

  void play_instant() {
    copier_.take_triggers();
    const Time next = devices_.next_time();
    while (next_point_ < next) add_timeline_point();
    for (const Actor actor : devices_.advance_to(next)) {
      switch (actor.kind) {
        case Actor::Kind::reader:
          readers_.resume(actor.id);
          break;
        case Actor::Kind::copy:
          copier_.resume(actor.id);
          break;
        case Actor::Kind::step:
          is_waiting_ = false;
          break;
        case Actor::Kind::other_jobs:
          draw_others_share();
          break;
      }
    }
    copier_.take_triggers();
  }

  void draw_others_share() {
    const OtherJobs& jobs = scenario_.other_jobs;
    const double drawn = jobs.load + (jobs.deviation * others_.normal());
    devices_.set_others_share(std::clamp(drawn, 0.0, std::max(jobs.load, kHighestOthersShare)));
    if (jobs.deviation > 0) {
      devices_.wake_at(checked_sum(devices_.now(), jobs.interval), {Actor::Kind::other_jobs});
    }
  }

  [[nodiscard]] TimelinePoint totals_at(Time time) const {
    TimelinePoint totals = devices_.totals_at(time);
    totals.compute = computed_ - std::max(computed_until_ - time, Time{});
    return totals;
  }

  // The length of the run is not known ahead, so a full timeline drops every other point.
  void add_timeline_point() {
    std::vector<TimelinePoint>& timeline = result_.timeline;
    timeline.push_back(totals_at(next_point_));
    if (timeline.size() > kMostTimelinePoints) {
      for (std::size_t kept = 1; kept <= kMostTimelinePoints / 2; ++kept) {
        timeline[kept] = timeline[2 * kept];
      }
      timeline.resize((kMostTimelinePoints / 2) + 1);
      point_interval_ *= 2;
    }
    next_point_ += std::min(point_interval_, Time::max() - next_point_);
  }

  const Scenario& scenario_;
  FileAssignment assignment_;
  Random others_;
  Devices devices_;
  Holdings holdings_;
  Copier copier_;
  Readers readers_;
  StorageResult result_;

  bool is_waiting_ = false;
  Time computed_{};  ///< The compute so far, with all of the present step's.
  Time computed_until_{};
  Time next_point_{};
  Time point_interval_ = 1us;
};

}  // namespace

std::int64_t steps_an_epoch(const Scenario& scenario) {
  const std::int64_t nodes = scenario.training.node_count();
  const std::int64_t most_files = (scenario.dataset.file_count() + nodes - 1) / nodes;
  const std::int64_t batch = scenario.training.step_samples();
  const std::int64_t steps =
      ((most_files * nodes * scenario.dataset.samples_per_file) + batch - 1) / batch;
  const std::int64_t most = scenario.training.max_steps;
  return most == 0 ? steps : std::min(steps, most);
}

double share_read(const Scenario& scenario) {
  const double samples = 1.0 * scenario.dataset.file_count() * scenario.dataset.samples_per_file;
  return std::min(static_cast<double>(steps_an_epoch(scenario)) *
                      static_cast<double>(scenario.training.step_samples()) / samples,
                  1.0);
}

StorageResult play(const Scenario& scenario, std::span<const Bytes> sizes, std::uint32_t run,
                   const OnStep& on_step) {
  return Player{scenario, sizes, run}.play(on_step);
}

}  // namespace astra::simulation::storage
