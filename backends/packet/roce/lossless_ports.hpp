#pragma once

#include <cstdint>
#include <vector>

#include "backends/packet/roce/shared_buffers.hpp"

namespace astra::backends {

/// Output queues under priority flow control. Data and ACKs share one queue, which a pause stops;
/// pause frames go ahead of it. A packet stops counting when it starts to leave.
class LosslessPorts {
 public:
  explicit LosslessPorts(DataPlane& plane);

  /// Takes a packet that has come from another port. The caller then serves the port, if it is
  /// free.
  void enqueue(std::uint32_t port, std::uint32_t id) {
    const Packet& packet = plane_.packets[id];
    PortState& state = plane_.ports[port];
    const std::uint32_t input = packet.came_by;
    state.add_data(packet.size);
    plane_.packets.push(state.data, id);
    if (buffers_.admit(input, packet.size)) send_frame(input, true);
  }

  /// Sends the head of the data queue, on a port that is free and not paused.
  void send_queued(std::uint32_t port) {
    PortState& state = plane_.ports[port];
    const std::uint32_t id = plane_.packets.pop(state.data);
    Packet& packet = plane_.packets[id];
    state.data_bytes -= packet.size;
    if (may_mark(port) && !packet.is(Packet::ack)) mark(port, packet);
    state.busy = true;  // A resume may be due on this very port, and must wait.
    if (buffers_.release(packet.came_by, packet.size)) send_frame(packet.came_by, false);
    plane_.transmit(port, id);
  }

  /// Pauses or resumes the port that a frame names, and gives that port.
  std::uint32_t take_frame(std::uint32_t id);

  [[nodiscard]] bool may_mark(std::uint32_t port) const {
    const PortState& state = plane_.ports[port];
    return static_cast<double>(state.data_bytes) > thresholds_[state.port_class].kmin;
  }
  /// The other direction of a port's cable, or `kNone`.
  [[nodiscard]] std::uint32_t opposite(std::uint32_t port) const { return opposites_[port]; }

  /// Throws if ports wait for each other in a cycle.
  void report_deadlock() const;

 private:
  struct Thresholds {
    double kmin;
    double kmax;
    double pmax;
  };

  void mark(std::uint32_t port, Packet& packet);
  /// Invalidates references to packets.
  void send_frame(std::uint32_t input, bool pauses);

  DataPlane& plane_;
  SharedBuffers buffers_;
  std::vector<Thresholds> thresholds_;    ///< By class of port.
  std::vector<std::uint32_t> opposites_;  ///< By port.
  std::vector<Time> paused_at_;           ///< By port.
};

}  // namespace astra::backends
