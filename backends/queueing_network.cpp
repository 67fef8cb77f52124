#include "backends/queueing_network.hpp"

#include <algorithm>

#include "backends/sending_time.hpp"

namespace astra {
namespace {

constexpr Time kNotYetKnown{-1};

}  // namespace

QueueingNetwork::QueueingNetwork(const Fabric& fabric)
    : fabric_{fabric}, links_(fabric.resources().size()), turns_(fabric.footprint_count(), kNone) {}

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
  link.free_at = std::max(checked_sum(begin, std::max(time, least_time)), message.tail);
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
                  .delay = transfer.delay};
  const Time sent = route.empty() ? message.tail : cross_link(message, least_time);
  if (message.links_left == 0) return {sent, arrival_time(message)};
  heads_.push(message.head, message);
  return {sent};
}

std::optional<Time> QueueingNetwork::next_event() {
  if (heads_.empty() && departures_.empty()) return std::nullopt;
  return std::min(heads_.next_time(), departures_.next_time());
}

Progress QueueingNetwork::advance_to(Time now) {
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
      } else {
        arrivals_.push_back({message.id, arrival_time(message)});
      }
    }
  }
  return {sent_, arrivals_};
}

}  // namespace astra
