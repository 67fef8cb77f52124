#pragma once

#include <cstdint>
#include <vector>

#include "backends/packet/plane/route_table.hpp"

namespace astra::backends {

/// A packet. It takes half a cache line, since reading packets is most of what a run costs. An ACK
/// or NACK reuses the record of the packet that it answers.
struct alignas(32) Packet {
  enum Flag : std::uint8_t {
    ack = 1U << 0U,
    nack = 1U << 1U,
    trimmed = 1U << 2U,
    marked = 1U << 3U,
    wants_ack = 1U << 4U,
    resent = 1U << 5U,
    last_hop = 1U << 6U,  ///< It was trimmed at the port that faces its receiver.
    frame = 1U << 7U,     ///< A PFC frame: it pauses the port `number` if marked, or resumes it.
  };

  std::uint32_t next = kNone;  ///< In its queue, or among the free records.
  std::uint32_t connection = 0;
  std::uint32_t number = 0;
  std::uint32_t hash = 0;
  std::uint32_t first_hop = 0;  ///< With `hop_count`: its next hops at the vertex it is bound for.
  std::uint32_t came_by = kNone;  ///< The port that it last left.
  std::uint16_t hop_count = 0;
  std::uint16_t size = 0;
  std::uint16_t payload = 0;
  std::uint8_t entropy = 0;
  std::uint8_t flags = 0;

  [[nodiscard]] bool is(unsigned any_of) const { return (flags & any_of) != 0; }
  void set(unsigned more) { flags = static_cast<std::uint8_t>(flags | more); }
  [[nodiscard]] NextHops hops() const { return {first_hop, hop_count}; }
  void aim(NextHops hops) {
    first_hop = hops.first;
    hop_count = static_cast<std::uint16_t>(hops.count);
  }
};
static_assert(sizeof(Packet) == 32);

/// A first-in first-out list of packets in a `PacketPool`.
struct PacketQueue {
  std::uint32_t head = kNone;
  std::uint32_t tail = kNone;
  [[nodiscard]] bool empty() const { return head == kNone; }
};

/// All packets, by number. Queues are threaded through them.
class PacketPool {
 public:
  /// Invalidates references to packets.
  [[nodiscard]] std::uint32_t acquire() {
    if (free_ == kNone) [[unlikely]] {
      packets_.emplace_back();
      return size32(packets_) - 1;
    }
    const std::uint32_t id = free_;
    free_ = packets_[id].next;
    return id;
  }
  void release(std::uint32_t id) {
    packets_[id].next = free_;
    free_ = id;
  }

  void push(PacketQueue& queue, std::uint32_t id) {
    packets_[id].next = kNone;
    (queue.empty() ? queue.head : packets_[queue.tail].next) = id;
    queue.tail = id;
  }
  std::uint32_t pop(PacketQueue& queue) {
    const std::uint32_t id = queue.head;
    queue.head = packets_[id].next;
    return id;
  }

  [[nodiscard]] Packet& operator[](std::uint32_t id) { return packets_[id]; }
  [[nodiscard]] const Packet& operator[](std::uint32_t id) const { return packets_[id]; }
  [[nodiscard]] std::uint32_t size() const { return size32(packets_); }

 private:
  std::vector<Packet> packets_{{}};  ///< The first is never used, so that 0 can always be fetched.
  std::uint32_t free_ = kNone;
};

}  // namespace astra::backends
