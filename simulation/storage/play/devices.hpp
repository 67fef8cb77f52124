#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "astra_core/engine/event_queue.hpp"
#include "astra_core/engine/pool.hpp"
#include "backends/flow/shared_flows.hpp"
#include "simulation/storage/result.hpp"
#include "simulation/storage/scenario.hpp"

namespace astra::simulation::storage {

/// Whoever waits for a call or for a time. Each waits for one thing at most.
struct Actor {
  enum class Kind : std::uint8_t { reader, copy, step, other_jobs };

  Kind kind = Kind::step;
  std::uint32_t id = 0;
};

/// A tier as one node sees it.
struct Place {
  std::uint32_t node = 0;
  std::uint32_t tier = 0;
};

/// The clock, and the tiers' devices: when each call returns, and how many there were.
class Devices {
 public:
  using Counter = std::int64_t TierUse::*;

  explicit Devices(const Scenario& scenario);

  [[nodiscard]] Time now() const { return now_; }

  // Each wakes the actor when its last call returns.
  void read(Actor actor, Place place, Bytes size, bool from_page_cache);
  void write(Actor actor, Place place, Bytes size);
  /// Makes a metadata call, such as `&TierUse::opens`, and gives the time of its return.
  [[nodiscard]] Time metadata(Place place, Counter call);
  /// Every node takes the size of each file, one after another. Gives the time when all are done.
  [[nodiscard]] Time scan(std::int64_t files, double others_share);

  void wake_at(Time time, Actor actor) { events_.push(time, {actor}); }
  /// Whether the actor has to wait for `time`, in which case it is woken then.
  [[nodiscard]] bool waits_until(Time time, Actor actor) {
    if (time > now_) wake_at(time, actor);
    return time > now_;
  }

  /// From now on, other jobs take this share of the last tier.
  void set_others_share(double share);

  /// The time of the next event, which may be now. Ask it after all the calls of an instant.
  [[nodiscard]] Time next_time();
  /// Moves the clock to the answer of `next_time()`, and gives those whose wait is over.
  [[nodiscard]] std::span<const Actor> advance_to(Time time);

  /// What each tier has been asked since this was last called.
  [[nodiscard]] std::vector<TierUse> take_uses();
  /// The running totals but for compute, at a time from now up to `next_time()`.
  [[nodiscard]] TimelinePoint totals_at(Time time) const;

 private:
  /// A limit on calls a second: it serves one call at a time, at a fixed interval.
  struct RateLimiter {
    Time interval{};            ///< Zero if there is no limit.
    std::vector<Time> free_at;  ///< For each node, or one for all.
  };
  /// The limits on a channel's bandwidth. Zero is no limit, and one of the first two is set.
  struct Limits {
    Bandwidth total;
    Bandwidth node;
    Bandwidth stream;
  };
  /// The calls on one node's own device. As in the network, one that is alone needs no solver.
  struct NodeCalls {
    std::uint32_t flows = 0;
    std::uint32_t lone = kNone;
    Time lone_until{};
  };
  /// One direction of a device: resources that its calls share as flows, as transfers share links.
  struct Channel {
    Channel(const Limits& given, std::uint32_t nodes);

    Limits limits;
    Bandwidth rate_alone;
    Bytes last_size;                  ///< Calls repeat their size, and a 128-bit division is dear.
    Time last_time{};                 ///< The time of a call of that size, alone.
    std::vector<Resource> resources;  ///< The total, and then each node's.
    backends::SharedFlows flows;
    double bytes_started = 0;
    bool is_unsolved = false;
    std::vector<NodeCalls> by_node;  ///< Empty if the nodes share the device.
  };
  struct Device {
    Channel* reads = nullptr;
    Channel* writes = nullptr;
    RateLimiter data;
    RateLimiter metadata;
    double slowdown = 1;         ///< The slowdown that other jobs cause.
    std::vector<Time> clean_at;  ///< When each node's page cache will have written all back.
    TierUse use;
  };
  enum class Way : std::uint8_t { read, cached_read, write };
  struct Operation {
    Actor actor;
    Place place;
    Way way = Way::read;
    Bytes left;           ///< The bytes that are left after the present call.
    Time earliest{};      ///< The earliest return of the present call.
    bool flows = false;   ///< The call is among its channel's flows.
    bool is_due = false;  ///< An event will come at `earliest`.
  };
  struct Event {
    Actor actor;
    std::uint32_t operation = kNone;  ///< If set, this operation's call returns.
  };

  Channel* add_channel(const Limits& limits);
  void start_flow(Channel& channel, std::uint32_t id, double bytes);
  void enter_channel(Channel& channel, std::uint32_t id, Bytes size);
  void await_earliest(std::uint32_t id);
  [[nodiscard]] Time serve(RateLimiter& limiter, Place place, Time least);
  [[nodiscard]] Time absorb_write(Place place, Bytes size);
  void begin(const Operation& operation);
  void call(std::uint32_t id);
  void end_call(std::uint32_t id);

  const Scenario& scenario_;
  Time now_{};
  EventQueue<Event> events_;
  std::vector<std::unique_ptr<Channel>> channels_;
  Channel* memory_ = nullptr;  ///< The page cache's channel, if there is a cache.
  std::vector<Device> devices_;
  Pool<Operation> operations_;

  std::int64_t taken_pfs_operations_ = 0;
  double others_share_ = 0;
  Time others_since_{};
  double others_seconds_ = 0;

  std::vector<std::uint32_t> streamed_;
  std::vector<Event> due_;
  std::vector<Actor> woken_;
};

}  // namespace astra::simulation::storage
