#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "astra_core/engine/event_queue.hpp"
#include "astra_core/engine/network.hpp"
#include "astra_core/engine/pool.hpp"
#include "backends/detour_tally.hpp"

namespace astra::backends {

/// Cut-through switching on links that serve one message at a time, in the order that heads arrive.
///
/// When a head reaches a link, all that is ahead of it there is known, and so is when its own tail
/// will come. A queue is therefore one number: the time at which the link falls free.
///
/// Changes of the fabric are known ahead too. A message that is on a link as it fails waits there,
/// unless its route leaves that link first. What it has left then starts again from its sender.
class QueueingNetwork final : public Network {
 public:
  explicit QueueingNetwork(const Fabric& fabric, FabricChanges changes = {});

  void start(Time now, const Transfer& transfer) override;
  [[nodiscard]] Foreseen start_foreseeing(Time now, const Transfer& transfer) override;
  void run_ahead(Time until) override;
  [[nodiscard]] Time next_event() override;
  [[nodiscard]] NetworkEvents advance_to(Time now) override;
  [[nodiscard]] std::vector<DetouredBytes> detoured_bytes() const override {
    return detours_.totals();
  }

 private:
  struct Link {
    Time free_at{};
    Bytes last_size;  ///< Messages repeat their size, and a 128-bit division is dear.
    Time last_time{};
    const std::vector<Since<Bandwidth>>* capacities = nullptr;  ///< Null if it never changes.
  };
  /// A message on its way. It fills one cache line.
  struct alignas(64) Message {
    TransferId id;
    std::uint32_t links_left = 0;
    const Load* next_link = nullptr;
    Bytes size;
    Time head{};          ///< When its first byte reaches the next link.
    Time tail{};          ///< When its last byte does.
    Time latency_left{};  ///< Of its footprint.
    Time delay{};
  };
  /// The paths of a message, which matter only where routes change.
  struct Paths {
    FootprintId footprint{};  ///< The transfer's.
    FootprintId given{};      ///< The one of the footprint's equal paths whose turn it was.
    FootprintId taken{};
  };

  FootprintId take_turn(FootprintId first);
  /// Queues the message on its next link, and gives the time at which its tail leaves that link.
  Time cross_link(std::uint32_t id, Time least_time);
  /// Takes the heads of the next instant across their links, and notes those that will arrive.
  void move_heads();
  /// When a link that changes is done with a message that it begins at `begin`.
  Time serve_changing(std::uint32_t message, const Load& load, Time begin);
  /// The first time in [from, until) at which the route that was `given` avoids the resource.
  [[nodiscard]] std::optional<Since<FootprintId>> way_round(FootprintId given, ResourceId resource,
                                                            Time from, Time until) const;
  /// Puts the message at the start of a path.
  void set_path(std::uint32_t message, Paths paths, FootprintId path);
  static Time arrival_time(const Message& message);

  const Fabric& fabric_;
  FabricChanges changes_;
  DetourTally detours_;
  std::vector<Link> links_;
  std::vector<std::uint32_t> turns_;  ///< For each set of equal paths, the one that was last taken.
  std::uint32_t first_turn_ = 0;
  Pool<Message> messages_;
  std::vector<Paths> paths_;  ///< By message, if the fabric changes.
  EventQueue<std::uint32_t> heads_;
  /// Tails that leave their senders. A message with no further link has its arrival here too.
  EventQueue<Arrival> departures_;

  std::vector<std::uint32_t> due_heads_;
  std::vector<Arrival> due_departures_;
  Time now_{};  ///< Of the heads that were last moved.
  std::vector<Arrival>
      unreported_;  ///< Arrivals that have become certain, and are yet to be reported.
  Time first_unreported_ = Time::max();  ///< The earliest of them.
  std::vector<TransferId> sent_;
  std::vector<Arrival> arrivals_;
};

}  // namespace astra::backends
