#include "collectives/nccl/communicator.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "collectives/nccl/ring_packing.hpp"

namespace astra::collectives::nccl {

using topologies::Route;
using topologies::Topology;

namespace {

using Numbers = std::vector<std::uint32_t>;

/// The links that some streams cross, within nodes or between them.
class Crossings {
 public:
  Crossings(const Topology& topology, bool within_nodes)
      : topology_{topology}, within_nodes_{within_nodes} {}

  void add(NpuId src, NpuId dst, double share) {
    topology_.route(src, dst, route_);
    latency_ = std::max(latency_, route_.latency);
    for (const topologies::Hop& hop : route_.hops) {
      const topologies::Link link = topology_.link(hop.link);
      if (topology_.axes()[link.axis].within_node != within_nodes_) continue;
      double& pace = paces_[hop.link];
      pace += share * hop.share / static_cast<double>(link.bandwidth.bytes_per_second);
      slowest_ = std::max(slowest_, pace);
    }
  }

  /// The rate of a stream whose share is 1.
  [[nodiscard]] double rate() const {
    return slowest_ == 0 ? std::numeric_limits<double>::infinity() : 1 / slowest_;
  }
  [[nodiscard]] double latency() const { return to_seconds(latency_); }

 private:
  const Topology& topology_;
  bool within_nodes_;
  Route route_;
  std::map<topologies::LinkId, double> paces_;  ///< Each link's seconds for a byte.
  double slowest_ = 0;
  Time latency_{};
};

/// The rings through a node's GPUs. One is enough for a switch, and GPUs that are wired to one
/// another need several.
std::vector<Ring> rings_within(const Topology& topology, std::span<const NpuId> node) {
  const std::uint32_t count = size32(node);
  Ring listed(count);
  std::iota(listed.begin(), listed.end(), 0U);
  if (count < 3) return {listed};
  Route route;
  const auto direct_rate = [&](std::uint32_t from, std::uint32_t to) {
    topology.route(node[from], node[to], route);
    if (route.hops.size() != 1) return 0.0;
    return static_cast<double>(topology.link(route.hops[0].link).bandwidth.bytes_per_second);
  };
  if (direct_rate(0, 1) == 0 && direct_rate(1, 2) == 0) return {listed};
  if (count <= kMostToPack) {
    std::vector<double> rates(std::size_t{count} * count);
    for (std::uint32_t pair = 0; pair < rates.size(); ++pair) {
      rates[pair] = direct_rate(pair / count, pair % count);
    }
    if (std::vector<Ring> packed = pack_rings(count, rates); !packed.empty()) return packed;
  }
  return {listed, {listed.rbegin(), listed.rend()}};
}

/// Measures the rings of each different node, and gives those of every node.
std::vector<std::vector<Ring>> survey_nodes(const Topology& topology, std::span<const NpuId> npus,
                                            Communicator& group) {
  const std::uint32_t per_node = topologies::npus_per_node(topology.axes());
  const Numbers& firsts = *group.first_members;
  std::map<Numbers, std::vector<Ring>> known;
  std::vector<std::vector<Ring>> rings;
  rings.reserve(group.nodes());
  Numbers local_ranks;
  for (std::uint32_t index = 0; index < group.nodes(); ++index) {
    const auto node = npus.subspan(firsts[index], firsts[index + 1] - firsts[index]);
    local_ranks.resize(node.size());
    std::ranges::transform(node, local_ranks.begin(),
                           [&](NpuId npu) { return index_of(npu) % per_node; });
    const auto [entry, is_new] = known.try_emplace(local_ranks);
    if (is_new) {
      entry->second = rings_within(topology, node);
      Crossings crossings{topology, true};
      for (const Ring& ring : entry->second) {
        for (std::size_t place = 0; place < ring.size(); ++place) {
          crossings.add(node[ring[place]], node[ring[(place + 1) % ring.size()]],
                        1.0 / size32(entry->second));
        }
      }
      group.nvlink_rate = std::min(group.nvlink_rate, crossings.rate());
      group.nvlink_latency = std::max(group.nvlink_latency, crossings.latency());
      group.largest_node = std::max(group.largest_node, size32(node));
      group.smallest_node = std::min(group.smallest_node, size32(node));
    }
    rings.push_back(entry->second);
  }
  return rings;
}

void lay_channels(const std::vector<std::vector<Ring>>& rings, Communicator& group) {
  const std::uint32_t entries = group.nodes() == 1 ? 1 : group.smallest_node;
  const std::uint32_t most_rings = size32(*std::ranges::max_element(
      rings, {}, [](const std::vector<Ring>& own) { return own.size(); }));
  for (std::uint32_t channel = 0; channel < most_rings * entries; ++channel) {
    Numbers order;
    order.reserve(group.members);
    for (const std::vector<Ring>& own : rings) {
      const Ring& ring = own[channel / entries % own.size()];
      const std::uint32_t first = size32(order);
      const auto entry = std::ranges::find(ring, channel % entries);
      std::ranges::rotate_copy(ring, entry, std::back_inserter(order));
      for (std::uint32_t& member : std::span{order}.subspan(first)) member += first;
    }
    group.channels.push_back(std::make_shared<const Numbers>(std::move(order)));
  }
}

void survey_network(const Topology& topology, std::span<const NpuId> npus, Communicator& group) {
  const Numbers& firsts = *group.first_members;
  const auto before = [&](std::uint32_t place) { return (place == 0 ? group.members : place) - 1; };
  std::uint32_t smallest = 0;
  Route route;
  for (std::uint32_t node = 0; node < group.nodes(); ++node) {
    if (firsts[node + 1] - firsts[node] == group.smallest_node) smallest = firsts[node];
    const Numbers& order = *group.channels.front();
    topology.route(npus[order[before(firsts[node])]], npus[order[firsts[node]]], route);
    const double latency = to_seconds(route.latency);
    group.mean_network_latency += latency / group.nodes();
    group.longest_network_latency = std::max(group.longest_network_latency, latency);
  }
  Crossings crossings{topology, false};
  for (const Places& order : group.channels) {
    crossings.add(npus[(*order)[before(smallest)]], npus[(*order)[smallest]],
                  1.0 / size32(group.channels));
  }
  group.network_rate = crossings.rate();
}

}  // namespace

Communicator set_up(const Topology& topology, std::span<const NpuId> npus) {
  const std::uint32_t per_node = topologies::npus_per_node(topology.axes());
  Numbers firsts;
  Numbers node_of(npus.size());
  for (std::uint32_t member = 0; member < npus.size(); ++member) {
    if (member == 0 || index_of(npus[member]) / per_node != index_of(npus[member - 1]) / per_node) {
      firsts.push_back(member);
    }
    node_of[member] = size32(firsts) - 1;
  }
  firsts.push_back(size32(npus));

  Communicator group{.members = size32(npus),
                     .first_members = std::make_shared<const Numbers>(std::move(firsts)),
                     .node_of = std::make_shared<const Numbers>(std::move(node_of)),
                     .smallest_node = size32(npus),
                     .switch_reduces = topology.axes().front().reduces,
                     .nvlink_rate = std::numeric_limits<double>::infinity(),
                     .network_rate = std::numeric_limits<double>::infinity()};
  lay_channels(survey_nodes(topology, npus, group), group);
  if (group.nodes() > 1) survey_network(topology, npus, group);
  return group;
}

}  // namespace astra::collectives::nccl
