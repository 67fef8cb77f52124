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

/// The number of sites that a resolved plan's ranks would lie in, which is 1 without local steps.
/// Empty unless all sites hold the same whole number of sharded copies of the model.
[[nodiscard]] std::optional<std::uint32_t> count_sites(const topologies::Topology& topology,
                                                       const Placer& placer, const Job& job,
                                                       workloads::Plan plan);

/// Records in a resolved plan where its ranks will lie. Refuses a plan that does not divide among
/// its sites.
void locate_plan(const topologies::Topology& topology, const Placer& placer, const Job& job,
                 workloads::Plan& plan);

/// The time and the traffic of the exchange between sites.
struct OuterExchange {
  Time of_a_fragment{};
  // The rest are means over the steps of a round.
  Time wait{};
  double sent_bytes = 0;
  std::vector<AxisUse> axes;

  /// Adds the exchange's traffic to the result of the step.
  void add_traffic_to(Result& result) const;
  /// A sentence for the result's list of assumptions.
  [[nodiscard]] std::string describe(const workloads::Plan& plan) const;
};

/// One step of a model, with its share of the wait for other sites.
struct MeanStep {
  workloads::Workload workload;
  std::optional<OuterExchange> outer;  ///< Present if the plan has several sites.
};

/// Generates the step of a located plan. `npus` has the NPU of each rank, and may be empty if the
/// plan has one site.
[[nodiscard]] MeanStep generate_mean_step(const Settings& settings, const Job& job,
                                          const topologies::Topology& topology,
                                          std::span<const NpuId> npus,
                                          const workloads::Model& model,
                                          const workloads::Plan& plan);

}  // namespace astra::simulation
