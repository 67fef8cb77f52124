#include "search/bandwidth/simulated/scaling.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "topologies/change_links.hpp"
#include "topologies/hardware.hpp"

namespace astra::search::bandwidth {

using topologies::NetworkSpec;

namespace {

constexpr double kTrickleGBps = 1e-6;

/// The most GB/s that any NPU can send into this dimension.
double most_injection(const topologies::DimensionSpec& dimension) {
  const auto alone = topologies::build_topology({{dimension}}, 1);
  Bandwidth most;
  for (std::uint32_t npu = 0; npu < alone->npu_count(); ++npu) {
    most = std::max(most, alone->injection(NpuId{npu}));
  }
  return gigabytes_per_second(most);
}

void scale_rate(Bandwidth& rate, double factor) {
  const double scaled = std::round(static_cast<double>(rate.bytes_per_second) * factor);
  if (!(scaled < 1e17)) {
    throw InputError{{},
                     fmt::format("a link would run at {:.3g} GB/s", scaled / 1e9),
                     "check the constraints: a bare bandwidth is in GB/s"};
  }
  rate = {std::max<std::int64_t>(static_cast<std::int64_t>(scaled), 1)};
}

}  // namespace

Split split_of(const NetworkSpec& network) {
  Split split;
  split.reserve(network.dimensions.size());
  double below = 1;
  for (const topologies::DimensionSpec& dimension : network.dimensions) {
    if (dimension.size == 1) {
      split.push_back(0);
    } else if (dimension.shape == topologies::Shape::graph ||
               dimension.bandwidth_of == topologies::BandwidthOf::link) {
      split.push_back(most_injection(dimension));
    } else {
      const bool shared = dimension.bandwidth_of == topologies::BandwidthOf::group;
      split.push_back(gigabytes_per_second(dimension.bandwidth) / (shared ? below : 1));
    }
    below *= dimension.size;
  }
  return split;
}

NetworkSpec with_split(NetworkSpec network, const Split& split) {
  const Split before = split_of(network);
  for (std::size_t index = 0; index < split.size(); ++index) {
    if (before[index] == 0) continue;
    const double factor = std::max(split[index], kTrickleGBps) / before[index];
    topologies::change_links(network.dimensions[index],
                             [&](auto& link) { scale_rate(link.bandwidth, factor); });
  }
  return network;
}

// A part is priced by the piece or by its rate, so two bills give the whole line.
std::optional<Linear> cost_of(const simulation::Cluster& cluster, Warnings& warnings) {
  const topologies::Hardware own = topologies::count_hardware(cluster.network, cluster.prices);
  if (own.dollars.value_or(0) == 0) return std::nullopt;
  const Split split = split_of(cluster.network);
  Split twice = split;
  for (double& rate : twice) rate *= 2;
  const topologies::Hardware doubled =
      topologies::count_hardware(with_split(cluster.network, twice), cluster.prices);

  Linear cost{.factors = std::vector<double>(split.size()), .fixed = *own.dollars};
  for (std::size_t index = 0; index < split.size(); ++index) {
    if (split[index] == 0) continue;
    const double growth = doubled.dimensions[index].dollars - own.dimensions[index].dollars;
    cost.factors[index] = growth / split[index];
    cost.fixed -= growth;
    if (growth > 0) continue;
    warnings.add(
        WarningCode::suspect,
        fmt::format(
            "no price of {} grows with its bandwidth, so more of it is free; write prices such as "
            "\"700 USD per 400 Gb/s\"",
            own.dimensions[index].name));
  }
  // A remainder that comes from rounding is no fixed cost.
  if (cost.fixed < 1e-7 * *own.dollars) cost.fixed = 0;
  if (!own.unpriced.empty()) {
    warnings.add(WarningCode::incomplete, fmt::format("the cost omits what has no price: {}",
                                                      fmt::join(own.unpriced, ", ")));
  }
  return cost;
}

}  // namespace astra::search::bandwidth
