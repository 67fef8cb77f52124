#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "astra_core/units.hpp"

// What a backend that chooses its own paths has counted in a run.

namespace astra::backends {

/// What crossed one direction of a cable, and what happened in the queue before it.
struct LinkCounters {
  std::uint64_t link = 0;  ///< The topology's number for the link.
  std::string src;
  std::string dst;
  std::uint32_t axis = 0;
  Bandwidth bandwidth;
  bool fluid = false;        ///< The link's dimension was not played packet by packet.
  double payload_bytes = 0;  ///< Includes retransmissions.
  double wire_bytes = 0;     ///< Includes headers, acknowledgements and pause frames.
  std::int64_t marks = 0;
  std::int64_t trims = 0;
  std::int64_t drops = 0;
  std::int64_t pauses = 0;
  Time paused{};
  Bytes deepest_queue;
  /// The deepest sample of the queue in each `NetworkCounters::slice` from time 0, up to the last
  /// that had one.
  std::vector<float> queue_bytes;

  [[nodiscard]] Time busy() const {
    return from_seconds(wire_bytes / static_cast<double>(bandwidth.bytes_per_second));
  }
};

/// One connection, which carries one message or a queue pair's share of one.
struct FlowRecord {
  std::uint32_t src = 0;
  std::uint32_t dst = 0;
  Bytes size;
  Time start{};
  Time finish{};        ///< The receiver has every byte.
  Time acknowledged{};  ///< The sender has the last acknowledgement.
  Time alone{};         ///< From start to acknowledgement, on an idle network.
};

/// Packets of one traffic class waited, and another's filled the queue that held them up.
struct Interference {
  std::uint32_t victim = 0;
  std::uint32_t culprit = 0;
  std::uint32_t link = 0;      ///< Where most of the wait was caused, in `NetworkCounters::links`.
  Time mean_wait{};            ///< Over all of the victim's packets.
  double share_by_pauses = 0;  ///< The share of that wait spent upstream, in paused ports.
};

/// Counts of packets over a whole run.
struct PacketTotals {
  std::int64_t data = 0;     ///< Data packets that hosts sent, retransmissions included.
  std::int64_t control = 0;  ///< ACKs and NACKs.
  std::int64_t resent = 0;
  std::int64_t timeouts = 0;
  std::int64_t skipped = 0;  ///< Data packets that a shortcut spared, which are not in `data`.
  Bytes delivered;           ///< Payload that receivers accepted, or that a shortcut credited.
};

constexpr auto kFlowPercentiles = std::to_array({50, 90, 99, 100});

/// All that the packet backend reports of a run, beyond its times.
struct NetworkCounters {
  std::vector<LinkCounters> links;  ///< Those that carried something, in order of number.
  Time slice{};
  PacketTotals packets;
  std::int64_t flow_count = 0;
  Time mean_flow_time{};
  std::array<Time, kFlowPercentiles.size()> flow_times{};  ///< Start to finish, by percentile.
  std::vector<Interference> interference;                  ///< Longest wait first.
  std::vector<FlowRecord> flows;  ///< In order of acknowledgement; only for `fct_output_file`.
};

}  // namespace astra::backends
