#include "collectives/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "collectives/link_numbers.hpp"

namespace astra {

double Estimate::best_segments(double size) const {
  constexpr double kMostSegments = 64;
  const double best = (rounds - 1) * per_byte * size / std::max(fixed, 1e-12);
  return std::clamp(std::round(std::sqrt(best)), 1.0, kMostSegments);
}

Estimate estimate(const Topology& topology, std::span<const NpuId> line, CollectiveKind kind,
                  Algorithm algorithm, const CollectivePolicy& policy) {
  // Gathering retraces the links of the scattering, and so is not routed again.
  const bool retraces = (kind == CollectiveKind::all_reduce || kind == CollectiveKind::barrier) &&
                        algorithm.pattern != Pattern::tree;
  if (retraces) kind = CollectiveKind::reduce_scatter;
  const double passes = retraces ? 2 : 1;
  std::vector<Rounds> halves;
  halves.push_back(expand({kind, algorithm, size32(line)}));
  if (algorithm.pattern == Pattern::ring) {
    halves.push_back(expand({kind, algorithm, size32(line), 0, true}));
  }
  const double block = link_load({kind, algorithm, size32(line)}) /
                       static_cast<double>(halves[0].blocks * std::ssize(halves));

  Estimate total{to_seconds(policy.endpoint_delay)};
  LinkNumbers numbers;
  std::vector<double> seconds_per_byte;  // By link.
  std::vector<double> busy;
  std::vector<std::uint32_t> used;
  Route route;
  for (std::uint32_t index = 0; index < halves[0].rounds.count; ++index) {
    Time latency{};
    Round round;
    for (const Rounds& half : halves) {
      round = half.rounds.at(index);
      for (const Message& message : round.messages) {
        topology.route(line[message.from], line[message.to], route);
        latency = std::max(latency, route.latency);
        for (const Hop& hop : route.hops) {
          const std::uint32_t link = numbers.number(hop.link);
          if (link == busy.size()) {
            const Bandwidth rate = topology.link(hop.link).bandwidth;
            seconds_per_byte.push_back(1 / static_cast<double>(rate.bytes_per_second));
            busy.push_back(0);
          }
          if (busy[link] == 0) used.push_back(link);
          busy[link] += hop.share * static_cast<double>(message.blocks.count);
        }
      }
    }
    double slowest = 0;
    for (const std::uint32_t link : used) {
      slowest = std::max(slowest, passes * std::exchange(busy[link], 0) * seconds_per_byte[link]);
    }
    used.clear();

    if (policy.reduction_bandwidth != Bandwidth{} && algorithm.pattern != Pattern::in_network) {
      slowest += static_cast<double>(most_reduction_traffic(round)) /
                 static_cast<double>(policy.reduction_bandwidth.bytes_per_second);
    }
    total.fixed +=
        passes * round.repeat * (to_seconds(latency) + to_seconds(policy.endpoint_delay));
    total.per_byte += round.repeat * slowest * block;
    total.rounds += passes * round.repeat;
  }
  return total;
}

}  // namespace astra
