#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "astra_core/units.hpp"

namespace astra::backends {

enum class PacketEventKind : std::uint8_t {
  arrival,      ///< The packet `subject` reaches the vertex where it takes the hop `detail`.
  departure,    ///< The last bit of the packet `detail` leaves the port `subject`.
  wake,         ///< A paced flow of the port `subject` may send.
  timer,        ///< The connection `subject` checks for losses, if its serial is `detail`.
  sent,         ///< The last byte of the connection `subject` leaves its host.
  skip_end,     ///< The partition `subject` resumes, if its serial is still `detail`.
  recalled,     ///< The remembered transfer `subject` is sent or arrives, likewise.
  link_change,  ///< The port graph's change number `subject` takes effect.
};

/// Events in order of time, and then of scheduling.
///
/// Nearly all are scheduled one of a few fixed delays ahead: a link's latency, or the time of a
/// full packet or an ACK. Each such delay has a first-in first-out lane, which is sorted by nature,
/// and only the rest use a heap. Of two events at one instant, the one with the longer delay was
/// scheduled first. So an event's key is its time, followed by the rank of its delay.
class EventLanes {
 public:
  using Key = std::uint64_t;
  static constexpr std::uint32_t kLanes = 7;
  static constexpr std::ptrdiff_t kLookAhead = 12;
  static constexpr Key kNever = ~Key{0};
  static constexpr Time kEndOfTime{std::int64_t{1} << 58U};

  struct Event {
    Key key = kNever;
    std::uint32_t subject = 0;
    std::uint32_t detail = 0;
  };
  struct KindedEvent {
    Event event;
    PacketEventKind kind{};
  };
  struct FixedDelay {
    Time delay{};
    PacketEventKind kind{};
    friend auto operator<=>(const FixedDelay&, const FixedDelay&) = default;
  };
  /// A delay as it is added to a key. Its low bits are odd if it has a lane, and then name that.
  enum class Offset : Key {};

  /// There are at most `kLanes` delays, all different, and each of an arrival or a departure.
  explicit EventLanes(std::vector<FixedDelay> delays = {});
  EventLanes(EventLanes&&) = default;
  EventLanes& operator=(EventLanes&&) = default;

  [[nodiscard]] static constexpr Key key_of(Time time) {
    return static_cast<Key>(time.count()) << kRankBits;
  }
  [[nodiscard]] static constexpr Time time_of(Key key) {
    return Time{static_cast<Time::rep>(key >> kRankBits)};
  }
  [[nodiscard]] static constexpr bool is_in_lane(Key key) { return (key & 1U) != 0; }
  [[nodiscard]] static constexpr std::uint32_t lane_of(Key key) { return (key & kRankMask) >> 1U; }
  [[nodiscard]] Offset offset(Time delay, PacketEventKind kind) const;
  [[nodiscard]] const std::vector<FixedDelay>& delays() const { return delays_; }

  void push(Time now, Offset offset, PacketEventKind kind, std::uint32_t subject,
            std::uint32_t detail) {
    const Event event{
        .key = key_of(now) + static_cast<Key>(offset), .subject = subject, .detail = detail};
    if (!is_in_lane(event.key)) [[unlikely]] {
      push_to_heap({event, kind});
      return;
    }
    const std::uint32_t number = lane_of(event.key);
    Lane& lane = lanes_[number];
    *lane.tail = event;
    lane.tail = lane.after(lane.tail);
    if (lane.tail == lane.head) [[unlikely]] {
      lane.grow();
    }
    lane.tail->key = kNever;
    heads_[number] = lesser(heads_[number], event.key);
  }

  /// The least key; `kNever` if there are no events. Most networks need only three lanes.
  [[nodiscard]] Key next() const {
    const Key usual = lesser(lesser(heads_[0], heads_[1]), lesser(heads_[2], heads_[kLanes]));
    if (!has_many_lanes_) return usual;
    return lesser(usual, lesser(lesser(heads_[3], heads_[4]), lesser(heads_[5], heads_[6])));
  }
  /// Whether the key is that of an arrival in a lane. The other lanes hold departures.
  [[nodiscard]] bool is_lane_arrival(Key key) const {
    return ((arrival_ranks_ >> (key & kRankMask)) & 1U) != 0;
  }
  /// The event stays valid until the next push. So do the `kLookAhead` after it, which are good for
  /// fetching ahead: past the lane's end, they are events that are over, or zeros.
  const Event* pop_lane(std::uint32_t number) {
    Lane& lane = lanes_[number];
    const Event* event = lane.head;
    lane.head = lane.after(lane.head);
    heads_[number] = lane.head->key;
    return event;
  }
  KindedEvent pop_heap();

  /// Removes the events that `is_taken` chooses, and gives them in order.
  [[nodiscard]] std::vector<KindedEvent> extract(
      const std::function<bool(const KindedEvent&)>& is_taken);
  /// Puts events back, `later` than they were.
  void insert(std::span<const KindedEvent> events, Time later);

 private:
  static constexpr unsigned kRankBits = 4;
  static constexpr Key kRankMask = (1U << kRankBits) - 1;

  /// A ring whose slot at `tail` has the key `kNever`.
  struct Lane {
    std::vector<Event> ring = std::vector<Event>(64 + kLookAhead);
    Event* head = ring.data();
    Event* tail = head;
    Event* end = head + 64;

    [[nodiscard]] Event* after(Event* slot) { return slot + 1 == end ? ring.data() : slot + 1; }
    /// Enlarges a ring that is full.
    void grow();
  };
  struct Entry {
    KindedEvent item;
    std::uint64_t order;
  };
  struct Later {
    bool operator()(const Entry& first, const Entry& second) const {
      const Key key = first.item.event.key;
      return key != second.item.event.key ? key > second.item.event.key
                                          : first.order > second.order;
    }
  };

  /// Works by value, since the references of `std::min` become branches that cannot be predicted.
  static Key lesser(Key first, Key second) { return first < second ? first : second; }
  void push_to_heap(const KindedEvent& item);
  void note_heap() { heads_.back() = heap_.empty() ? kNever : heap_.front().item.event.key; }

  std::array<Key, kLanes + 1> heads_;  ///< The first key of each lane, and then the heap's.
  std::array<Lane, kLanes> lanes_;
  Key arrival_ranks_ = 0;
  bool has_many_lanes_ = false;
  std::vector<FixedDelay> delays_;  ///< By lane: the longest first.
  std::vector<Entry> heap_;
  std::uint64_t entered_ = 0;
};

/// Refuses a time that a packet network's clock cannot hold.
void check_packet_time(Time time);

}  // namespace astra::backends
