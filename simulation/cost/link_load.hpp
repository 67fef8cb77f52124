#pragma once

#include <span>
#include <utility>
#include <vector>

#include "astra_core/engine/fabric.hpp"
#include "astra_core/engine/lowered_schedule.hpp"

// The bytes that transfers put on each link. They depend on what is sent, and not on when.

namespace astra::simulation {

/// Calls `visit(resource, weight)` for what a footprint loads. Equal paths carry equal shares.
void for_each_load(const Fabric& fabric, FootprintId footprint, const auto& visit) {
  const std::uint32_t paths = fabric.equal_paths(footprint);
  for (std::uint32_t path = 0; path < paths; ++path) {
    for (const Load& load : fabric.loads(FootprintId{index_of(footprint) + path})) {
      visit(load.resource, load.weight / paths);
    }
  }
}

/// The payload of a footprint's transfers, for each unit of its weight on a link within a node, and
/// on any other. The two differ because its weights include the links' overheads.
struct Payload {
  double within_node = 0;
  double between_nodes = 0;
};

/// By route: the bytes that take it in one run of the schedule.
[[nodiscard]] std::vector<double> route_bytes(const LoweredSchedule& schedule);
/// The transfers in one run of the schedule.
[[nodiscard]] double transfer_count(const LoweredSchedule& schedule);

/// Sums the bytes that transfers put on each resource of a fabric, which may grow meanwhile. The
/// bytes include any overhead that the transfers carry.
class LinkLoad {
 public:
  explicit LinkLoad(const Fabric& fabric) : fabric_{fabric} {}

  void add(FootprintId footprint, double bytes);
  /// `bytes` are by route, as `route_bytes` gives them.
  void add(std::span<const FootprintId> routes, std::span<const double> bytes, double times = 1);

  /// Calls `visit(resource, bytes, seconds)` for each resource that has a load, and clears it. The
  /// seconds are the bytes over the capacity.
  void take(const auto& visit) {
    for (const ResourceId resource : loaded_) {
      const double bytes = std::exchange(bytes_[index_of(resource)], 0);
      visit(resource, bytes,
            bytes / static_cast<double>(fabric_.resource(resource).capacity.bytes_per_second));
    }
    loaded_.clear();
  }
  /// The seconds of the busiest resource. It clears all loads.
  [[nodiscard]] double take_busiest();

 private:
  const Fabric& fabric_;
  std::vector<double> bytes_;  ///< By resource.
  std::vector<ResourceId> loaded_;
};

}  // namespace astra::simulation
