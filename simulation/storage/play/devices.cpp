#include "simulation/storage/play/devices.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <utility>

namespace astra::simulation::storage {
namespace {

/// The share of the page cache that may wait to be written back: Linux's default `dirty_ratio`.
constexpr std::int64_t kDirtyPercent = 20;

Time interval_of(double per_second) {
  return per_second == 0 ? Time{} : from_seconds(1 / per_second);
}

Bandwidth tightest_of(std::initializer_list<Bandwidth> limits) {
  return std::ranges::min(limits, {}, [](Bandwidth rate) {
    return rate == Bandwidth{} ? INT64_MAX : rate.bytes_per_second;
  });
}

}  // namespace

Devices::Channel::Channel(const Limits& given, std::uint32_t nodes)
    : limits{given},
      rate_alone{tightest_of({given.total, given.node, given.stream})},
      resources(std::size_t{nodes} + 1, {given.node}),
      flows{resources},
      by_node(given.total == Bandwidth{} ? nodes : 0) {
  resources.front().capacity = given.total;
}

Devices::Channel* Devices::add_channel(const Limits& limits) {
  return channels_.emplace_back(std::make_unique<Channel>(limits, scenario_.training.node_count()))
      .get();
}

inline void Devices::start_flow(Channel& channel, std::uint32_t id, double bytes) {
  const std::uint32_t node = channel.limits.node == Bandwidth{} ? 0 : operations_[id].place.node;
  const std::array loads{Load{ResourceId{0}}, Load{ResourceId{node + 1}}};
  const auto first = loads.begin() + (channel.limits.total == Bandwidth{} ? 1 : 0);
  const auto end = loads.end() - (channel.limits.node == Bandwidth{} ? 1 : 0);
  channel.flows.add({first, end}, channel.limits.stream, {id, bytes, now_}, node);
  channel.is_unsolved = true;
  operations_[id].flows = true;
}

inline void Devices::await_earliest(std::uint32_t id) {
  operations_[id].is_due = true;
  events_.push(operations_[id].earliest, {.operation = id});
}

// The channel's last size and time are the call's. Its earliest return is no sooner than that time.
inline void Devices::enter_channel(Channel& channel, std::uint32_t id, Bytes size) {
  channel.bytes_started += static_cast<double>(size.count);
  if (!channel.by_node.empty()) {
    NodeCalls& calls = channel.by_node[operations_[id].place.node];
    if (calls.lone_until > now_) {
      const double seconds_left = to_seconds(std::exchange(calls.lone_until, now_) - now_);
      start_flow(channel, calls.lone,
                 seconds_left * static_cast<double>(channel.rate_alone.bytes_per_second));
      ++calls.flows;
    } else if (calls.flows == 0) {
      calls = {.lone = id, .lone_until = now_ + channel.last_time};
      await_earliest(id);
      return;
    }
    ++calls.flows;
  }
  start_flow(channel, id, static_cast<double>(size.count));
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
      device.reads = add_channel({.total = tier.read_bandwidth,
                                  .node = tier.node_bandwidth,
                                  .stream = tier.stream_bandwidth});
      continue;
    }
    const Bandwidth reads = tier.node_bandwidth == Bandwidth{}
                                ? tier.read_bandwidth
                                : std::min(tier.read_bandwidth, tier.node_bandwidth);
    device.reads = add_channel({.node = reads, .stream = tier.stream_bandwidth});
    device.writes =
        memory_ != nullptr
            ? memory_
            : add_channel({.node = tier.write_bandwidth, .stream = tier.stream_bandwidth});
    device.clean_at.resize(nodes);
  }
}

// Gives the time when a call has had its turn, and has taken at least `least`.
inline Time Devices::serve(RateLimiter& limiter, Place place, Time least) {
  const Time unhindered = checked_sum(now_, least);
  if (limiter.interval == Time{}) return unhindered;
  Time& free_at = limiter.free_at[place.tier == scenario_.pfs() ? 0 : place.node];
  free_at =
      checked_sum(std::max(free_at, now_), scaled(limiter.interval, devices_[place.tier].slowdown));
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
  if (std::exchange(channel->last_size, size) != size)
    channel->last_time = size / channel->rate_alone;
  const Time alone = channel->last_time;
  if (channel != memory_) {
    operation.earliest =
        serve(device.data, place, checked_sum(scaled(tier.latency, device.slowdown), alone));
  } else {
    ++use.memory_calls;
    use.memory_bytes += size.count;
    operation.earliest =
        std::max(checked_sum(now_, alone), is_write ? absorb_write(place, size) : now_);
  }
  enter_channel(*channel, id, size);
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
  // The solver takes a resource's capacity as flows enter, so they all enter again.
  Channel& channel = *pfs.reads;
  channel.flows.update(now_);
  channel.resources.front().capacity = {whole - taken};
  for (const auto& flow : channel.flows.withdraw(now_, [](std::uint32_t) { return true; })) {
    start_flow(channel, flow.tag, std::max(flow.bytes, 0.0));
  }
}

Time Devices::next_time() {
  Time next = events_.empty() ? Time::max() : events_.next_time();
  for (const auto& channel : channels_) {
    if (std::exchange(channel->is_unsolved, false)) channel->flows.update(now_);
    if (!channel->flows.empty()) next = std::min(next, channel->flows.next_finish());
  }
  if (next == Time::max()) throw_time_overflow();
  return next;
}

std::span<const Actor> Devices::advance_to(Time time) {
  now_ = time;
  woken_.clear();
  streamed_.clear();
  for (const auto& channel : channels_) {
    if (channel->flows.empty() || channel->flows.next_finish() != now_) continue;
    const std::size_t before = streamed_.size();
    channel->flows.end_due(streamed_);
    channel->is_unsolved = true;
    if (channel->by_node.empty()) continue;
    for (const std::uint32_t id : std::span{streamed_}.subspan(before)) {
      --channel->by_node[operations_[id].place.node].flows;
    }
  }
  for (const std::uint32_t id : streamed_) {
    Operation& operation = operations_[id];
    operation.flows = false;
    if (operation.is_due) continue;
    if (operation.earliest > now_) {
      await_earliest(id);
    } else {
      end_call(id);
    }
  }
  if (!events_.empty() && events_.next_time() == now_) {
    events_.pop_instant(due_);
    for (const Event& event : due_) {
      if (event.operation == kNone) {
        woken_.push_back(event.actor);
        continue;
      }
      operations_[event.operation].is_due = false;
      if (!operations_[event.operation].flows) end_call(event.operation);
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

TimelinePoint Devices::totals_at(Time time) const {
  const Device& pfs = devices_.back();
  return {.time = time,
          .pfs_bytes = pfs.reads->bytes_started - pfs.reads->flows.bytes_left(time),
          .pfs_operations = taken_pfs_operations_ + pfs.use.operations(),
          .others_seconds = others_seconds_ + (others_share_ * to_seconds(time - others_since_))};
}

}  // namespace astra::simulation::storage
