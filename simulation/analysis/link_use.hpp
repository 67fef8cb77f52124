#pragma once

#include <span>
#include <vector>

#include "astra_core/engine/fabric_changes.hpp"
#include "simulation/cost/link_load.hpp"
#include "simulation/result.hpp"

namespace astra::simulation {

/// What crosses a link in a whole run.
struct LinkUse {
  topologies::LinkId link{};
  std::uint32_t axis = 0;
  Bandwidth bandwidth;
  double bytes = 0;  ///< The payload.
  double busy = 0;   ///< The seconds that the payload takes, with its overheads.
  /// How many links with this use the entry counts for. It is 1 unless only a slice was lowered.
  std::uint32_t count = 1;

  [[nodiscard]] double seconds() const { return busy; }
  /// Whether this link is the busier by more than rounding, so that of equal links the first wins.
  [[nodiscard]] bool is_busier_than(const LinkUse& other) const {
    return busy > other.busy * (1 + 1e-9);
  }
};

/// By resource, as `links` are. `bytes` are what each footprint carries, and `payload` is how much
/// of that is no overhead; if it is empty, all is.
[[nodiscard]] std::vector<LinkUse> link_use(const topologies::Topology& topology,
                                            const Fabric& fabric,
                                            std::span<const topologies::LinkId> links,
                                            std::span<const double> bytes,
                                            std::span<const Payload> payload = {});

[[nodiscard]] std::vector<AxisUse> axis_use(const topologies::Topology& topology,
                                            std::span<const LinkUse> links);

/// Corrects `links` and `axes` for the bytes that took detours. `bytes` and `payload` are those
/// that `link_use` was given.
void move_detoured(const topologies::Topology& topology, const Fabric& fabric,
                   std::span<const DetouredBytes> detoured, std::span<const double> bytes,
                   std::span<const Payload> payload, std::span<LinkUse> links,
                   std::span<AxisUse> axes);

/// Counts the links that hashing makes busier than any link of their axis is under spraying.
void count_collisions(std::span<const LinkUse> hashed, std::span<const AxisUse> sprayed,
                      std::span<AxisUse> axes);

}  // namespace astra::simulation
