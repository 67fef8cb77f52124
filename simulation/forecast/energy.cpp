#include "simulation/forecast/energy.hpp"

#include <algorithm>

#include "simulation/forecast/power.hpp"
#include "simulation/forecast/run_model.hpp"
#include "simulation/result.hpp"
#include "topologies/hardware.hpp"

namespace astra::simulation {
namespace {

constexpr double kJoulesPerKwh = 3.6e6;

/// For how long the step's traffic would keep all the links of a dimension full.
double seconds_of_traffic(const topologies::DimensionHardware& dimension, const Result& result) {
  const double capacity = 2 * dimension.bytes_per_second[index_of(topologies::NetworkPart::cable)];
  double bytes = 0;
  for (const AxisUse& axis : result.axes) {
    if (axis.name.substr(0, axis.name.find('.')) == dimension.name) bytes += axis.bytes;
  }
  return capacity == 0 ? 0 : std::min(bytes / capacity, to_seconds(result.jobs.front().time()));
}

}  // namespace

Bill RunningCost::bill(double seconds, double steps, double spares) const {
  const double held = seconds * (1 + spares);
  Bill total{.joules = (idle_watts * held) + (step_joules * steps)};
  total.electricity_dollars = total.joules * dollars_per_joule;
  if (dollars_per_second) total.depreciation_dollars = *dollars_per_second * held;
  return total;
}

std::optional<RunningCost> running_cost(const Cluster& cluster, const Result& result) {
  const PowerUse power = count_power(cluster, result.network_in_use);
  if (!power.knows_npus) return std::nullopt;
  const topologies::Hardware hardware =
      topologies::count_hardware(result.network_in_use, cluster.prices);
  const Fleet& fleet = fleet_of(cluster);
  const JobResult& job = result.jobs.front();
  const double share = static_cast<double>(job.ranks.size()) / result.npus;

  double computing = 0;
  for (const RankResult& rank : job.ranks) computing += to_seconds(rank.compute);
  RunningCost cost{.idle_watts = share * power.total().idle_watts,
                   .step_joules = power.servers().added_by(computing / hardware.npus),
                   .dollars_per_joule = fleet.pue * fleet.dollars_per_kwh / kJoulesPerKwh};
  for (std::size_t index = 0; index < power.dimensions.size(); ++index) {
    cost.step_joules += share * power.dimensions[index].added_by(
                                    seconds_of_traffic(hardware.dimensions[index], result));
  }
  if (cluster.prices.npu) {
    cost.dollars_per_second =
        share * *hardware.dollars / (fleet.depreciation_years * forecast::kYear);
  }
  return cost;
}

}  // namespace astra::simulation
