#pragma once

#include <cstdint>
#include <vector>

#include "backends/packet/plane/data_plane.hpp"

namespace astra::backends {

/// The hosts and switches of one kind of network, on a data plane.
class PacketTransport {
 public:
  virtual ~PacketTransport() = default;

  /// Starts to send a connection, and lets go of it when every packet is acknowledged.
  virtual void open(std::uint32_t connection) = 0;
  /// Plays the events before `until`, and stops early once there is a report.
  virtual void play(Time until) = 0;
  /// Called when flows are open and nothing is left to happen. Says why, as an `InputError`.
  virtual void explain_stall() const {}

  // For shortcuts.
  /// Adds the ports on which the transport sends something because of traffic on `ports`.
  virtual void add_coupled_ports(std::vector<std::uint32_t>& /*ports*/) const {}
  /// If the connection has been in balance from `since` on: the time until which it may stay so.
  /// Otherwise a time that has passed.
  [[nodiscard]] virtual Time balanced_until(std::uint32_t /*connection*/, Time /*since*/) {
    return Time::max();
  }
  /// Whether a port's queue can stay as deep as it is without ever upsetting a flow.
  [[nodiscard]] virtual bool can_stay(std::uint32_t /*port*/) const { return true; }
  /// Moves the connection's timestamps later by `time`, for which its packets have stood still.
  virtual void put_off(std::uint32_t connection, Time time) = 0;
  /// Moves a port's timestamps likewise.
  virtual void put_off_port(std::uint32_t /*port*/, Time /*time*/) {}
};

/// The report that the plane makes of an event which the transport does not handle.
[[nodiscard]] inline PlaneReport::Kind report_of(PacketEventKind kind) {
  if (kind == PacketEventKind::sent) return PlaneReport::Kind::sent;
  if (kind == PacketEventKind::skip_end) return PlaneReport::Kind::skip_end;
  return kind == PacketEventKind::recalled ? PlaneReport::Kind::recalled
                                           : PlaneReport::Kind::link_change;
}

/// The loop behind `play`, as a template so that a transport's handlers are inlined in it.
template <typename Handler>
void play_events(DataPlane& plane, Handler& handler, Time until) {
  using Kind = PacketEventKind;
  constexpr std::ptrdiff_t kFar = EventLanes::kLookAhead;
  constexpr std::ptrdiff_t kNear = kFar / 2;
  EventLanes& events = plane.events;
  const EventLanes::Key limit = EventLanes::key_of(std::min(until, EventLanes::kEndOfTime));
  // A lane shows what is coming. Where the packets outgrow the cache, that is fetched in two steps.
  const bool fetches_ahead = plane.packets.size() > 16'000;
  std::int64_t played = 0;
  for (EventLanes::Key key = events.next(); key < limit && plane.reports.empty();
       key = events.next()) {
    ++played;
    plane.now = EventLanes::time_of(key);
    EventLanes::KindedEvent item;
    if (events.is_lane_arrival(key)) {
      const EventLanes::Event* event = events.pop_lane(EventLanes::lane_of(key));
      item = {.event = *event, .kind = Kind::arrival};
      if (fetches_ahead) {
        __builtin_prefetch(&plane.packets[event[kFar].subject]);
        __builtin_prefetch(&plane.routes[event[kFar].detail]);
        __builtin_prefetch(&plane.ports[plane.routes[event[kNear].detail].port]);
      }
    } else if (EventLanes::is_in_lane(key)) [[likely]] {
      const EventLanes::Event* event = events.pop_lane(EventLanes::lane_of(key));
      item = {.event = *event, .kind = Kind::departure};
      if (fetches_ahead) {
        __builtin_prefetch(&plane.ports[event[kFar].subject]);
        __builtin_prefetch(&plane.packets[event[kFar].detail]);
        const std::uint32_t head = plane.ports[event[kNear].subject].data.head;
        __builtin_prefetch(&plane.packets[std::min(head, plane.packets.size() - 1)]);
      }
    } else {
      item = events.pop_heap();
    }
    const std::uint32_t subject = item.event.subject;
    const std::uint32_t detail = item.event.detail;
    if (item.kind == Kind::arrival) {
      if (detail == RouteTable::kDelivered) {
        handler.deliver(subject);
      } else {
        handler.enqueue(plane.forward(plane.packets[subject], detail), subject);
      }
    } else if (item.kind == Kind::departure) {
      handler.depart(subject, detail);
    } else if (item.kind == Kind::wake) {
      handler.wake(subject, detail);
    } else if (item.kind == Kind::timer) {
      handler.expire(subject, detail);
    } else {
      plane.report(report_of(item.kind), subject, detail);
    }
  }
  plane.events_played += played;
}

}  // namespace astra::backends
