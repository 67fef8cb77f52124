#include "backends/queueing_network.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "backends/no_route.hpp"
#include "backends/sending_time.hpp"

namespace astra::backends {
namespace {

constexpr Time kNotYetKnown{-1};
/// The part of a message that got past a link before it failed still loads the rest of its path,
/// under this id, and its arrival is not reported.
constexpr TransferId kNeverReported{kNone, kNone, kNone};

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

void QueueingNetwork::set_path(std::uint32_t message, Paths paths, FootprintId path) {
  Message& moving = messages_[message];
  detours_.add({.footprint = paths.footprint,
                .from = std::exchange(paths.taken, path),
                .to = path,
                .bytes = static_cast<double>(moving.size.count)});
  paths_.resize(messages_.size());
  paths_[message] = paths;
  moving.links_left = size32(fabric_.loads(path));
  moving.next_link = fabric_.loads(path).data();
  moving.latency_left = fabric_.latency(path);
}

std::optional<Since<FootprintId>> QueueingNetwork::way_round(FootprintId given, ResourceId resource,
                                                             Time from, Time until) const {
  const auto routes = changes_.routes.find(given);
  if (routes == changes_.routes.end()) return std::nullopt;
  const auto avoids = [&](FootprintId path) {
    return std::ranges::count(fabric_.loads(path), resource, &Load::resource) == 0;
  };
  if (const FootprintId path = value_at(routes->second, from, given); avoids(path)) {
    return Since<FootprintId>{.time = from, .value = path};
  }
  for (const Since<FootprintId>& route : routes->second) {
    if (from < route.time && route.time < until && avoids(route.value)) return route;
  }
  return std::nullopt;
}

Time QueueingNetwork::serve_changing(std::uint32_t message, const Load& load, Time begin) {
  const std::vector<Since<Bandwidth>>& capacities = *links_[index_of(load.resource)].capacities;
  auto next = std::ranges::upper_bound(capacities, begin, {}, &Since<Bandwidth>::time);
  Bandwidth capacity = value_at(capacities, begin, fabric_.resource(load.resource).capacity);
  Bytes left = messages_[message].size;
  for (Time now = begin; left > Bytes{}; now = next->time, capacity = next++->value) {
    const Time until = next == capacities.end() ? Time::max() : next->time;
    if (capacity != Bandwidth{}) {
      const Time time = sending_time(left, load.weight, capacity);
      // The tail may come later than this link could send it, and then meets what follows.
      const Time span = std::max(time, messages_[message].tail - now);
      if (span <= until - now) return now + span;
      left.count -= std::llround(static_cast<double>(left.count) * to_seconds(until - now) /
                                 to_seconds(span));
      if (left == Bytes{}) return until;
    } else if (const auto detour = way_round(paths_[message].given, load.resource, now, until)) {
      const std::uint32_t rest = messages_.acquire();
      Message& passed = messages_[message];
      messages_[rest] = {.id = std::exchange(passed.id, kNeverReported),
                         .size = left,
                         .head = detour->time,
                         .tail = detour->time,
                         .delay = passed.delay};
      set_path(rest, paths_[message], detour->value);
      heads_.push(detour->time, rest);
      passed.size.count -= left.count;
      passed.tail = now;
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

inline Time QueueingNetwork::cross_link(std::uint32_t id, Time least_time) {
  Message* message = &messages_[id];
  const Load& load = *message->next_link++;
  --message->links_left;
  const Resource& resource = fabric_.resource(load.resource);
  Link& link = links_[index_of(load.resource)];
  if (link.last_size != message->size) {
    link.last_size = message->size;
    link.last_time = message->size / resource.capacity;
  }
  const Time time = load.weight == 1 ? link.last_time
                                     : sending_time(message->size, load.weight, resource.capacity);

  const Time begin = std::max(message->head, link.free_at);
  if (link.capacities == nullptr) {
    link.free_at = std::max(checked_sum(begin, std::max(time, least_time)), message->tail);
  } else {
    link.free_at = serve_changing(id, load, begin);
    message = &messages_[id];  // A detour adds a message, which may move the others.
  }
  const Time latency = std::min(resource.latency, message->latency_left);
  message->latency_left -= latency;
  message->tail = checked_sum(link.free_at, latency);
  message->head = begin + latency;
  return link.free_at;
}

inline Time QueueingNetwork::arrival_time(const Message& message) {
  return checked_sum(checked_sum(message.tail, message.latency_left), message.delay);
}

void QueueingNetwork::start(Time now, const Transfer& transfer) {
  const auto [sent, arrival] = start_foreseeing(now, transfer);
  departures_.push(*sent, {.id = transfer.id, .time = arrival.value_or(kNotYetKnown)});
}

Foreseen QueueingNetwork::start_foreseeing(Time now, const Transfer& transfer) {
  const FootprintId path = take_turn(transfer.footprint);
  const std::span<const Load> route = fabric_.loads(path);
  const Time least_time = capped_time(transfer.size, transfer.rate_cap);
  const std::uint32_t id = messages_.acquire();
  messages_[id] = {.id = transfer.id,
                   .links_left = size32(route),
                   .next_link = route.data(),
                   .size = transfer.size,
                   .head = now,
                   .tail = checked_sum(now, least_time),
                   .latency_left = fabric_.latency(path),
                   .delay = transfer.delay};
  if (!changes_.empty()) {
    const auto routes = changes_.routes.find(path);
    set_path(id, {.footprint = transfer.footprint, .given = path, .taken = path},
             routes == changes_.routes.end() ? path : value_at(routes->second, now, path));
  }
  const Time sent = route.empty() ? messages_[id].tail : cross_link(id, least_time);
  const Message& message = messages_[id];
  if (message.links_left > 0) {
    heads_.push(message.head, id);
    return {.sent = sent};
  }
  messages_.release(id);
  if (message.id == kNeverReported) return {.sent = sent};
  return {.sent = sent, .arrival = arrival_time(message)};
}

inline void QueueingNetwork::move_heads() {
  now_ = heads_.next_time();
  heads_.pop_instant(due_heads_, [&](std::uint32_t id) { prefetch(messages_[id]); });
  for (const std::uint32_t id : due_heads_) {
    cross_link(id, {});
    const Message& message = messages_[id];
    if (message.links_left > 0) {
      heads_.push(message.head, id);
      continue;
    }
    if (message.id != kNeverReported) {
      unreported_.push_back({.id = message.id, .time = arrival_time(message)});
      first_unreported_ = std::min(first_unreported_, unreported_.back().time);
    }
    messages_.release(id);
  }
}

// No message can start before the first arrival or departure, so the heads until then move in one
// go.
void QueueingNetwork::run_ahead(Time until) {
  until = std::min(until, departures_.next_time());
  while (heads_.next_time() < std::min(until, first_unreported_)) move_heads();
}

Time QueueingNetwork::next_event() {
  if (!unreported_.empty()) return now_;
  return std::min(heads_.next_time(), departures_.next_time());
}

NetworkEvents QueueingNetwork::advance_to(Time now) {
  sent_.clear();
  if (!departures_.empty() && departures_.next_time() == now) {
    departures_.pop_instant(due_departures_);
    for (const Arrival& departure : due_departures_) {
      sent_.push_back(departure.id);
      if (departure.time != kNotYetKnown) unreported_.push_back(departure);
    }
  }
  while (!heads_.empty() && heads_.next_time() == now) move_heads();
  arrivals_.swap(unreported_);
  unreported_.clear();
  first_unreported_ = Time::max();
  return {.sent = sent_, .arrivals = arrivals_};
}

}  // namespace astra::backends
