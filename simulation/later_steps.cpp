#include "simulation/later_steps.hpp"

#include <utility>
#include <vector>

namespace astra::simulation {

bool has_timed_faults(const Settings& settings) {
  return !settings.npu_faults.empty() || !settings.cluster.network.timed_faults.empty();
}

Settings for_later_steps(Settings settings) {
  std::erase_if(settings.npu_faults,
                [](const NpuFault& fault) { return fault.end != Time::max(); });
  for (NpuFault& fault : settings.npu_faults) fault.start = {};
  topologies::NetworkSpec& network = settings.cluster.network;
  for (topologies::TimedFault& timed : std::exchange(network.timed_faults, {})) {
    if (timed.end == Time::max()) network.faults.push_back(std::move(timed.fault));
  }
  return settings;
}

}  // namespace astra::simulation
