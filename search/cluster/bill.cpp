#include "search/cluster/bill.hpp"

#include <memory>

#include "simulation/forecast/options.hpp"
#include "simulation/forecast/power.hpp"
#include "simulation/forecast/spares.hpp"
#include "topologies/hardware.hpp"

namespace astra::search::design {
namespace {

/// The cluster's cost if one kind of part were free. Its price becomes zero and is not removed, so
/// that the same parts are counted.
double dollars_without(simulation::Cluster cluster, std::size_t part) {
  const auto give_away = [part](topologies::PartPrices& prices) {
    if (prices[part]) prices[part]->dollars = 0;
  };
  give_away(cluster.prices.parts);
  for (topologies::DimensionSpec& dimension : cluster.network.dimensions)
    give_away(dimension.prices);
  return topologies::count_hardware(cluster.network, cluster.prices).dollars.value_or(0);
}

}  // namespace

Bill& Bill::add(const Bill& other, double factor) {
  dollars += factor * other.dollars;
  watts += factor * other.watts;
  for (std::size_t part = 0; part < kPricedParts; ++part) {
    by_part[part] += factor * other.by_part[part];
  }
  return *this;
}

double Bill::factor_in(Objective objective) const {
  if (objective == Objective::perf_per_cost) return dollars;
  return objective == Objective::perf_per_watt ? watts : 1;
}

Bill bill_of(const simulation::Cluster& cluster, std::uint32_t spare_npus) {
  const topologies::Hardware hardware = topologies::count_hardware(cluster.network, cluster.prices);
  const simulation::PowerUse power = simulation::count_power(cluster, cluster.network);
  const simulation::Draw draw = power.knows_npus ? power.total() : simulation::Draw{};
  Bill bill{.dollars = hardware.dollars.value_or(0), .watts = draw.full_watts};
  for (std::size_t part = 0; part < topologies::kNetworkParts.size() && bill.dollars > 0; ++part) {
    bill.by_part[part] = bill.dollars - dollars_without(cluster, part);
  }
  bill.by_part.back() = hardware.npu_dollars;

  Bill at_rest = bill;
  at_rest.watts = draw.idle_watts;
  return bill.add(at_rest, static_cast<double>(spare_npus) / hardware.npus);
}

std::uint32_t settle_spares(simulation::Settings& settings, const Goal& goal) {
  simulation::ForecastOptions options = simulation::forecast_options_of(settings);
  if (!options.spares && goal.measure.objective != Objective::time_to_train) return 0;
  options.spares = simulation::forecast::spare_npus_to_keep(settings);
  settings.forecast = std::make_shared<const simulation::ForecastOptions>(options);
  return *options.spares;
}

}  // namespace astra::search::design
