#include "simulation/storage/play/devices.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace astra::storage {
namespace {

/// The share of the page cache that may wait to be written back: Linux's default `dirty_ratio`.
constexpr std::int64_t kDirtyPercent = 20;

Time interval_of(double per_second) {
  return per_second == 0 ? Time{} : from_seconds(1 / per_second);
}

}  // namespace

Channel* Devices::add_channel(Channel::Limits limits) {
  channels_.push_back(std::make_unique<Channel>(limits, scenario_.training.node_count()));
  return channels_.back().get();
}

Devices::Devices(const Scenario& scenario) : scenario_{scenario}, devices_(scenario.tiers.size()) {
  const std::uint32_t nodes = scenario.training.node_count();
  if (scenario.page_cache.size != Bytes{}) {
    memory_ = add_channel({.node = scenario.page_cache.bandwidth});
  }
  for (std::uint32_t number = 0; number < devices_.size(); ++number) {
    const Tier& tier = scenario.tiers[number];
    Device& device = devices_[number];
    const bool is_shared = number == scenario.pfs();
    device.data = {interval_of(tier.iops), std::vector<Time>(is_shared ? 1 : nodes)};
    device.metadata = {interval_of(tier.metadata_iops), device.data.free_at};
    if (is_shared) {
      device.reads = add_channel({tier.read_bandwidth, tier.node_bandwidth, tier.stream_bandwidth});
      continue;
    }
    const Bandwidth reads = tier.node_bandwidth == Bandwidth{}
                                ? tier.read_bandwidth
                                : std::min(tier.read_bandwidth, tier.node_bandwidth);
    device.reads = add_channel({{}, reads, tier.stream_bandwidth});
    device.writes = memory_ != nullptr
                        ? memory_
                        : add_channel({{}, tier.write_bandwidth, tier.stream_bandwidth});
    device.clean_at.resize(nodes);
  }
}

// Gives the time when a call has had its turn, and has taken at least `least`.
inline Time Devices::serve(Server& server, Place place, Time least) {
  const Time unhindered = checked_sum(now_, least);
  if (server.interval == Time{}) return unhindered;
  Time& free_at = server.free_at[place.tier == scenario_.pfs() ? 0 : place.node];
  free_at =
      checked_sum(std::max(free_at, now_), scaled(server.interval, devices_[place.tier].slowdown));
  return std::max(unhindered, free_at);
}

Time Devices::metadata(Place place, Counter call) {
  Device& device = devices_[place.tier];
  ++(device.use.*call);
  return serve(device.metadata, place,
               scaled(scenario_.tiers[place.tier].metadata_latency, device.slowdown));
}

Time Devices::scan(std::int64_t files, double others_share) {
  Device& pfs = devices_.back();
  const std::int64_t calls = files * scenario_.training.node_count();
  pfs.use.stats += calls;
  const Time alone = std::max(checked_product(scenario_.tiers.back().metadata_latency, files),
                              checked_product(pfs.metadata.interval, calls));
  return checked_sum(now_, scaled(alone, 1 / (1 - others_share)));
}

// Gives the time when the page cache has room for a write, which it then writes back in its turn.
Time Devices::absorb_write(Place place, Bytes size) {
  const Bandwidth rate = scenario_.tiers[place.tier].write_bandwidth;
  Time& clean_at = devices_[place.tier].clean_at[place.node];
  clean_at = checked_sum(std::max(clean_at, now_), size / rate);
  const double allowed_seconds =
      static_cast<double>(share_of(scenario_.page_cache.size, kDirtyPercent, 100).count) /
      static_cast<double>(rate.bytes_per_second);
  return allowed_seconds < to_seconds(clean_at - now_) ? clean_at - from_seconds(allowed_seconds)
                                                       : now_;
}

// The latency runs while the bytes wait their turn. Were it to follow them, threads that start
// together would stay in step, and leave the device idle for all of it.
inline void Devices::call(std::uint32_t id) {
  Operation& operation = operations_[id];
  const Place place = operation.place;
  const Tier& tier = scenario_.tiers[place.tier];
  Device& device = devices_[place.tier];
  const Bytes size = std::min(operation.left, tier.block_size);
  operation.left.count -= size.count;

  const bool is_write = operation.way == Way::write;
  TierUse& use = device.use;
  ++(is_write ? use.writes : use.reads);
  (is_write ? use.written_bytes : use.read_bytes) += size.count;
  if (!is_write && operation.actor.kind == Actor::Kind::copy) {
    use.copy_read_bytes += size.count;
  } else if (operation.way == Way::cached_read) {
    use.cached_bytes += size.count;
  }

  Channel* channel = is_write ? device.writes : device.reads;
  if (operation.way == Way::cached_read) channel = memory_;
  const Time alone = size / channel->rate_alone();
  if (channel != memory_) {
    operation.earliest =
        serve(device.data, place, checked_sum(scaled(tier.latency, device.slowdown), alone));
  } else {
    ++use.memory_calls;
    use.memory_bytes += size.count;
    operation.earliest =
        std::max(checked_sum(now_, alone), is_write ? absorb_write(place, size) : now_);
  }
  channel->start(now_, place.node, size, id);
}

inline void Devices::begin(const Operation& operation) {
  const std::uint32_t id = operations_.acquire();
  operations_[id] = operation;
  call(id);
}

void Devices::read(Actor actor, Place place, Bytes size, bool from_page_cache) {
  begin({actor, place, from_page_cache ? Way::cached_read : Way::read, size});
}

void Devices::write(Actor actor, Place place, Bytes size) {
  begin({actor, place, Way::write, size});
}

inline void Devices::end_call(std::uint32_t id) {
  if (operations_[id].left != Bytes{}) {
    call(id);
    return;
  }
  woken_.push_back(operations_[id].actor);
  operations_.release(id);
}

void Devices::set_others_share(double share) {
  others_seconds_ += others_share_ * to_seconds(now_ - others_since_);
  others_since_ = now_;
  others_share_ = share;
  Device& pfs = devices_.back();
  pfs.slowdown = 1 / (1 - share);
  const std::int64_t whole = scenario_.tiers.back().read_bandwidth.bytes_per_second;
  const auto taken = static_cast<std::int64_t>(static_cast<double>(whole) * share);
  pfs.reads->set_total(now_, Bandwidth{whole - taken});
}

Time Devices::next_time() {
  Time next = events_.empty() ? Time::max() : events_.next_time();
  for (const auto& channel : channels_) next = std::min(next, channel->next_finish());
  if (next == Time::max()) throw_time_overflow();
  return next;
}

std::span<const Actor> Devices::advance_to(Time time) {
  now_ = time;
  woken_.clear();
  streamed_.clear();
  for (const auto& channel : channels_) {
    if (channel->next_finish() == now_) channel->finish(now_, streamed_);
  }
  for (const std::uint32_t id : streamed_) {
    if (operations_[id].earliest > now_) {
      events_.push(operations_[id].earliest, {.operation = id});
    } else {
      end_call(id);
    }
  }
  if (!events_.empty() && events_.next_time() == now_) {
    events_.pop_instant(due_);
    for (const Event& event : due_) {
      if (event.operation == kNone) {
        woken_.push_back(event.actor);
      } else {
        end_call(event.operation);
      }
    }
  }
  return woken_;
}

std::vector<TierUse> Devices::take_uses() {
  taken_pfs_operations_ += devices_.back().use.operations();
  std::vector<TierUse> uses;
  uses.reserve(devices_.size());
  for (Device& device : devices_) uses.push_back(std::exchange(device.use, {}));
  return uses;
}

Checkpoint Devices::checkpoint(Time time) const {
  const Device& pfs = devices_.back();
  return {.time = time,
          .pfs_bytes = pfs.reads->bytes_moved(time),
          .pfs_operations = taken_pfs_operations_ + pfs.use.operations(),
          .others_seconds = others_seconds_ + (others_share_ * to_seconds(time - others_since_))};
}

}  // namespace astra::storage
