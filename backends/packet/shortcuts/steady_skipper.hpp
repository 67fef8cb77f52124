#pragma once

#include <cstdint>
#include <vector>

#include "backends/packet/plane/transport.hpp"

namespace astra::backends {

/// Skips the packets of flows whose rates have settled.
///
/// Flows that share a port, directly or through others, are a partition. When a partition is
/// steady, its events are set aside and its packets stay where they are. At the end of the skip,
/// which comes early if a new flow needs one of its ports, its events are put back and its flows
/// are shortened by what they would have sent.
class SteadySkipper {
 public:
  SteadySkipper(DataPlane& plane, PacketTransport& transport);

  /// Must be called before the connection sends anything.
  void note_open(std::uint32_t connection);
  void note_close(std::uint32_t connection);
  /// Ends every skip and partition. Must be called before a port changes.
  void dissolve_all();
  /// Samples the partitions, and starts skips. Must be called several times a round trip.
  void look();
  void end_skip(std::uint32_t partition, std::uint32_t serial);

 private:
  /// How far a flow had got. Timed by its own last packet, a rate has no error from counting.
  struct Position {
    std::uint32_t packets;
    Time time;
  };
  struct Sample {
    Time time;
    std::vector<Position> flows;
    std::int64_t queued_bytes = 0;
    std::vector<PortCounts> ports;
  };
  struct Partition {
    std::vector<std::uint32_t> flows;  ///< Empty if the record is free.
    std::vector<std::uint32_t> ports;
    std::uint32_t serial = 0;
    Time born{};
    Time period{};  ///< Between samples.
    Time next_sample{};
    std::vector<Sample> samples;       ///< The last three.
    std::vector<std::uint64_t> kinds;  ///< By flow, once they are needed.
    std::vector<double> rates;         ///< While it is skipped: each flow's packets a picosecond.
    std::vector<EventLanes::KindedEvent> events;
  };

  [[nodiscard]] const std::vector<std::uint32_t>& ports_of(std::uint32_t connection);
  /// A number for each flow, which is equal for flows that the network treats alike.
  [[nodiscard]] std::vector<std::uint64_t> kinds_of(const Partition& partition);
  void form_partitions();
  void dissolve(std::uint32_t partition);
  void take_sample(Partition& partition);
  /// Gives how long the partition can be skipped, or zero, and sets its rates for the skip.
  [[nodiscard]] Time choose_skip(Partition& partition);
  [[nodiscard]] bool queues_are_level(const Partition& partition) const;
  void set_events_aside();
  void resume(Partition& partition);

  DataPlane& plane_;
  PacketTransport& transport_;
  Pool<Partition> partitions_;
  std::vector<std::uint32_t> live_;     ///< The partitions in use.
  std::vector<std::uint32_t> by_port_;  ///< The port's partition, if it is in one.
  std::vector<std::uint32_t> by_flow_;  ///< Its partition, `kLooseFlow`, or `kNone` if closed.
  std::int64_t loose_ = 0;
  std::int64_t next_forming_ = 0;  ///< In events played.
  std::vector<std::uint32_t> ports_;
  std::size_t data_ports_ = 0;  ///< The first of `ports_`, which carry data and not ACKs.
};

}  // namespace astra::backends
