#include "backends/queueing_network.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "backends/no_route.hpp"
#include "backends/sending_time.hpp"

namespace astra::backends {
namespace {

constexpr Time kNotYetKnown{-1};
/// The part of a message that got past a link before it failed loads the rest of its path untold.
constexpr TransferId kUntold{kNone, kNone, kNone};

}  // namespace

QueueingNetwork::QueueingNetwork(const Fabric& fabric, FabricChanges changes)
    : fabric_{fabric},
      changes_{std::move(changes)},
      links_(fabric.resources().size()),
      turns_(fabric.footprint_count(), kNone) {
  for (const auto& [resource, capacities] : changes_.capacities) {
    links_[index_of(resource)].capacities = &capacities;
  }
}

void QueueingNetwork::set_path(Message& message, FootprintId path) {
  if (path != message.path) {
    detoured_[{message.footprint, message.path, path}] += static_cast<double>(message.size.count);
  }
  message.path = path;
  message.links_left = size32(fabric_.loads(path));
  message.next_link = fabric_.loads(path).data();
  message.latency_left = fabric_.latency(path);
}

std::optional<Since<FootprintId>> QueueingNetwork::way_round(const Message& message,
                                                             ResourceId resource, Time from,
                                                             Time until) const {
  const auto routes = changes_.routes.find(message.turn);
  if (routes == changes_.routes.end()) return std::nullopt;
  const auto avoids = [&](FootprintId path) {
    return std::ranges::count(fabric_.loads(path), resource, &Load::resource) == 0;
  };
  if (const FootprintId path = value_at(routes->second, from, message.turn); avoids(path)) {
    return Since<FootprintId>{from, path};
  }
  for (const Since<FootprintId>& route : routes->second) {
    if (from < route.time && route.time < until && avoids(route.value)) return route;
  }
  return std::nullopt;
}

Time QueueingNetwork::serve_changing(Message& message, const Load& load, Time begin) {
  const std::vector<Since<Bandwidth>>& capacities = *links_[index_of(load.resource)].capacities;
  auto next = std::ranges::upper_bound(capacities, begin, {}, &Since<Bandwidth>::time);
  Bandwidth capacity = value_at(capacities, begin, fabric_.resource(load.resource).capacity);
  Bytes left = message.size;
  for (Time now = begin; left > Bytes{}; now = next->time, capacity = next++->value) {
    const Time until = next == capacities.end() ? Time::max() : next->time;
    if (capacity != Bandwidth{}) {
      const Time time = sending_time(left, load.weight, capacity);
      // Its tail may come later than this link could send it, and then meets what follows.
      const Time span = std::max(time, message.tail - now);
      if (span <= until - now) return now + span;
      left.count -= std::llround(static_cast<double>(left.count) * to_seconds(until - now) /
                                 to_seconds(span));
      if (left == Bytes{}) return until;
    } else if (const auto detour = way_round(message, load.resource, now, until)) {
      Message rest = message;
      rest.size = left;
      rest.head = rest.tail = detour->time;
      set_path(rest, detour->value);
      heads_.push(rest.head, rest);
      message.id = kUntold;
      message.size.count -= left.count;
      message.tail = now;
      return now;
    } else if (until == Time::max()) {
      refuse_lost_route(now);
    }
  }
  return begin;
}

inline FootprintId QueueingNetwork::take_turn(FootprintId first) {
  const std::uint32_t paths = fabric_.equal_paths(first);
  if (paths == 1) return first;
  // Sets begin on different paths, or the single messages of an all-to-all would all take the
  // first.
  std::uint32_t& turn = turns_[index_of(first)];
  turn = (turn == kNone ? first_turn_++ : turn + 1) % paths;
  return FootprintId{index_of(first) + turn};
}

inline Time QueueingNetwork::cross_link(Message& message, Time least_time) {
  const Load& load = *message.next_link++;
  --message.links_left;
  const Resource& resource = fabric_.resource(load.resource);
  Link& link = links_[index_of(load.resource)];
  if (link.last_size != message.size) {
    link.last_size = message.size;
    link.last_time = message.size / resource.capacity;
  }
  const Time time = load.weight == 1 ? link.last_time
                                     : sending_time(message.size, load.weight, resource.capacity);

  const Time begin = std::max(message.head, link.free_at);
  link.free_at = link.capacities == nullptr
                     ? std::max(checked_sum(begin, std::max(time, least_time)), message.tail)
                     : serve_changing(message, load, begin);
  const Time latency = std::min(resource.latency, message.latency_left);
  message.latency_left -= latency;
  message.tail = checked_sum(link.free_at, latency);
  message.head = begin + latency;
  return link.free_at;
}

inline Time QueueingNetwork::arrival_time(const Message& message) {
  return checked_sum(checked_sum(message.tail, message.latency_left), message.delay);
}

void QueueingNetwork::start(Time now, const Transfer& transfer) {
  const auto [sent, arrival] = start_foreseeing(now, transfer);
  departures_.push(*sent, {transfer.id, arrival.value_or(kNotYetKnown)});
}

Foreseen QueueingNetwork::start_foreseeing(Time now, const Transfer& transfer) {
  const FootprintId path = take_turn(transfer.footprint);
  const std::span<const Load> route = fabric_.loads(path);
  const Time least_time = capped_time(transfer.size, transfer.rate_cap);
  Message message{.id = transfer.id,
                  .links_left = size32(route),
                  .next_link = route.data(),
                  .size = transfer.size,
                  .head = now,
                  .tail = checked_sum(now, least_time),
                  .latency_left = fabric_.latency(path),
                  .delay = transfer.delay,
                  .footprint = transfer.footprint,
                  .turn = path,
                  .path = path};
  if (const auto routes = changes_.routes.find(path); routes != changes_.routes.end()) {
    set_path(message, value_at(routes->second, now, path));
  }
  const Time sent = route.empty() ? message.tail : cross_link(message, least_time);
  if (message.links_left > 0) {
    heads_.push(message.head, message);
  } else if (message.id != kUntold) {
    return {sent, arrival_time(message)};
  }
  return {sent};
}

Time QueueingNetwork::next_event() { return std::min(heads_.next_time(), departures_.next_time()); }

NetworkEvents QueueingNetwork::advance_to(Time now) {
  sent_.clear();
  arrivals_.clear();
  if (!departures_.empty() && departures_.next_time() == now) {
    departures_.pop_instant(due_departures_);
    for (const Arrival& departure : due_departures_) {
      sent_.push_back(departure.id);
      if (departure.time != kNotYetKnown) arrivals_.push_back(departure);
    }
  }
  while (!heads_.empty() && heads_.next_time() == now) {
    heads_.pop_instant(due_heads_);
    for (Message& message : due_heads_) {
      cross_link(message, {});
      if (message.links_left > 0) {
        heads_.push(message.head, message);
      } else if (message.id != kUntold) {
        arrivals_.push_back({message.id, arrival_time(message)});
      }
    }
  }
  return {sent_, arrivals_};
}

std::vector<DetouredBytes> QueueingNetwork::detoured_bytes() const {
  std::vector<DetouredBytes> all;
  all.reserve(detoured_.size());
  for (const auto& [key, bytes] : detoured_) {
    all.push_back({.footprint = key[0], .from = key[1], .to = key[2], .bytes = bytes});
  }
  return all;
}

}  // namespace astra::backends
