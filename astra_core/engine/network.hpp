#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "astra_core/engine/fabric_changes.hpp"
#include "astra_core/units.hpp"

namespace astra::backends {
struct NetworkCounters;
}

namespace astra {

/// The caller's name for a transfer. A network looks only at the owner, and hands the rest back.
struct TransferId {
  std::uint32_t owner = 0;  ///< The collective or send that it belongs to. Small, and reused.
  std::uint32_t lane_phase = 0;
  std::uint32_t message = 0;
  friend bool operator==(TransferId, TransferId) = default;
};

struct Transfer {
  TransferId id;
  FootprintId footprint{};  ///< Gives its links and, to a network that forwards, its ends.
  Bytes size;               ///< Of one sender-to-receiver stream; may be zero.
  Time delay{};  ///< Follows the last byte, as the footprint's latency does, and holds nothing.
  Bandwidth rate_cap;  ///< Zero for none.
  /// A small number by which counters tell kinds of traffic apart. The engine gives the account.
  std::uint32_t traffic_class = 0;
};

struct Arrival {
  TransferId id;
  Time time;  ///< Now or later; includes latency and delay.
};

/// What a network has to tell at one instant. Each transfer appears once in each list, in either
/// order, and is never sent later than it arrives.
struct NetworkEvents {
  std::span<const TransferId> sent;   ///< Their last byte leaves the sender now.
  std::span<const Arrival> arrivals;  ///< Their time of arrival has become certain.
};

/// What is certain of a transfer as it starts. `Progress` leaves out whatever is told here.
struct Foreseen {
  std::optional<Time> sent;
  std::optional<Time> arrival;  ///< Only with `sent`.
};

/// Decides when transfers end. Knows nothing of routes, algorithms, traces or the event loop.
class Network {
 public:
  virtual ~Network() = default;

  /// `now` never goes back, and never passes `next_event()`.
  virtual void start(Time now, const Transfer& transfer) = 0;
  /// The same, for a caller that can keep the times itself, which spares the network their events.
  [[nodiscard]] virtual Foreseen start_foreseeing(Time now, const Transfer& transfer) {
    start(now, transfer);
    return {};
  }
  /// Promises that nothing starts before `until`, unless a transfer is first reported. A network
  /// with many events of its own can then play them in one go. It may precede `next_event()`.
  virtual void run_ahead(Time /*until*/) {}
  /// Asked after all the starts of an instant, so a burst costs one solve. It may be that instant.
  [[nodiscard]] virtual std::optional<Time> next_event() = 0;
  /// Called with the answer of `next_event()`. The lists may be empty, and stay valid until the
  /// next call of this function, whatever is started meanwhile.
  [[nodiscard]] virtual NetworkEvents advance_to(Time now) = 0;

  /// Asked once, when there are no more events. Null where the footprints say all.
  [[nodiscard]] virtual std::shared_ptr<const backends::NetworkCounters> counters() {
    return nullptr;
  }
  /// The same for what a change of route has moved.
  [[nodiscard]] virtual std::vector<DetouredBytes> detoured_bytes() const { return {}; }
};

}  // namespace astra
