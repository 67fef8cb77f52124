#include "tools/output/hardware.hpp"

#include <array>
#include <cmath>

#include "simulation/forecast/power.hpp"
#include "topologies/hardware.hpp"

namespace astra::tools {

using simulation::Cluster;
using topologies::Hardware;

namespace {

Facts part_facts(const topologies::PartCounts& counts, std::optional<double> dollars) {
  // Both lists are in the order of `NetworkPart`.
  constexpr std::array kKeys{"switches", "nics", "transceivers", "cables"};
  constexpr std::array kLabels{"switches", "NICs", "transceivers", "cables"};
  Facts facts;
  for (std::size_t part = 0; part < counts.size(); ++part) {
    facts.emplace_back(kKeys[part], kLabels[part],
                       Datum(counts[part]).shown_as(counts[part] == 0 ? "-" : ""));
  }
  // The cost is rounded to the cent, so that sums of fractions print short.
  const Datum cost = std::round(dollars.value_or(0) * 100) / 100;
  facts.emplace_back("cost_dollars", "cost",
                     only_if(dollars.has_value(), cost.shown_as(dollars == 0 ? "-" : "")));
  return facts;
}

Rows dimension_rows(const Hardware& hardware) {
  return each(hardware.dimensions, [&](const topologies::DimensionHardware& dimension) {
    return Facts{{"name", "part", dimension.name},
                 {"cabling", "cabling", name_of(dimension.cabling, topologies::kCablings)}} +
           part_facts(dimension.counts,
                      hardware.dollars ? std::optional{dimension.dollars} : std::nullopt);
  });
}

}  // namespace

Fact hardware_fact(const Cluster& cluster) { return hardware_fact(cluster, cluster.network); }

Fact hardware_fact(const Cluster& cluster, const topologies::NetworkSpec& part) {
  const Hardware hardware = topologies::count_hardware(part, cluster.prices);
  const simulation::PowerUse power = simulation::count_power(cluster, part);
  const bool is_priced = hardware.dollars.has_value();
  const double network_dollars = hardware.dollars.value_or(0) - hardware.npu_dollars;
  const auto watts = [&](double sum) {
    return or_null(only_if(power.knows_npus, std::round(sum)));
  };
  return {"hardware", "hardware",
          part_facts(hardware.counts, hardware.dollars) +
              Facts{{"network_cost_dollars", "cost of the network",
                     only_if(is_priced, std::round(network_dollars * 100) / 100)},
                    {"unpriced", "parts without a price", only_if(is_priced, hardware.unpriced)},
                    {"power_watts", "power at full load", watts(power.total().full_watts)},
                    {"idle_power_watts", "power when idle", watts(power.total().idle_watts)},
                    {"dimensions", "by dimension", dimension_rows(hardware)}},
          Fact::Role::opened};
}

Rows hardware_rows(const Cluster& cluster, const topologies::NetworkSpec& part) {
  const Hardware hardware = topologies::count_hardware(part, cluster.prices);
  Rows rows = dimension_rows(hardware);
  if (hardware.dollars) {
    rows.push_back(Facts{{"name", "part", counted(hardware.npus, "NPU")}} +
                   part_facts({}, hardware.npu_dollars));
  }
  if (rows.size() > 1) {
    rows.push_back(Facts{{"name", "part", "In all"}} +
                   part_facts(hardware.counts, hardware.dollars));
  }
  return rows;
}

}  // namespace astra::tools
