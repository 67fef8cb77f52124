#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "simulation/lowering/exchanges.hpp"

namespace astra::parallelism {

/// Equal messages between two NPUs.
struct Messages {
  NpuId from{};
  NpuId to{};
  Bytes size;
  std::uint32_t count = 0;
};

/// Times in seconds that collectives and sends cannot beat, whatever else is on the network. They
/// are read from the plans and footprints that a simulation would play. For one thread.
class ExchangeBounds {
 public:
  /// Keeps references to both.
  ExchangeBounds(const Settings& settings, const Topology& topology);

  /// A number for the group. `listed` is as for `Planner::arrangement`.
  [[nodiscard]] std::uint32_t group(std::vector<NpuId> npus, bool listed);
  /// From a member's call to its return. It is zero for a collective that is played message by
  /// message, since a late member may then find that all it needs has arrived.
  [[nodiscard]] double collective(std::uint32_t group, const CollectiveRequest& request);
  /// Until the message has arrived. `ranks` are those of the job.
  [[nodiscard]] double send(NpuId from, NpuId to, Bytes size, std::uint32_t ranks);
  /// The time for which all these keep their busiest link in use; zero if they do not share links.
  [[nodiscard]] double busiest_link(std::span<const Messages> all, std::uint32_t ranks);

  /// Of all the groups and pairs so far. Its memory grows with this.
  [[nodiscard]] std::size_t members() const { return members_; }

 private:
  [[nodiscard]] double least_time(std::uint32_t collective) const;
  [[nodiscard]] double seconds_a_byte(FootprintId footprint) const;

  bool has_phases_;
  bool shares_links_;
  ExecutionGraph graph_;
  Warnings ignored_;  ///< A simulation gives them again.
  Exchanges exchanges_;
  std::map<std::pair<std::vector<NpuId>, bool>, std::uint32_t> groups_;
  std::size_t members_ = 0;
  std::vector<double> times_;  ///< By collective.
};

}  // namespace astra::parallelism
