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
  std::uint32_t owner = 0;  ///< The transfer's collective or send. Ids are small, and reused.
  std::uint32_t lane_phase = 0;
  std::uint32_t message = 0;
  friend bool operator==(TransferId, TransferId) = default;
};

/// Bytes that move together over one footprint: a message, or a whole round of a collective.
struct Transfer {
  TransferId id;
  FootprintId footprint{};  ///< The transfer's links and, for a packet network, its ends.
  Bytes size;               ///< The bytes of one sender-to-receiver stream; may be zero.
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
  std::span<const TransferId> sent;   ///< Transfers whose last byte leaves the sender now.
  std::span<const Arrival> arrivals;  ///< Transfers whose time of arrival has become certain.
};

/// What is certain of a transfer as it starts. `NetworkEvents` omits whatever is told here.
struct Foreseen {
  std::optional<Time> sent;
  std::optional<Time> arrival;  ///< Set only if `sent` is.
};

/// Decides when transfers end. Knows nothing of routes, algorithms, traces or the event loop.
class Network {
 public:
  virtual ~Network() = default;

  /// Starts a transfer. `now` never goes back, and never passes `next_event()`.
  virtual void start(Time now, const Transfer& transfer) = 0;
  /// Starts a transfer, and returns the times that are already certain. The caller keeps them,
  /// which spares the network their events.
  [[nodiscard]] virtual Foreseen start_foreseeing(Time now, const Transfer& transfer) {
    start(now, transfer);
    return {};
  }
  /// Promises that nothing starts before `until`, unless a transfer is first reported. A network
  /// with many events of its own can then play them in one go. The promise may be made before
  /// `next_event()` is asked.
  virtual void run_ahead(Time /*until*/) {}
  /// The time of the next event, which may be the present one, or `kNoEvent`. The caller asks after
  /// all the starts of an instant, so a burst costs one solve.
  [[nodiscard]] virtual Time next_event() = 0;
  /// Gives the events at `now`, which is the answer of `next_event()`. The lists may be empty, and
  /// stay valid until the next call of this function, whatever is started meanwhile.
  [[nodiscard]] virtual NetworkEvents advance_to(Time now) = 0;

  /// What the network counted, such as drops and pauses, once there are no more events. Null if the
  /// footprints already give every link's load.
  [[nodiscard]] virtual std::shared_ptr<const backends::NetworkCounters> counters() {
    return nullptr;
  }
  /// The bytes that changes of route moved to other paths, once there are no more events.
  [[nodiscard]] virtual std::vector<DetouredBytes> detoured_bytes() const { return {}; }
};

}  // namespace astra
