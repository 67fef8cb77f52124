#pragma once

#include <array>
#include <vector>

#include "simulation/forecast/fleet.hpp"

// A cluster's power, idle and at full load, without cooling.

namespace astra::topologies {
struct NetworkSpec;
}

namespace astra::simulation {

struct Draw {
  double idle_watts = 0;
  double full_watts = 0;

  Draw& operator+=(const Draw& other) {
    idle_watts += other.idle_watts;
    full_watts += other.full_watts;
    return *this;
  }
  /// What a load, as a share of the full one, adds to the idle power.
  [[nodiscard]] double added_by(double load) const { return load * (full_watts - idle_watts); }
};

struct PowerUse {
  std::array<Draw, kConsumers.size()> parts;  ///< By `Consumer`.
  std::vector<Draw> dimensions;               ///< The network's parts again, by dimension.
  bool knows_npus = false;  ///< If false, the NPUs' power is not given, and the total lacks it.

  [[nodiscard]] Draw servers() const;  ///< NPUs and hosts.
  [[nodiscard]] Draw total() const;
};

/// The power of `network`, which is the cluster's or a part of it, with the cluster's NPUs and
/// ratings.
[[nodiscard]] PowerUse count_power(const Cluster& cluster, const topologies::NetworkSpec& network);

}  // namespace astra::simulation
