#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "simulation/lowering/placement.hpp"
#include "simulation/result.hpp"

// Training across sites (DiLoCo). The sites are the members of the network's outermost dimension.
// A round of local steps would take hundreds of times as long to play as one step, so the engine
// plays the sites' exchange once, and each step then ends with its share of the wait for that.

namespace astra::simulation {

/// The sites that a resolved plan's ranks would lie in; 1 without local steps. Nothing unless each
/// has as many whole sharded copies of the model.
[[nodiscard]] std::optional<std::uint32_t> count_sites(const topologies::Topology& topology,
                                                       const Placer& placer, const Job& job,
                                                       workloads::Plan plan);

/// Tells a resolved plan where its ranks will lie, and refuses one that its sites cannot share.
void locate_plan(const topologies::Topology& topology, const Placer& placer, const Job& job,
                 workloads::Plan& plan);

/// What the sites' exchanges come to.
struct OuterExchange {
  Time of_a_fragment{};
  // The rest are means over the steps of a round.
  Time wait{};
  double sent_bytes = 0;
  std::vector<AxisUse> axes;

  /// Adds its traffic to that of the step's own result.
  void add_traffic_to(Result& result) const;
  /// A sentence for the assumptions.
  [[nodiscard]] std::string describe(const workloads::Plan& plan) const;
};

struct MeanStep {
  workloads::Workload workload;
  std::optional<OuterExchange> outer;  ///< If the plan has several sites.
};

/// The step of a located plan. `npus` has the NPU of each rank; a plan of one site needs none.
[[nodiscard]] MeanStep generate_mean_step(const Settings& settings, const Job& job,
                                          const topologies::Topology& topology,
                                          std::span<const NpuId> npus,
                                          const workloads::Model& model,
                                          const workloads::Plan& plan);

}  // namespace astra::simulation
