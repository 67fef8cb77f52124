#include "search/cluster/bill.hpp"

#include "simulation/forecast/power.hpp"
#include "topologies/hardware.hpp"

namespace astra::search::design {
namespace {

/// A price of zero is still a price, so that the same parts are counted.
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

Bill bill_of(const simulation::Cluster& cluster) {
  const topologies::Hardware hardware = topologies::count_hardware(cluster.network, cluster.prices);
  const simulation::PowerUse power = simulation::count_power(cluster, cluster.network);
  Bill bill{hardware.dollars.value_or(0), power.knows_npus ? power.total().full_watts : 0};
  for (std::size_t part = 0; part < topologies::kNetworkParts.size() && bill.dollars > 0; ++part) {
    bill.by_part[part] = bill.dollars - dollars_without(cluster, part);
  }
  bill.by_part.back() = hardware.npu_dollars;
  return bill;
}

}  // namespace astra::search::design
