#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "astra_core/engine/event_queue.hpp"
#include "astra_core/engine/network.hpp"

namespace astra {

/// Cut-through switching on links that serve one message at a time, in the order that heads arrive.
///
/// When a head reaches a link, all that is ahead of it there is known, and so is when its own tail
/// will come. A queue is therefore one number: the time at which the link falls free.
class QueueingNetwork final : public Network {
 public:
  explicit QueueingNetwork(const Fabric& fabric);

  void start(Time now, const Transfer& transfer) override;
  [[nodiscard]] Foreseen start_foreseeing(Time now, const Transfer& transfer) override;
  [[nodiscard]] std::optional<Time> next_event() override;
  [[nodiscard]] Progress advance_to(Time now) override;

 private:
  struct Link {
    Time free_at{};
    Bytes last_size;  ///< Messages repeat their size, and a 128-bit division is dear.
    Time last_time{};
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
  };

  FootprintId take_turn(FootprintId first);
  /// Queues the message on its next link, and gives the time at which its tail leaves that link.
  Time cross_link(Message& message, Time least_time);
  static Time arrival_time(const Message& message);

  const Fabric& fabric_;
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

}  // namespace astra
