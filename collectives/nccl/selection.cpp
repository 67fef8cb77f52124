#include "collectives/nccl/selection.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

// The figures are those of NCCL 2.30's tuning, in microseconds and GB/s. They only rank the
// choices.

namespace astra::collectives::nccl {
namespace {

using ByProtocol = std::array<double, kProtocols.size()>;
using ByNodes = std::array<double, 3>;  ///< For one node, for two, and for more.

/// The limits of one generation of GPU in NCCL's table.
struct Caps {
  double most_channels;
  double ll;  ///< LL's rate on one node.
  double ring_ll128;
  ByNodes tree;  ///< This rate and those for LL128 are of one channel.
  ByNodes tree_ll128;
  double posting;  ///< The host's time to post a send. A100 nodes have AMD hosts, which are slower.
  double plateau;  ///< Multiplies the latency of a Simple ring's all-reduce across nodes.
  double nvls = 1;  ///< Multiplies the rate through a switch that reduces.
};

constexpr std::array<Caps, kGenerations.size()> kCaps{{
    {.most_channels = 6,
     .ll = 39,
     .ring_ll128 = 20,
     .tree = {26.5, 18.5, 10},
     .tree_ll128 = {20, 20, 20},
     .posting = 1,
     .plateau = 1.9},
    {.most_channels = 12,
     .ll = 87.7,
     .ring_ll128 = 20,
     .tree = {24, 23.6, 17.8},
     .tree_ll128 = {20, 20, 20},
     .posting = 2,
     .plateau = 1.4},
    {.most_channels = 12,
     .ll = 141,
     .ring_ll128 = 36.7,
     .tree = {38.7, 41.4, 36},
     .tree_ll128 = {36.7, 36.7, 29},
     .posting = 1,
     .plateau = 1.4},
    {.most_channels = 16,
     .ll = 282,
     .ring_ll128 = 40,
     .tree = {70, 42.8, 24},
     .tree_ll128 = {55.6, 31.67, 20},
     .posting = 1,
     .plateau = 1.4,
     .nvls = kBlackwellNvlsFactor},
}};

constexpr ByProtocol kRingBase{6.6, 14, 8.4};
constexpr ByProtocol kRingInside{0.6, 1.9, 3.4};
constexpr ByProtocol kRingBetween{2.7, 4, 14};
constexpr ByProtocol kTreeBase{6.8, 14, 8.4};
constexpr ByProtocol kTreeInside{0.6, 1.25, 4};
constexpr ByProtocol kTreeBetween{5, 8.5, 14};
constexpr double kNvlsBase = 25;
constexpr double kPatBase = 8;
constexpr double kPatLevel = 4;
constexpr double kPatRank = 2.8;
constexpr double kPatShare = 0.75;

/// A tree's share of its rate at 512 B and less, at 1 KiB, at 2 KiB, and so on.
constexpr std::array<std::array<double, 21>, kProtocols.size()> kTreeDerating{{
    {1, .9, .8, .7, .7, .7, .7, .6, .5, .4, .4, .5, .6, .7, .8, .9, 1, 1, 1, 1, 1},
    {1, 1, .9, .8, .8, .8, .7, .6, .6, .6, .6, .6, .6, .8, .9, .9, .9, .9, 1, 1, 1},
    {.9, .9, .9, .9, .8, .7, .6, .6, .5, .5, .5, .5, .6, .7, .8, .7, .7, .8, .9, .9, 1},
}};

// The shares of the nominal rates that NCCL counts on.
constexpr double kNvlinkShare = 0.8;
constexpr double kNvlsShare = 0.824;
constexpr double kNetworkShare = 0.96;

class CostTable {
 public:
  CostTable(CollectiveKind kind, Bytes size, const Communicator& group, Generation generation)
      : kind_{kind},
        size_{size},
        group_{group},
        caps_{kCaps[index_of(generation)]},
        members_{static_cast<double>(group.members)},
        nodes_{static_cast<double>(group.nodes())},
        span_{std::min(group.nodes(), 3U) - 1},
        levels_{std::floor(std::log2(nodes_))},
        channels_{
            std::min<double>(span_ == 0 ? kNone : group.smallest_node * (small_node() ? 2 : 1),
                             caps_.most_channels)},
        nvlink_{kNvlinkShare * group.nvlink_rate / 1e9},
        network_{kNetworkShare * group.network_rate / 1e9},
        ll_cap_{ByNodes{caps_.ll, 39, 20.4}[span_]} {}

  [[nodiscard]] bool allows(Method method) const {
    if (method == Method::ring) return true;
    if (method == Method::pat) {
      return group_.largest_node == 1 &&
             (kind_ == CollectiveKind::all_gather || kind_ == CollectiveKind::reduce_scatter);
    }
    if (!reduces_everywhere()) return false;
    return method == Method::tree || (group_.switch_reduces && group_.smallest_node > 2 &&
                                      group_.smallest_node == group_.largest_node);
  }

  [[nodiscard]] double cost(Selection selection) const {
    if (selection.method == Method::nvls) return nvls();
    if (selection.method == Method::pat) return pat();
    return selection.method == Method::ring ? ring(selection.protocol) : tree(selection.protocol);
  }

 private:
  /// Where few GPUs of a node take part, each NIC has two channels.
  [[nodiscard]] bool small_node() const { return group_.smallest_node < 8; }
  [[nodiscard]] bool reduces_everywhere() const {
    return kind_ == CollectiveKind::all_reduce || kind_ == CollectiveKind::barrier;
  }
  [[nodiscard]] double at_rate(double rate) const {
    return static_cast<double>(size_.count) / 1e3 / rate;
  }

  /// NCCL counts on pipelining to hide all hops but one, if all its channels take the same ring.
  [[nodiscard]] double chain_latency(Protocol protocol) const {
    const std::size_t row = index_of(protocol);
    const double hop = (span_ == 0 ? kRingInside : kRingBetween)[row];
    if (group_.channels.size() == 1) return kRingBase[row] + hop;
    const double tree_hop = (span_ == 0 ? kTreeInside : kTreeBetween)[row];
    return kRingBase[row] + (members_ * (protocol == Protocol::simple ? tree_hop : hop));
  }

  [[nodiscard]] double ring(Protocol protocol) const {
    const std::size_t row = index_of(protocol);
    const bool simple = protocol == Protocol::simple;
    const double laps = reduces_everywhere() ? 2 : 1;
    const double inside =
        std::max(kRingInside[row], span_ == 0 ? 0 : caps_.posting * (simple ? 3 : 1));
    const double between = (group_.largest_node == 1 ? kTreeBetween : kRingBetween)[row];
    double latency =
        kRingBase[row] + (laps * (((members_ - nodes_) * inside) + ((nodes_ - 1) * between)));
    if (span_ > 0 && simple && reduces_everywhere() &&
        static_cast<double>(size_.count) >= 64 * channels_ * members_) {
      latency *= caps_.plateau;
    }
    const double rate = std::min(nvlink_, network_);
    const ByProtocol bus{std::min(rate / 2, ll_cap_),
                         std::min(0.92 * rate, channels_ * caps_.ring_ll128), rate};
    if (has_root(kind_)) return chain_latency(protocol) + at_rate(bus[row]);
    return latency + (at_rate(bus[row]) * laps * (members_ - 1) / members_);
  }

  [[nodiscard]] double tree(Protocol protocol) const {
    const std::size_t row = index_of(protocol);
    // Between two nodes, each direction of a NIC carries the buffer once and not twice.
    const double links = std::min(nvlink_, span_ == 1 ? 2 * network_ : network_);
    const double rate = std::min(0.92 * links, channels_ * caps_.tree[span_]);
    const ByProtocol bus{
        std::min(rate / 3.8, ll_cap_),
        std::min(rate * (span_ == 0 ? 7. / 9 : 120. / 128), channels_ * caps_.tree_ll128[span_]),
        rate};
    const auto doublings =
        static_cast<std::size_t>(std::bit_width(static_cast<std::uint64_t>(size_.count) >> 10U));
    const double derating = kTreeDerating[row][std::min(doublings, kTreeDerating[row].size() - 1)];
    const double depth =
        (((members_ / nodes_) - 1) * kTreeInside[row]) + (levels_ * kTreeBetween[row]);
    return kTreeBase[row] + (2 * depth) + at_rate(bus[row] * derating / 2);
  }

  [[nodiscard]] double nvls() const {
    const double node = group_.largest_node;
    const double rate =
        std::min(kNvlsShare * caps_.nvls * group_.nvlink_rate / 1e9 * node / (node + 1),
                 span_ == 2 ? network_ / 2 : network_);
    return kNvlsBase + (2 * levels_ * kTreeBetween.back()) + at_rate(rate * 5 / 6);
  }

  [[nodiscard]] double pat() const {
    return kPatBase + (levels_ * kPatLevel) + (members_ * kPatRank) + at_rate(kPatShare * network_);
  }

  CollectiveKind kind_;
  Bytes size_;
  const Communicator& group_;
  const Caps& caps_;
  double members_;
  double nodes_;
  std::size_t span_;  ///< The group's index in a `ByNodes`.
  double levels_;
  double channels_;
  double nvlink_;
  double network_;
  double ll_cap_;
};

}  // namespace

Selection select(CollectiveKind kind, Bytes size, const Communicator& group, Generation generation,
                 const Tuning& tuning) {
  const CostTable table{kind, size, group, generation};
  Selection best{Method::ring, tuning.protocol.value_or(Protocol::simple)};
  double least = std::numeric_limits<double>::infinity();
  for (const Named<Method>& method : kMethods) {
    if (!table.allows(method.value) || tuning.method.value_or(method.value) != method.value) {
      continue;
    }
    for (const Named<Protocol>& protocol : kProtocols) {
      const bool only_simple = method.value == Method::nvls || method.value == Method::pat;
      if (tuning.protocol.value_or(protocol.value) != protocol.value ||
          (only_simple && protocol.value != Protocol::simple)) {
        continue;
      }
      const Selection selection{method.value, protocol.value};
      if (const double cost = table.cost(selection); cost < least) {
        least = cost;
        best = selection;
      }
    }
  }
  if (std::isfinite(least) || !tuning.method) return best;
  return select(kind, size, group, generation, {.protocol = tuning.protocol});
}

}  // namespace astra::collectives::nccl
