#include "astra_core/engine/group_clocks.hpp"

namespace astra {

void GroupClocks::reset(std::span<const Entry> entries) {
  zero_ = Time::max();
  for (const Entry& entry : entries) zero_ = std::min(zero_, entry.start);
  members_.clear();
  for (const auto& [start, slowness] : entries) {
    members_.push_back({.clock = clock(start), .slowness = slowness, .origin = size32(members_)});
  }
}

RegionTimes GroupClocks::times(std::size_t member, Time start, double work, Time in_flight) const {
  const Member& own = members_[member];
  const Time length = time(own.clock) - start;
  // Rounding must not make the parts pass the whole.
  RegionTimes times{.compute = std::min(from_picoseconds(work * own.slowness), length)};
  times.exposed = std::min({from_picoseconds(own.exposed), in_flight, length - times.compute});
  times.hidden = in_flight - times.exposed;
  times.in_calls = std::min(from_picoseconds(own.in_calls), length);
  times.computing_in_calls = std::min(from_picoseconds(own.computing_in_calls), times.compute);
  return times;
}

}  // namespace astra
