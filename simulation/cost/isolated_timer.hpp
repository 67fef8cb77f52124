#pragma once

#include <map>
#include <memory>
#include <vector>

#include "astra_core/engine/execution_graph.hpp"

namespace astra::simulation {

/// Gives the isolated time of a collective or a send, by having the engine play it on an idle flow
/// network. The network is cut down to the links that can hold the op back, which are a handful
/// where its routes are regular, so a play takes microseconds whatever the size of the cluster.
class IsolatedTimer {
 public:
  /// The fabric may grow between calls.
  explicit IsolatedTimer(const Fabric& fabric) : fabric_{fabric} {}

  /// The time from the start of all ranks together to the end of the last.
  [[nodiscard]] Time of(std::shared_ptr<const LoweredSchedule> schedule,
                        const std::vector<FootprintId>& routes);
  /// The time until the message has arrived, on the fastest of its equal paths.
  [[nodiscard]] Time of(const Connection& send);

  /// The seconds for which one run keeps its busiest link in use.
  [[nodiscard]] double busiest_link(const LoweredSchedule& schedule,
                                    const std::vector<FootprintId>& routes);

 private:
  /// A graph with one collective, on copies of these footprints, and with no schedule yet.
  ExecutionGraph& graph_for(const std::vector<FootprintId>& routes);

  const Fabric& fabric_;
  std::vector<std::uint32_t> copies_;  ///< By resource: its copy, while `graph_for` runs.
  std::map<std::vector<FootprintId>, ExecutionGraph> graphs_;
};

}  // namespace astra::simulation
