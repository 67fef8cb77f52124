#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "simulation/cost/link_load.hpp"
#include "simulation/cost/time_alone.hpp"
#include "simulation/lowering/comm_lowering.hpp"

namespace astra::simulation {

/// Equal messages between two NPUs.
struct RepeatedSend {
  NpuId from{};
  NpuId to{};
  Bytes size;
  std::uint32_t count = 0;
};

/// Equal collectives of one group.
struct RepeatedCall {
  std::uint32_t group = 0;
  collectives::CollectiveRequest request;
  std::uint32_t count = 0;
};

/// The seconds that collectives and sends take alone on the network, which other traffic can only
/// lengthen. They are lowered as a simulation lowers them, and played by the engine. For one
/// thread.
class CommCosts {
 public:
  /// Keeps references to both.
  CommCosts(const Settings& settings, const topologies::Topology& topology);

  /// A number for a group that runs alone. `listed` is as for `ScheduleBuilder::candidates`.
  [[nodiscard]] std::uint32_t group(std::vector<NpuId> npus, bool listed);
  /// Numbers for groups that run side by side, for which `auto` chooses together.
  [[nodiscard]] std::vector<std::uint32_t> siblings(std::vector<std::vector<NpuId>> groups,
                                                    bool listed);

  /// From a member's call to its return. It is zero for a collective that is played message by
  /// message, since a late member may then find that all it needs has arrived.
  [[nodiscard]] double collective(std::uint32_t group,
                                  const collectives::CollectiveRequest& request);
  /// Until the message has arrived. `ranks` are those of the job.
  [[nodiscard]] double send(NpuId from, NpuId to, Bytes size, std::uint32_t ranks);

  /// The time for which all these keep their busiest link in use. It is zero if they do not share
  /// links, and leaves out what takes one path or another as the run decides.
  [[nodiscard]] double busiest_link(std::span<const RepeatedSend> sends, std::uint32_t ranks);
  [[nodiscard]] double busiest_link(std::span<const RepeatedCall> calls);

  /// Of all the groups and pairs so far. Its memory grows with this.
  [[nodiscard]] std::size_t members() const { return members_; }

 private:
  bool has_phases_;
  bool loads_add_up_;
  ExecutionGraph graph_;
  Warnings ignored_;  ///< A simulation gives them again.
  CommLowering comm_ops_;
  TimeAlone alone_;
  LinkLoad load_;
  std::map<std::pair<std::vector<NpuId>, bool>, std::uint32_t> groups_;
  std::size_t members_ = 0;
  std::map<std::uint32_t, double> times_;  ///< By collective.
};

}  // namespace astra::simulation
