#include "simulation/forecast/fleet.hpp"

#include "simulation/settings/settings.hpp"

namespace astra::simulation {

const Fleet& fleet_of(const Cluster& cluster) {
  static constexpr Fleet kUsual;
  return cluster.fleet ? *cluster.fleet : kUsual;
}

}  // namespace astra::simulation
