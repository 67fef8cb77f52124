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

  /// Asked after all the calls of an instant. It may be that instant.
  [[nodiscard]] Time next_time();
  /// Moves the clock to the answer of `next_time()`, and gives those whose wait is over.
  [[nodiscard]] std::span<const Actor> advance_to(Time time);

  /// What each tier has been asked since this was last called.
  [[nodiscard]] std::vector<TierUse> take_uses();
  /// All but the compute, at a time from now up to `next_time()`.
  [[nodiscard]] Checkpoint checkpoint(Time time) const;

 private:
  /// Serves one call at a time, at a fixed rate.
  struct Server {
    Time interval{};            ///< Zero if there is no limit.
    std::vector<Time> free_at;  ///< For each node, or one for all.
  };
  /// Zero is no limit. One of the first two is set.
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
  struct Port {
    Port(const Limits& given, std::uint32_t nodes);

    Limits limits;
    Bandwidth rate_alone;
    Bytes last_size;                  ///< Calls repeat their size, and a 128-bit division is dear.
    Time last_time{};                 ///< Of that size, alone.
    std::vector<Resource> resources;  ///< The total, and then each node's.
    backends::SharedFlows flows;
    double bytes_started = 0;
    bool is_unsolved = false;
    std::vector<NodeCalls> by_node;  ///< Empty if the nodes share the device.
  };
  struct Device {
    Port* reads = nullptr;
    Port* writes = nullptr;
    Server data;
    Server metadata;
    double slowdown = 1;         ///< By other jobs.
    std::vector<Time> clean_at;  ///< When each node's page cache will have written all back.
    TierUse use;
  };
  enum class Way : std::uint8_t { read, cached_read, write };
  struct Operation {
    Actor actor;
    Place place;
    Way way = Way::read;
    Bytes left;           ///< After the present call.
    Time earliest{};      ///< Of that call's return.
    bool flows = false;   ///< It is among its port's flows.
    bool is_due = false;  ///< An event will come at `earliest`.
  };
  struct Event {
    Actor actor;
    std::uint32_t operation = kNone;  ///< If set, its call returns.
  };

  Port* add_port(const Limits& limits);
  void start_flow(Port& port, std::uint32_t id, double bytes);
  void enter_port(Port& port, std::uint32_t id, Bytes size);
  void await_earliest(std::uint32_t id);
  [[nodiscard]] Time serve(Server& server, Place place, Time least);
  [[nodiscard]] Time absorb_write(Place place, Bytes size);
  void begin(const Operation& operation);
  void call(std::uint32_t id);
  void end_call(std::uint32_t id);

  const Scenario& scenario_;
  Time now_{};
  EventQueue<Event> events_;
  std::vector<std::unique_ptr<Port>> ports_;
  Port* memory_ = nullptr;  ///< The page cache's, if there is one.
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
