#include "backends/packet/roce/lossless_ports.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "astra_core/error.hpp"
#include "astra_core/quantity.hpp"

namespace astra::backends {
namespace {

double value_for(const RateMap& map, Bandwidth rate) {
  const auto above = std::ranges::lower_bound(map, rate, {}, &RatePoint::rate);
  if (above == map.end()) return map.back().value;
  if (above == map.begin() || above->rate == rate) return above->value;
  const RatePoint& below = *(above - 1);
  const auto beyond = [&](Bandwidth other) {
    return static_cast<double>(other.bytes_per_second - below.rate.bytes_per_second);
  };
  return below.value + ((above->value - below.value) * beyond(rate) / beyond(above->rate));
}

/// Gives each port the other direction of its cable. Parallel links pair up in the order in which
/// they are listed.
std::vector<std::uint32_t> pair_directions(const std::vector<OutputPort>& ports) {
  std::vector<std::uint32_t> order(ports.size());
  std::iota(order.begin(), order.end(), 0U);
  const auto ends = [&](std::uint32_t port) { return std::pair{ports[port].from, ports[port].to}; };
  std::ranges::stable_sort(order, {}, ends);
  std::vector<std::uint32_t> opposites(ports.size(), kNone);
  std::size_t parallel = 0;
  for (std::size_t place = 0; place < order.size(); ++place) {
    const auto [from, to] = ends(order[place]);
    parallel = place > 0 && ends(order[place - 1]) == std::pair{from, to} ? parallel + 1 : 0;
    const auto back = std::ranges::equal_range(order, std::pair{to, from}, {}, ends);
    if (parallel < back.size())
      opposites[order[place]] = back[static_cast<std::ptrdiff_t>(parallel)];
  }
  return opposites;
}

}  // namespace

LosslessPorts::LosslessPorts(DataPlane& plane)
    : plane_{plane},
      buffers_{plane},
      opposites_{pair_directions(plane.graph.ports)},
      paused_at_(plane.ports.size()) {
  constexpr double kKilobyte = 1000;
  const RoceSettings& settings = plane.graph.transport.roce;
  for (const PortClass& kind : plane.classes) {
    thresholds_.push_back({.kmin = settings.enable_qcn
                                       ? kKilobyte * value_for(settings.kmin_map, kind.nominal)
                                       : std::numeric_limits<double>::infinity(),
                           .kmax = kKilobyte * value_for(settings.kmax_map, kind.nominal),
                           .pmax = value_for(settings.pmax_map, kind.nominal)});
  }
}

void LosslessPorts::mark(std::uint32_t port, Packet& packet) {
  const auto [kmin, kmax, pmax] = thresholds_[plane_.ports[port].port_class];
  const auto depth = static_cast<double>(plane_.ports[port].data_bytes);
  if (depth <= kmax && plane_.random.uniform() * (kmax - kmin) >= pmax * (depth - kmin)) return;
  packet.set(Packet::marked);
  ++plane_.tallies[port].marks;
}

void LosslessPorts::send_frame(std::uint32_t input, bool pauses) {
  constexpr std::uint16_t kFrameBytes = 31;
  const std::uint32_t id = plane_.packets.acquire();
  plane_.packets[id] = {.number = input, .size = kFrameBytes};
  plane_.packets[id].set(Packet::frame | (pauses ? Packet::marked : 0));
  const std::uint32_t back = opposites_[input];
  if (back == kNone) {
    plane_.propagate(input, id);  // A one-way link is given a wire back for its frames alone.
  } else if (plane_.ports[back].busy) {
    plane_.packets.push(plane_.ports[back].control, id);
  } else {
    plane_.transmit(back, id);
  }
}

std::uint32_t LosslessPorts::take_frame(std::uint32_t id) {
  const std::uint32_t port = plane_.packets[id].number;
  plane_.ports[port].paused = plane_.packets[id].is(Packet::marked);
  plane_.packets.release(id);
  if (plane_.ports[port].paused) {
    ++plane_.tallies[port].pauses;
    paused_at_[port] = plane_.now;
  } else {
    plane_.tallies[port].paused += plane_.now - paused_at_[port];
  }
  return port;
}

// Nothing moves, so every packet that is left lies in a paused port. Such a port waits for the ones
// that hold what it sent, and following those must come round.
void LosslessPorts::report_deadlock() const {
  std::vector<std::uint32_t> waits_for(plane_.ports.size(), kNone);
  std::uint32_t port = kNone;
  for (std::uint32_t holder = 0; holder < plane_.ports.size(); ++holder) {
    for (std::uint32_t id = plane_.ports[holder].data.head; id != kNone;
         id = plane_.packets[id].next) {
      waits_for[plane_.packets[id].came_by] = port = holder;
    }
  }
  std::vector<bool> is_seen(plane_.ports.size());
  for (; port != kNone && !is_seen[port]; port = waits_for[port]) is_seen[port] = true;
  if (port == kNone) return;

  std::string cycle = plane_.graph.end_names(port).first;
  Time since{};
  const std::uint32_t first = port;
  do {
    cycle += " -> " + plane_.graph.end_names(port).second;
    since = std::max(since, paused_at_[port]);
    port = waits_for[port];
  } while (port != first);
  throw InputError{{},
                   fmt::format("PFC deadlock at {}: each link of the cycle {} is paused, and waits "
                               "for the next to drain",
                               format_time(since), cycle),
                   "routes that turn in a circle can lock a lossless network; raise "
                   "transport.buffer_size, keep transport.has_win on, or use --transport nscc"};
}

}  // namespace astra::backends
