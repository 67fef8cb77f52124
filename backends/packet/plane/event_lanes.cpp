#include "backends/packet/plane/event_lanes.hpp"

#include <utility>

#include "astra_core/error.hpp"

namespace astra::backends {

void check_packet_time(Time time) {
  if (time < EventLanes::kEndOfTime) return;
  throw InputError{{},
                   "the run lasts longer than the 3 days that the packet backend's clock holds",
                   "check the units of times and bandwidths, or use --backend flow"};
}

EventLanes::EventLanes(std::vector<FixedDelay> delays) : delays_{std::move(delays)} {
  heads_.fill(kNever);
  std::ranges::sort(delays_, std::greater{});
  has_many_lanes_ = delays_.size() > 3;
  for (std::size_t lane = 0; lane < delays_.size(); ++lane) {
    if (delays_[lane].kind == PacketEventKind::arrival) arrival_ranks_ |= Key{2} << (2 * lane);
  }
}

EventLanes::Offset EventLanes::offset(Time delay, PacketEventKind kind) const {
  check_packet_time(delay);
  const FixedDelay wanted{delay, kind};
  Key longer = 0;
  while (longer < delays_.size() && delays_[longer] > wanted) ++longer;
  const bool has_lane = longer < delays_.size() && delays_[longer] == wanted;
  return Offset{key_of(delay) + (2 * longer) + (has_lane ? 1 : 0)};
}

void EventLanes::Lane::grow() {
  const std::ptrdiff_t count = end - ring.data();
  std::vector<Event> larger(static_cast<std::size_t>((count * 3 / 2) + kLookAhead));
  std::rotate_copy(ring.data(), head, end, larger.begin());
  ring = std::move(larger);
  head = ring.data();
  tail = head + count;
  end = head + (count * 3 / 2);
}

void EventLanes::push_to_heap(const KindedEvent& item) {
  heap_.push_back({item, entered_++});
  std::push_heap(heap_.begin(), heap_.end(), Later{});
  note_heap();
}

EventLanes::KindedEvent EventLanes::pop_heap() {
  std::pop_heap(heap_.begin(), heap_.end(), Later{});
  const KindedEvent item = heap_.back().item;
  heap_.pop_back();
  note_heap();
  return item;
}

std::vector<EventLanes::KindedEvent> EventLanes::extract(
    const std::function<bool(const KindedEvent&)>& is_taken) {
  std::vector<Entry> taken;
  std::erase_if(heap_, [&](const Entry& entry) {
    if (!is_taken(entry.item)) return false;
    taken.push_back(entry);
    return true;
  });
  std::make_heap(heap_.begin(), heap_.end(), Later{});
  note_heap();
  for (std::uint32_t number = 0; number < delays_.size(); ++number) {
    Lane& lane = lanes_[number];
    const Event* end = std::exchange(lane.tail, lane.head);
    for (Event* slot = lane.head; slot != end; slot = lane.after(slot)) {
      const KindedEvent item{*slot, delays_[number].kind};
      if (is_taken(item)) {
        taken.push_back({item, entered_++});
      } else {
        *lane.tail = item.event;
        lane.tail = lane.after(lane.tail);
      }
    }
    lane.tail->key = kNever;
    heads_[number] = lane.head->key;
  }
  std::sort(taken.rbegin(), taken.rend(), Later{});
  std::vector<KindedEvent> items;
  items.reserve(taken.size());
  for (const Entry& entry : taken) items.push_back(entry.item);
  return items;
}

// The events would be out of order in their lanes. So they take the heap, with the rank just before
// their lane's.
void EventLanes::insert(std::span<const KindedEvent> events, Time later) {
  for (KindedEvent item : events) {
    item.event.key = (item.event.key & ~Key{1}) + key_of(later);
    push_to_heap(item);
  }
}

}  // namespace astra::backends
