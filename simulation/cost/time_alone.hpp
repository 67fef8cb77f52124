#pragma once

#include <map>
#include <memory>
#include <vector>

#include "astra_core/engine/execution_graph.hpp"

namespace astra::simulation {

/// Has the engine play a collective or a send on an idle flow network. The network is cut down to
/// the links that can hold it back, which are a handful where its routes are regular, so a play
/// takes microseconds whatever the size of the cluster.
class TimeAlone {
 public:
  /// The fabric may grow between calls.
  explicit TimeAlone(const Fabric& fabric) : fabric_{fabric} {}

  /// From the start of all members together to the end of the last.
  [[nodiscard]] Time of(std::shared_ptr<const LoweredSchedule> schedule,
                        const std::vector<FootprintId>& routes);
  /// Until the message has arrived, on the fastest of its equal paths.
  [[nodiscard]] Time of(const Connection& send);

  /// The seconds for which one run keeps its busiest link in use.
  [[nodiscard]] double busiest_link(const LoweredSchedule& schedule,
                                    const std::vector<FootprintId>& routes);

 private:
  /// A graph with one collective, on copies of these footprints, and no plan yet.
  ExecutionGraph& graph_for(const std::vector<FootprintId>& routes);

  const Fabric& fabric_;
  std::vector<std::uint32_t> copies_;  ///< By resource; none between uses.
  std::map<std::vector<FootprintId>, ExecutionGraph> graphs_;
};

}  // namespace astra::simulation
