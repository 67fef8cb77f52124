#include "simulation/forecast/power.hpp"

#include <algorithm>

#include "simulation/settings/settings.hpp"
#include "topologies/hardware.hpp"

namespace astra::simulation {

using topologies::NetworkPart;

namespace {

/// The rest of a server over its NPUs' rating. An H100 server was measured at 8.4 kW, of which its
/// GPUs take 5.6 and its NICs and their optics 0.27.
constexpr double kHostOverNpu = 0.45;
constexpr double kHostIdleShare = 0.4;

struct UsualPower {
  NetworkPart part;
  Consumer consumer;
  Wattage full;
  double idle_share;  ///< Serial links and lasers run whether or not they carry data.
};

constexpr auto kNetworkPower = std::to_array<UsualPower>({
    {.part = NetworkPart::network_switch,
     .consumer = Consumer::network_switch,
     .full = {.watts = 747, .per = 3200_GBps},
     .idle_share = 0.8},
    {.part = NetworkPart::nic,
     .consumer = Consumer::nic,
     .full = {.watts = 24.9, .per = 50_GBps},
     .idle_share = 0.8},
    {.part = NetworkPart::transceiver,
     .consumer = Consumer::transceiver,
     .full = {.watts = 9, .per = 50_GBps},
     .idle_share = 1},
});

/// The power of `count` parts that have `bytes_per_second` together.
Draw draw_of(const PowerRating& rating, const Wattage& usual, double idle_share, double count,
             double bytes_per_second) {
  const auto watts = [&](const Wattage& each) {
    if (each.per == Bandwidth{}) return each.watts * count;
    return each.watts * bytes_per_second / static_cast<double>(each.per.bytes_per_second);
  };
  const double full = watts(rating.full.value_or(usual));
  return {.idle_watts = rating.idle ? std::min(watts(*rating.idle), full) : idle_share * full,
          .full_watts = full};
}

}  // namespace

Draw PowerUse::servers() const {
  Draw sum = parts[index_of(Consumer::npu)];
  return sum += parts[index_of(Consumer::host)];
}

Draw PowerUse::total() const {
  Draw sum;
  for (const Draw& part : parts) sum += part;
  return sum;
}

PowerUse count_power(const Cluster& cluster, const topologies::NetworkSpec& network) {
  const topologies::Hardware hardware = topologies::count_hardware(network, {});
  const Fleet& fleet = fleet_of(cluster);
  const workloads::Npu& npu = cluster.npu;
  const double npus = hardware.npus;
  const double full = npu.full_power();

  PowerUse use{.knows_npus = full > 0};
  use.parts[index_of(Consumer::npu)] = {.idle_watts = npus * std::min(npu.idle_power, full),
                                        .full_watts = npus * full};
  use.parts[index_of(Consumer::host)] =
      draw_of(fleet.power[index_of(Consumer::host)], {kHostOverNpu * std::max(npu.power, full)},
              kHostIdleShare, npus, 0);
  for (const topologies::DimensionHardware& dimension : hardware.dimensions) {
    Draw& own = use.dimensions.emplace_back();
    for (const UsualPower& usual : kNetworkPower) {
      const Draw draw = draw_of(fleet.power[index_of(usual.consumer)], usual.full, usual.idle_share,
                                static_cast<double>(dimension.counts[index_of(usual.part)]),
                                dimension.bytes_per_second[index_of(usual.part)]);
      own += draw;
      use.parts[index_of(usual.consumer)] += draw;
    }
  }
  return use;
}

}  // namespace astra::simulation
