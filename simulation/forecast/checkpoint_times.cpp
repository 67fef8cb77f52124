#include "simulation/forecast/checkpoint_times.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace astra::simulation::forecast {

using workloads::CopyPath;

namespace {

/// A transfer that outlasts a step is played a part at a time. A part takes this share of a step
/// when it is alone, so that it is the step which ends last, even if the two hinder each other.
constexpr double kPartOfAStep = 0.9;

/// The settings for a checkpoint's transfers, to which a trace's timing and scales do not apply.
Settings for_transfers(Settings settings) {
  settings.jobs = {Job{.name = "checkpoint"}};
  settings.npu_faults.clear();
  settings.cluster.network.timed_faults.clear();
  return settings;
}

}  // namespace

CheckpointTimes::CheckpointTimes(PlacedStep& step, const Sizes& sizes, bool plays_steps)
    : step_{step},
      shards_{checkpoint_shards(sizes.checkpoint, size32(step.npus()), step.model())},
      neighbours_{neighbours_of(step.npus(), sizes.neighbour_distance)},
      plays_steps_{plays_steps} {
  if (sizes.data_per_step != Bytes{}) {
    data_.assign(shards_.size(), share_of(sizes.data_per_step, 1, std::ssize(shards_)));
  }
  if (sizes.frozen != Bytes{}) {
    frozen_ = checkpoint_shards(sizes.frozen, size32(shards_), step.model());
  }
}

Bytes CheckpointTimes::largest_shard() const { return std::ranges::max(shards_); }

Settings CheckpointTimes::settings_at(double speed) const {
  Settings settings = step_.settings();
  for (Bandwidth* rate :
       {&settings.cluster.storage.bandwidth, &settings.cluster.storage.read_bandwidth}) {
    rate->bytes_per_second =
        std::llround(std::min(speed * static_cast<double>(rate->bytes_per_second), 0x1p62));
  }
  return settings;
}

workloads::Workload CheckpointTimes::loading_step() {
  if (data_.empty()) return step_.workload();
  return with_transfers(step_.workload(), {.sizes = data_, .path = CopyPath::from_storage});
}

double CheckpointTimes::loading_seconds(double speed) {
  if (data_.empty()) return step_.plain_seconds();
  const auto [entry, is_new] = loading_seconds_.try_emplace(speed);
  if (is_new) entry->second = step_.play(settings_at(speed), loading_step());
  return entry->second;
}

double CheckpointTimes::loading_slowness(double speed) {
  if (data_.empty() || !plays_steps_) return 1;
  return std::max(loading_seconds(speed) / step_.plain_seconds(), 1.0);
}

double CheckpointTimes::play_alone(std::span<const Bytes> sizes, Path path, double speed) const {
  return step_.play(for_transfers(settings_at(speed)),
                    with_transfers(idle_ranks(size32(shards_)),
                                   {.sizes = sizes, .path = path, .targets = neighbours_}));
}

double CheckpointTimes::alone(Path path, double speed) {
  const auto [entry, is_new] = known_.try_emplace({Company::alone, path, speed});
  if (is_new) entry->second = play_alone(shards_, path, speed);
  return entry->second;
}

// The delay is summed over the steps that one checkpoint's transfers run beside.
double CheckpointTimes::delay_of_steps(Path path, double speed) {
  if (!plays_steps_) return 0;
  const auto [entry, is_new] = known_.try_emplace({Company::step, path, speed});
  if (is_new) {
    const double step = loading_seconds(speed);
    const double parts = std::max(alone(path, speed) / (kPartOfAStep * step), 1.0);
    const RankTransfers part{
        .sizes = shards_, .share = 1 / parts, .path = path, .targets = neighbours_};
    const double together = step_.play(settings_at(speed), with_transfers(loading_step(), part));
    entry->second = parts * std::max(together - step, 0.0);
  }
  return entry->second;
}

double CheckpointTimes::gather() {
  if (!gather_) {
    std::vector<Bytes> read = shards_;
    for (std::size_t rank = 0; rank < frozen_.size(); ++rank) {
      read[rank] = read[rank] + frozen_[rank];
    }
    const auto workload =
        step_.model() != nullptr ? gather_of_state(*step_.model(), read) : std::nullopt;
    gather_ = workload ? step_.play(for_transfers(step_.settings()), *workload) : 0;
  }
  return *gather_;
}

double CheckpointTimes::read_of_frozen(double speed) {
  if (frozen_.empty()) return 0;
  const auto [entry, is_new] = frozen_seconds_.try_emplace(speed);
  if (is_new) {
    entry->second = play_alone(frozen_, CopyPath::from_storage, speed) +
                    play_alone(frozen_, CopyPath::from_host, speed);
  }
  return entry->second;
}

// A host link is as fast one way as the other.
double CheckpointTimes::restore(Path path, double speed) {
  return alone(path, speed) + alone(CopyPath::to_host) + read_of_frozen(speed) + gather();
}

CheckpointCost CheckpointTimes::in_background(Path write, Path read, double speed) {
  return {.stall = delay_of_steps(write, speed),
          .lag = alone(write, speed),
          .read = restore(read, speed)};
}

CheckpointCost CheckpointTimes::durable_cost(double speed) {
  return in_background(CopyPath::to_storage, CopyPath::from_storage, speed);
}

CheckpointCost CheckpointTimes::cost(CheckpointMethod method, double speed) {
  using enum CopyPath;
  CheckpointCost cost;
  switch (method) {
    case CheckpointMethod::blocking:
      cost = {.stall = alone(to_storage, speed), .read = restore(from_storage, speed)};
      break;
    case CheckpointMethod::background:
      cost = durable_cost(speed);
      break;
    case CheckpointMethod::local:
      cost = in_background(to_disk, from_disk, speed);
      break;
    case CheckpointMethod::neighbour:
      cost = in_background(std::nullopt, std::nullopt, speed);
      break;
  }
  cost.stall += alone(to_host);
  return cost;
}

}  // namespace astra::simulation::forecast
