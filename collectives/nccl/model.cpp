#include "collectives/nccl/model.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include <fmt/core.h>

#include "collectives/nccl/rings.hpp"

namespace astra::collectives::nccl {
namespace {

using Kind = CollectiveKind;

/// Bytes on the wire for each of payload: LL sends a flag with every 4, and LL128 with every 120.
constexpr std::array kWireBytes{2.0, 128.0 / 120, 1.0};
constexpr double kMostSegments = 64;

// A send within a node starts on few channels, and doubles them while each has too much to carry.
constexpr std::uint32_t kSendChannels = 32;
constexpr std::uint32_t kLeastSendChannels = 4;
constexpr Bytes kMostOnSendChannel = 16_MiB;

/// What an algorithm asks of the GPUs and the links, in hops and in buffers.
struct Demand {
  double hops_inside = 0;   ///< The hops within nodes on the longest chain of hops, on average.
  double hops_between = 0;  ///< That chain's hops between nodes.
  double on_nvlink = 0;     ///< What a GPU sends within its node.
  double on_network = 0;    ///< What a node takes in.
  double sent = 0;          ///< What a GPU sends in all, which LL's rate limits.
  double copied = 0;        ///< What a GPU copies within its own memory.
  bool fills = false;       ///< The whole buffer goes down a chain or a tree, in pieces.
};

/// Builds the schedule of one collective.
class Builder {
 public:
  Builder(Kind kind, Bytes size, std::uint32_t root, const Communicator& group,
          const Constants& constants)
      : kind_{kind},
        size_{size},
        root_{root},
        group_{group},
        constants_{constants},
        members_{static_cast<double>(group.members)},
        nodes_{static_cast<double>(group.nodes())},
        node_{static_cast<double>(group.largest_node)},
        levels_{static_cast<double>(std::bit_width(group.nodes() - 1))} {}

  [[nodiscard]] Transport ring_transport(Protocol protocol) const {
    const double hops = ring_hops();
    const double between = nodes_ > 1 ? hops * nodes_ / members_ : 0;
    const double sent = has_root(kind_) ? 1 : hops / members_;
    Transport transport = transport_for(protocol);
    if (nodes_ > 1) {
      transport.inside.delay += from_seconds(constants_.proxy_delay * hop_factor(protocol));
    }
    const double copied = protocol == Protocol::ll || has_root(kind_) ? 0 : 1 / members_;
    price({.hops_inside = hops - between,
           .hops_between = between,
           .on_nvlink = sent,
           .on_network = sent,
           .sent = sent,
           .copied = copied,
           .fills = has_root(kind_)},
          protocol, transport);
    return transport;
  }

  /// Every channel takes its share round its own ring.
  [[nodiscard]] Schedule ring(Protocol protocol) const {
    Transport transport = ring_transport(protocol);
    const std::uint32_t segments = has_root(kind_) ? segments_for(transport, ring_hops()) : 1;
    Schedule schedule = channel_rings(kind_, size_, root_, group_, segments);
    schedule.transport = std::move(transport);
    return schedule;
  }

  /// A chain within each node, and trees between nodes.
  [[nodiscard]] Schedule tree(Protocol protocol) const {
    return trees(Pattern::tree, node_ - 1, protocol, transport_for(protocol));
  }

  /// The switch sums a share for each GPU, trees along the rails sum those, and the switch copies.
  [[nodiscard]] Schedule nvls() const {
    Transport transport = transport_for(Protocol::simple);
    const double merged = link_load(
        {.kind = kind_, .algorithm = {Pattern::in_network}, .members = group_.largest_node});
    transport.inside = {.load = transport.inside.load / constants_.nvls_efficiency,
                        .merged = merged};
    transport.launch += from_seconds(constants_.nvls_delay);
    if (nodes_ > 1) return trees(Pattern::in_network, 1, Protocol::simple, std::move(transport));

    price({.hops_inside = 2, .on_nvlink = 2 * (node_ - 1) / node_}, Protocol::simple, transport);
    Schedule schedule = empty_schedule(std::move(transport));
    add_lane(schedule, {.kind = kind_, .algorithm = {Pattern::direct}, .members = group_.members},
             nullptr, 1);
    return schedule;
  }

  /// Parallel aggregated trees: each rank's share goes down a binomial tree of its own, and the
  /// trees' messages to one peer travel together.
  [[nodiscard]] Schedule pat() const {
    Transport transport = transport_for(Protocol::simple);
    transport.between.load /= constants_.pat_efficiency;
    transport.launch += from_seconds(members_ * constants_.pat_rank_delay);
    price(
        {.hops_between = levels_, .on_network = (members_ - 1) / members_, .copied = 1 / members_},
        Protocol::simple, transport);
    Schedule schedule = empty_schedule(std::move(transport));
    add_lane(schedule,
             {.kind = kind_, .algorithm = {Pattern::halving_doubling}, .members = group_.members},
             nullptr, 1);
    return schedule;
  }

  /// A send to another node first moves to the GPU on its rail.
  [[nodiscard]] Transport send_transport() const {
    Transport transport = transport_for(Protocol::ll);
    transport.inside.load /= constants_.p2p_efficiency;
    transport.between.load /= constants_.p2p_efficiency;
    transport.wire = 1;
    const double remote = members_ - node_;
    transport.launch += from_seconds(((node_ - 1) * constants_.peer_delay) +
                                     (remote * constants_.network_peer_delay));
    const double receivers = has_root(kind_) ? 1 : group_.smallest_node;
    price({.hops_inside = nodes_ > 1 ? 0. : 1.,
           .hops_between = nodes_ > 1 ? 1. : 0.,
           .on_nvlink = (members_ - nodes_) / members_,
           .on_network = receivers * remote / members_,
           .copied = 1 / members_},
          Protocol::simple, transport);
    return transport;
  }

  /// A send to each peer, all at once.
  [[nodiscard]] Schedule point_to_point() const {
    Schedule schedule = empty_schedule(send_transport());
    add_lane(
        schedule,
        {.kind = kind_, .algorithm = {Pattern::direct}, .members = group_.members, .root = root_},
        nullptr, 1);
    return schedule;
  }

 private:
  [[nodiscard]] double ring_hops() const {
    return (kind_ == Kind::all_reduce || kind_ == Kind::barrier ? 2 : 1) * (members_ - 1);
  }

  [[nodiscard]] double hop_factor(Protocol protocol) const {
    return std::array{1., constants_.ll128_hop_factor,
                      constants_.simple_hop_factor}[index_of(protocol)];
  }

  /// Each half of a channel's share goes up and down one of two trees over the nodes. A node
  /// gathers it at the GPU where the channel enters, in `hops` hops.
  [[nodiscard]] Schedule trees(Pattern pattern, double hops, Protocol protocol,
                               Transport transport) const {
    // An inner node of one tree is a leaf of the other, so it takes in four halves of the buffer.
    const double taken_in = std::min(nodes_ - 1, 2.0);
    price({.hops_inside = 2 * hops,
           .hops_between = 2 * levels_,
           .on_nvlink = 2 * (node_ - 1) / node_,
           .on_network = taken_in,
           .sent = 2,
           .fills = true},
          protocol, transport);
    const std::uint32_t segments = segments_for(transport, 2 * (hops + levels_));
    const std::uint32_t count = nodes_ > 1 ? 2 : 1;
    Schedule schedule = empty_schedule(std::move(transport));
    for (const Places& order : group_.channels) {
      for (std::uint32_t index = 0; index < count; ++index) {
        add_lane(schedule,
                 {.kind = kind_,
                  .algorithm = {pattern},
                  .members = group_.members,
                  .mirrored = index == 1,
                  .segments = segments,
                  .runs = group_.first_members},
                 order, count * size32(group_.channels));
      }
    }
    return schedule;
  }

  [[nodiscard]] Transport transport_for(Protocol protocol) const {
    const Constants& fitted = constants_;
    const std::array launch{1., fitted.ll128_launch_factor, fitted.simple_launch_factor};
    const std::array network{1., fitted.ll128_network_factor, fitted.simple_network_factor};
    const std::size_t row = index_of(protocol);
    return {.node_of = group_.node_of,
            .inside = {.delay = from_seconds(fitted.hop_delay * hop_factor(protocol)),
                       .load = 1 / fitted.nvlink_efficiency},
            .between = {.delay = from_seconds(fitted.network_delay * network[row]),
                        .load = 1 / fitted.network_efficiency},
            .wire = kWireBytes[row],
            .launch = from_seconds(fitted.launch_delay * launch[row])};
  }

  /// Works out the transport's times from its hops.
  void price(const Demand& demand, Protocol protocol, Transport& transport) const {
    const auto bytes = static_cast<double>(size_.count);
    const double on_wire = bytes * transport.wire;
    const double nvlink = on_wire * demand.on_nvlink * transport.inside.merged *
                          transport.inside.load / group_.nvlink_rate;
    const double network =
        on_wire * demand.on_network * transport.between.load / group_.network_rate;

    double kernel = nvlink / (nodes_ > 1 ? constants_.multi_node_share : 1);
    if (protocol == Protocol::ll) {
      const double rate = nodes_ > 1 ? constants_.network_ll_rate : constants_.ll_rate;
      kernel = std::max(kernel, bytes * demand.sent / rate);
    } else {
      kernel += std::sqrt(constants_.ramp_time * nvlink);
      kernel += bytes * demand.copied / constants_.copy_rate;
    }

    const double latency =
        (demand.hops_inside * (group_.nvlink_latency + to_seconds(transport.inside.delay))) +
        (demand.hops_between * (group_.mean_network_latency + to_seconds(transport.between.delay)));
    const double sending = std::max(nvlink, network);
    const double fill = demand.fills ? constants_.pipeline_fill * std::sqrt(latency * sending) : 0;
    const double longest_route = std::max(group_.nvlink_latency, group_.longest_network_latency);
    transport.kernel_time = from_seconds(kernel);
    transport.link_time = from_seconds(sending);
    transport.pipeline_delay = from_seconds(std::max(latency - longest_route, 0.0) + fill);
  }

  /// The number of segments that balances the hops' delay, which each segment pays, against the
  /// time to fill the hops.
  [[nodiscard]] std::uint32_t segments_for(const Transport& transport, double hops) const {
    const double hop = std::max(group_.nvlink_latency, group_.mean_network_latency) +
                       to_seconds(nodes_ > 1 ? transport.between.delay : transport.inside.delay);
    const double best = std::sqrt(hops * to_seconds(transport.link_time) / std::max(hop, 1e-12));
    return static_cast<std::uint32_t>(std::clamp(best, 1.0, kMostSegments));
  }

  [[nodiscard]] Schedule empty_schedule(Transport transport) const {
    return {.kind = kind_,
            .size = size_,
            .grid = {{group_.members}},
            .root = root_,
            .transport = std::move(transport)};
  }

  Kind kind_;
  Bytes size_;
  std::uint32_t root_;
  const Communicator& group_;
  const Constants& constants_;
  double members_;
  double nodes_;
  double node_;    ///< The members of the largest node.
  double levels_;  ///< The levels of a tree over the nodes.
};

}  // namespace

bool runs(const CollectivePolicy& policy, CollectiveKind kind) {
  return policy.kinds[index_of(kind)].by_nccl;
}

bool runs_any(const CollectivePolicy& policy) {
  return std::ranges::any_of(kCollectiveKinds,
                             [&](const auto& kind) { return runs(policy, kind.value); });
}

bool runs_all(const CollectivePolicy& policy) {
  return std::ranges::all_of(kCollectiveKinds,
                             [&](const auto& kind) { return runs(policy, kind.value); });
}

Generation generation_of(const CollectivePolicy& policy, std::string_view npu_name) {
  if (policy.nccl && policy.nccl->generation) return *policy.nccl->generation;
  return generation_named(npu_name).value_or(Generation::hopper);
}

void remove_delays(CollectivePolicy& policy) {
  Tuning tuning = policy.nccl ? *policy.nccl : Tuning{};
  for (std::size_t index = 0; index < kConstants.size(); ++index) {
    if (kConstants[index].unit == Constant::Unit::time) tuning.values[index] = 0;
  }
  policy.nccl = std::make_shared<const Tuning>(tuning);
}

bool is_point_to_point(CollectiveKind kind) {
  return kind == Kind::all_to_all || kind == Kind::gather || kind == Kind::scatter;
}

std::string describe(CollectiveKind kind, Selection selection, const Communicator& group) {
  if (is_point_to_point(kind)) return "NCCL sends";
  if (selection.method == Method::pat) return "NCCL PAT";
  if (selection.method == Method::nvls) return group.nodes() == 1 ? "NCCL NVLS" : "NCCL NVLS tree";
  return fmt::format("NCCL {} {}", name_of(selection.method, kMethods),
                     name_of(selection.protocol, kProtocols));
}

Model::Model(const topologies::Topology& healthy, const CollectivePolicy& policy,
             std::string_view npu_name, double framing)
    : topology_{healthy},
      npus_per_node_{topologies::npus_per_node(healthy.axes())},
      generation_{generation_of(policy, npu_name)},
      tuning_{policy.nccl ? *policy.nccl : Tuning{}},
      constants_{constants_for(generation_, tuning_)} {
  constants_.network_efficiency = std::min(constants_.network_efficiency / framing, 1.0);
}

Places Model::shared(const Places& list) { return lists_.try_emplace(*list, list).first->second; }

const Communicator& Model::communicator(const std::vector<NpuId>& npus) {
  const auto [entry, is_new] = communicators_.try_emplace(npus);
  if (is_new) {
    Communicator& fresh = entry->second = set_up(topology_, npus);
    fresh.first_members = shared(fresh.first_members);
    fresh.node_of = shared(fresh.node_of);
    for (Places& channel : fresh.channels) channel = shared(channel);
  }
  return entry->second;
}

Selection Model::select(CollectiveKind kind, Bytes size, const std::vector<NpuId>& npus) {
  if (is_point_to_point(kind)) return {};
  return nccl::select(kind, size, communicator(npus), generation_, tuning_);
}

Schedule Model::schedule(CollectiveKind kind, Bytes size, std::uint32_t root,
                         const std::vector<NpuId>& npus, Selection selection) {
  const Builder builder{kind, size, root, communicator(npus), constants_};
  if (is_point_to_point(kind)) return builder.point_to_point();
  switch (selection.method) {
    case Method::tree:
      return builder.tree(selection.protocol);
    case Method::nvls:
      return builder.nvls();
    case Method::pat:
      return builder.pat();
    case Method::ring:
      break;
  }
  return builder.ring(selection.protocol);
}

Transport Model::explicit_transport(CollectiveKind kind, Bytes size, std::span<const NpuId> npus,
                                    std::optional<Protocol> protocol) {
  const Layout ring = node_ring_layout(topology_, npus);
  const Communicator& group = communicator(ring.npus);
  const Builder builder{kind, size, 0, group, constants_};
  const Tuning as_ring{.method = Method::ring, .protocol = protocol ? protocol : tuning_.protocol};
  Transport transport =
      is_point_to_point(kind)
          ? builder.send_transport()
          : builder.ring_transport(nccl::select(kind, size, group, generation_, as_ring).protocol);
  std::vector<std::uint32_t> node_of;
  node_of.reserve(npus.size());
  for (const std::uint32_t member : ring.members) node_of.push_back((*group.node_of)[member]);
  transport.node_of =
      shared(std::make_shared<const std::vector<std::uint32_t>>(std::move(node_of)));
  return transport;
}

Send Model::send(NpuId src, NpuId dst, Bytes size, std::uint32_t ranks) const {
  if (index_of(src) / npus_per_node_ != index_of(dst) / npus_per_node_) {
    return {.size = scaled_size(size, 1 / constants_.network_efficiency),
            .delay = from_seconds(constants_.launch_delay + constants_.network_delay)};
  }
  std::uint32_t channels = std::max(kSendChannels / std::bit_ceil(ranks), kLeastSendChannels);
  while (channels < kSendChannels && size > kMostOnSendChannel * channels) channels *= 2;
  const double load = 1 / constants_.nvlink_efficiency;
  return {.size = scaled_size(size, load),
          .delay = from_seconds(constants_.launch_delay + constants_.hop_delay),
          .rate_cap = rate_of(channels * constants_.p2p_channel_rate * load)};
}

}  // namespace astra::collectives::nccl
