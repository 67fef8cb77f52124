#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "astra_core/engine/event_queue.hpp"
#include "astra_core/engine/network.hpp"

namespace astra::backends {

/// Cut-through switching on links that serve one message at a time, in the order that heads arrive.
///
/// When a head reaches a link, all that is ahead of it there is known, and so is when its own tail
/// will come. A queue is therefore one number: the time at which the link falls free.
///
/// Changes are known ahead too. A message that is on a link as it fails waits there, unless its
/// route leaves that link first. What it has left then starts again from its sender.
class QueueingNetwork final : public Network {
 public:
  explicit QueueingNetwork(const Fabric& fabric, FabricChanges changes = {});

  void start(Time now, const Transfer& transfer) override;
  [[nodiscard]] Foreseen start_foreseeing(Time now, const Transfer& transfer) override;
  [[nodiscard]] Time next_event() override;
  [[nodiscard]] NetworkEvents advance_to(Time now) override;
  [[nodiscard]] std::vector<DetouredBytes> detoured_bytes() const override;

 private:
  struct Link {
    Time free_at{};
    Bytes last_size;  ///< Messages repeat their size, and a 128-bit division is dear.
    Time last_time{};
    const std::vector<Since<Bandwidth>>* capacities = nullptr;  ///< Null if it never changes.
  };
  struct Message {
    TransferId id;
    std::uint32_t links_left;
    const Load* next_link;
    Bytes size;
    Time head;          ///< When its first byte reaches the next link.
    Time tail;          ///< When its last byte does.
    Time latency_left;  ///< Of its footprint.
    Time delay;
    FootprintId footprint;  ///< The transfer's,
    FootprintId turn;       ///< the one of its equal paths that it was given,
    FootprintId path;       ///< and the one that it takes.
  };

  FootprintId take_turn(FootprintId first);
  /// Queues the message on its next link, and gives the time at which its tail leaves that link.
  Time cross_link(Message& message, Time least_time);
  /// When a link that changes is done with a message that it begins at `begin`.
  Time serve_changing(Message& message, const Load& load, Time begin);
  /// The first time in [from, until) at which the message's route avoids the resource.
  [[nodiscard]] std::optional<Since<FootprintId>> way_round(const Message& message,
                                                            ResourceId resource, Time from,
                                                            Time until) const;
  void set_path(Message& message, FootprintId path);
  static Time arrival_time(const Message& message);

  const Fabric& fabric_;
  FabricChanges changes_;
  std::map<std::array<FootprintId, 3>, double> detoured_;  ///< Keyed as `DetouredBytes` is.
  std::vector<Link> links_;
  std::vector<std::uint32_t> turns_;  ///< For each set of equal paths, the one to take next.
  std::uint32_t first_turn_ = 0;
  EventQueue<Message> heads_;
  /// Tails that leave their senders. A message with no further link has its arrival here too.
  EventQueue<Arrival> departures_;

  std::vector<Message> due_heads_;
  std::vector<Arrival> due_departures_;
  std::vector<TransferId> sent_;
  std::vector<Arrival> arrivals_;
};

}  // namespace astra::backends
