#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "simulation/cost/isolated_timer.hpp"
#include "simulation/cost/link_load.hpp"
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

/// The isolated times of collectives and sends in seconds, which other traffic can only lengthen.
/// They are lowered as a simulation lowers them, and played by the engine. For one thread.
class CommCosts {
 public:
  /// Keeps references to both.
  CommCosts(const Settings& settings, const topologies::Topology& topology);

  /// Registers a group that runs alone, and returns its number. `listed` is as for
  /// `ScheduleBuilder::candidates`.
  [[nodiscard]] std::uint32_t group(std::vector<NpuId> npus, bool listed);
  /// Registers groups that run side by side, for which `auto` chooses together. Returns their
  /// numbers.
  [[nodiscard]] std::vector<std::uint32_t> siblings(std::vector<std::vector<NpuId>> groups,
                                                    bool listed);

  /// The time from a rank's call to its return. It is zero for a collective that is played message
  /// by message, since a late rank may then find that all it needs has arrived.
  [[nodiscard]] double collective(std::uint32_t group,
                                  const collectives::CollectiveRequest& request);
  /// The time until a message has arrived. `ranks` is the size of the job.
  [[nodiscard]] double send(NpuId from, NpuId to, Bytes size, std::uint32_t ranks);

  /// The time for which all these keep their busiest link in use. It is zero if the backend does
  /// not share links, and omits traffic whose path is chosen only during the run.
  [[nodiscard]] double busiest_link(std::span<const RepeatedSend> sends, std::uint32_t ranks);
  [[nodiscard]] double busiest_link(std::span<const RepeatedCall> calls);

  /// The ranks of all the groups and pairs so far. The object's memory grows with this.
  [[nodiscard]] std::size_t members() const { return members_; }

 private:
  bool has_phases_;
  bool loads_add_up_;
  ExecutionGraph graph_;
  Warnings ignored_;  ///< A simulation gives them again.
  CommLowering comm_ops_;
  IsolatedTimer isolated_;
  LinkLoad load_;
  std::map<std::pair<std::vector<NpuId>, bool>, std::uint32_t> groups_;
  std::size_t members_ = 0;
  std::map<std::uint32_t, double> times_;  ///< By collective.
};

}  // namespace astra::simulation
