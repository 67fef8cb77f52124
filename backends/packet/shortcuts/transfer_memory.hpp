#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "astra_core/engine/network.hpp"
#include "backends/packet/plane/transport.hpp"
#include "backends/packet/transfer_routes.hpp"

namespace astra::backends {

/// Remembers how a transfer went when it had its ports to itself, so that it need not be played
/// when it next has. Its caller numbers the transfers that are in progress.
class TransferMemory {
 public:
  /// How a transfer went. The times count from its start.
  struct Play {
    Time sent{};
    Time finished{};  ///< Its last packet has arrived.
    Time arrived{};   ///< With the latency of the fluid links after that.
    std::vector<FlowRecord> flows;
    std::vector<PortCounts> ports;
    bool is_confirmed = false;  ///< Another play took nearly the same time.
  };

  TransferMemory(DataPlane& plane, const PacketTransport& transport, const TransferRoutes& routes);

  /// Gives a starting transfer its ports, and returns those that had one of them to themselves.
  [[nodiscard]] std::vector<std::uint32_t> enter(std::uint32_t slot, const Transfer& transfer);
  [[nodiscard]] bool is_alone(std::uint32_t slot) const { return transfers_[slot].is_alone; }
  /// How a transfer that has just entered will go if it stays alone. Null if that is not known.
  [[nodiscard]] const Play* recall(std::uint32_t slot) const;
  /// Stores the play of a transfer that was alone from start to end, and adds its ports' counts.
  void remember(std::uint32_t slot, Play play);
  /// Adds to the counters what a transfer that was recalled, and stayed alone, would have sent.
  void credit(std::uint32_t slot, const Play& play);
  void leave(std::uint32_t slot);

 private:
  using Key = std::tuple<FootprintId, Bytes, Bandwidth>;
  /// A transfer in progress.
  struct Active {
    Key key;
    std::vector<std::uint32_t> ports;  ///< Each once.
    std::vector<PortCounts> before;
    bool is_alone = false;
    bool is_hashed = false;  ///< A hash picks its paths, so that the next play may differ by far.
  };
  /// The transfers that have one port.
  struct PortUsers {
    std::uint32_t count = 0;
    std::uint32_t latest = kNone;
  };

  DataPlane& plane_;
  const PacketTransport& transport_;
  const TransferRoutes& routes_;
  std::vector<Active> transfers_;  ///< By slot.
  std::vector<PortUsers> users_;   ///< By port.
  std::map<Key, Play> plays_;
  std::vector<std::uint32_t> ports_;
};

}  // namespace astra::backends
