#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "backends/counters.hpp"
#include "backends/packet/plane/data_plane.hpp"

namespace astra::backends {

/// Keeps what explains a run: the flows' times, and samples of the queues and of who is in them.
/// Sampling costs a packet nothing, and is spaced to take a small share of the run.
class PacketMonitor {
 public:
  explicit PacketMonitor(const DataPlane& plane);

  /// Notes that the network has been idle until now.
  void resume() { sampled_at_ = plane_.now; }
  /// Takes a sample, if one is due. The queues as they are now stand for all the time since the
  /// last sample. `connections` is the number of the plane's records of connections.
  void sample(std::uint32_t connections);
  void add_flow(const FlowRecord& flow, std::uint32_t traffic_class);

  /// Gives the run's counters. `fluid_bytes` are by port.
  [[nodiscard]] NetworkCounters finish(const std::vector<double>& fluid_bytes);

 private:
  struct Blame {
    double waited = 0;  ///< In seconds, summed over packets.
    double paused = 0;  ///< The part of that spent in paused ports.
  };
  using Census = std::map<std::uint32_t, std::int64_t>;  ///< Packets by traffic class.

  void record_depth(std::uint32_t port);
  void assign_blame(const std::vector<std::uint32_t>& deep_ports, std::uint32_t connections);
  [[nodiscard]] std::vector<Interference> interference(
      const std::vector<std::uint32_t>& link_of) const;

  const DataPlane& plane_;
  std::vector<std::uint32_t> used_ports_;
  Time sampled_at_{};
  // When each is next due, in events played. Both start with credit, so that a short run is seen in
  // full.
  std::int64_t next_sample_ = -4'000'000;
  std::int64_t next_census_ = -20'000'000;
  Time unblamed_{};  ///< The time that has been sampled since the last census.
  Time slice_;
  std::vector<std::vector<float>> depths_;  ///< By port and slice.
  /// By victim, culprit and the port at the root.
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, Blame> blame_;
  Census packets_;
  std::vector<Time> flow_times_;
  std::vector<FlowRecord> flows_;
};

}  // namespace astra::backends
