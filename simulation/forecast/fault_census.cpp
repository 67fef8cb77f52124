#include "simulation/forecast/fault_census.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include <fmt/core.h>

#include "simulation/forecast/servers.hpp"
#include "topologies/hardware.hpp"

namespace astra::simulation::forecast {

using topologies::NetworkPart;

namespace {

constexpr std::uint32_t kUsualRackServers = 4;

struct Housing {
  std::uint32_t server_npus;
  std::uint32_t rack_npus;
  /// One fast domain spans a rack, so a spare from another rack cannot serve.
  bool is_rack_scale;
};

Housing housing_of(const Cluster& cluster, const topologies::Topology& topology) {
  const Fleet& fleet = fleet_of(cluster);
  const std::uint32_t domain = topologies::npus_per_node(topology.axes());
  const topologies::Shape shape = cluster.network.dimensions.front().shape;
  const std::uint32_t server = npus_per_server(cluster, topology);
  const bool is_rack_scale = shape == topologies::Shape::switched &&
                             cluster.network.dimensions.size() > 1 && domain > server;
  std::uint32_t rack = fleet.rack_npus;
  if (rack == 0) rack = is_rack_scale ? domain : kUsualRackServers * server;
  if (fleet.rack_npus != 0 && rack % server != 0) {
    throw InputError{
        {cluster.name},
        fmt::format("a rack of {} NPUs does not hold whole servers of {}", rack, server),
        "make rack_npus a multiple of server_npus"};
  }
  return {.server_npus = server,
          .rack_npus = std::min(rack, topology.npu_count()),
          .is_rack_scale = is_rack_scale};
}

RepairModel units_of(const topologies::Topology& topology, std::span<const NpuId> npus,
                     std::uint32_t unit_npus) {
  std::vector<std::uint32_t> ranks((topology.npu_count() + unit_npus - 1) / unit_npus);
  for (const NpuId npu : npus) ++ranks[index_of(npu) / unit_npus];
  return {.units = size32(ranks) - static_cast<std::uint32_t>(std::ranges::count(ranks, 0U)),
          .unit_npus = unit_npus,
          .unit_ranks = std::ranges::max(ranks)};
}

FaultCensus census_of(const Cluster& cluster, const topologies::Topology& topology,
                      std::span<const NpuId> npus, const topologies::NetworkSpec& in_use,
                      SpareUnit unit) {
  const Housing housing = housing_of(cluster, topology);
  const RepairModel servers = units_of(topology, npus, housing.server_npus);
  FaultCensus census{.units = servers,
                     .replaces_racks = unit == SpareUnit::automatic ? housing.is_rack_scale
                                                                    : unit == SpareUnit::rack};
  if (census.replaces_racks) {
    census.units = units_of(topology, npus, housing.rack_npus);
    census.units.idle_servers = (housing.rack_npus - census.units.unit_ranks) / housing.server_npus;
  }

  const topologies::Hardware hardware = topologies::count_hardware(in_use, {});
  const auto ranks = static_cast<double>(npus.size());
  const auto share_of_job = [&](const topologies::PartCounts& counts, NetworkPart part) {
    return static_cast<double>(counts[index_of(part)]) * ranks / hardware.npus;
  };
  const auto count = [&](FailureKind kind) -> double& { return census.parts[index_of(kind)]; };
  count(FailureKind::npu) = count(FailureKind::memory) = count(FailureKind::software) = ranks;
  count(FailureKind::server) = servers.units;
  count(FailureKind::nic) = share_of_job(hardware.counts, NetworkPart::nic);
  count(FailureKind::transceiver) = share_of_job(hardware.counts, NetworkPart::transceiver);
  count(FailureKind::network_switch) = share_of_job(hardware.counts, NetworkPart::network_switch);

  census.slow_parts[index_of(SlowKind::straggler)] = ranks;
  for (const topologies::DimensionHardware& dimension : hardware.dimensions) {
    const double all = share_of_job(dimension.counts, NetworkPart::transceiver);
    const double at_npus = std::min(2 * share_of_job(dimension.counts, NetworkPart::nic), all);
    census.slow_parts[index_of(SlowKind::npu_link)] += at_npus;
    census.slow_parts[index_of(SlowKind::switch_link)] += all - at_npus;
  }
  return census;
}

}  // namespace

FaultCensus take_fault_census(const PlacedStep& step, const topologies::NetworkSpec& in_use,
                              SpareUnit unit) {
  return census_of(step.settings().cluster, step.topology(), step.npus(), in_use, unit);
}

FaultCensus take_fault_census(const Cluster& cluster, const topologies::Topology& topology,
                              SpareUnit unit) {
  std::vector<NpuId> npus(topology.npu_count());
  for (std::uint32_t npu = 0; npu < npus.size(); ++npu) npus[npu] = NpuId{npu};
  return census_of(cluster, topology, npus, cluster.network, unit);
}

ByFailure failures_per_second(const FaultCensus& census, const Fleet& fleet,
                              std::optional<double> rate) {
  ByFailure failures = rate ? ByFailure{} : fleet.failure_rates;
  if (rate) failures[index_of(FailureKind::npu)] = *rate;
  for (std::size_t kind = 0; kind < failures.size(); ++kind) {
    failures[kind] = failures[kind] * census.parts[kind] / kYear;
  }
  return failures;
}

}  // namespace astra::simulation::forecast
