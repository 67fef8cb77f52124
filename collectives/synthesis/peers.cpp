#include "collectives/synthesis/peers.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "collectives/layout.hpp"
#include "collectives/synthesis/strong_components.hpp"

namespace astra::collectives::synthesis {
namespace {

using MemberPair = std::pair<std::uint32_t, std::uint32_t>;

/// The n-th peer, from 0, of a place on a circle. A switch has no directions; elsewhere they
/// alternate.
std::size_t nth_peer(std::size_t place, std::size_t nth, std::size_t size, bool switched) {
  if (switched) return (place + nth + 1) % size;
  const std::size_t away = (nth / 2) + 1;
  return (place + (nth % 2 == 0 ? away : size - away)) % size;
}

}  // namespace

Peers::Peers(const Sockets& sockets, std::span<const NpuId> npus)
    : sockets_{sockets}, npus_{npus.begin(), npus.end()}, by_npu_(npus.size()) {
  for (std::uint32_t member = 0; member < members(); ++member) {
    by_npu_[member] = {npus[member], member};
  }
  std::ranges::sort(by_npu_);
  for (std::uint32_t member = 0; member < members(); ++member) {
    for (const auto& [to, link, limit] : sockets.cables[index_of(npus[member])]) {
      if (const std::uint32_t peer = member_at(to); peer != kNone) {
        cables_.push_back({member, peer, link, limit});
      }
    }
  }
  std::ranges::sort(cables_);
  add_fabrics();
  add_detours();
}

std::uint32_t Peers::member_at(NpuId npu) const {
  const auto found = std::ranges::lower_bound(by_npu_, std::pair{npu, 0U});
  return found != by_npu_.end() && found->first == npu ? found->second : kNone;
}

bool Peers::has_cable(std::uint32_t src, std::uint32_t dst) const {
  const auto found = std::ranges::lower_bound(cables_, Cable{src, dst});
  return found != cables_.end() && found->src == src && found->dst == dst;
}

std::vector<std::uint32_t> Peers::islands() const {
  std::vector<MemberPair> pairs;
  pairs.reserve(cables_.size());
  for (const Cable& cable : cables_) pairs.emplace_back(cable.src, cable.dst);
  for (const Circle& circle : circles_) {
    std::uint32_t before = circle.members.back();
    for (const std::uint32_t member : circle.members) {
      pairs.emplace_back(std::exchange(before, member), member);
    }
  }
  return strong_components(members(), pairs);
}

// A fabric that spans servers gets a circle for each place in a server, since the members of one
// server have their own ways to each other, and a circle through them would leave their ports idle.
void Peers::add_fabrics() {
  std::map<std::uint32_t, std::vector<std::uint32_t>> by_fabric;
  for (const auto& [npu, member] : by_npu_) {
    for (const std::uint32_t fabric : sockets_.fabrics[index_of(npu)]) {
      by_fabric[fabric].push_back(member);
    }
  }
  // The servers come first. Their NPUs have the closest numbers, however many of them take part.
  std::map<std::uint32_t, std::vector<std::vector<std::uint32_t>>> by_span;
  for (auto& [fabric, plugged] : by_fabric) {
    const std::uint32_t span = index_of(npus_[plugged.back()]) - index_of(npus_[plugged.front()]);
    by_span[span].push_back(std::move(plugged));
  }
  for (const auto& [span, fabrics] : by_span) {
    const std::vector<std::uint32_t> island = islands();
    std::set<std::vector<NpuId>> lines;
    for (const std::vector<std::uint32_t>& plugged : fabrics) {
      const bool one_island = std::ranges::all_of(
          plugged, [&](std::uint32_t member) { return island[member] == island[plugged[0]]; });
      std::map<std::uint32_t, std::uint32_t> seen;
      std::map<std::uint32_t, std::vector<NpuId>> by_place;
      for (const std::uint32_t member : plugged) {
        by_place[one_island ? 0 : seen[island[member]]++].push_back(npus_[member]);
      }
      for (auto& [place, line] : by_place) lines.insert(std::move(line));
    }
    for (const std::vector<NpuId>& line : lines) add_circle(line, true);
  }
}

// What cables and switches leave apart is joined through NPUs outside the group, or shared uplinks.
void Peers::add_detours() {
  const auto is_joined = [](const std::vector<std::uint32_t>& island) {
    return std::ranges::max(island) == 0;
  };
  if (is_joined(islands())) return;
  const Layout layout = hierarchical_layout(sockets_.topology, npus_);
  for (std::uint32_t side = 0; side < layout.grid.sides.size(); ++side) {
    const std::vector<std::uint32_t> island = islands();
    const std::size_t stride = layout.grid.stride(side);
    for (std::uint32_t first = 0; first < members(); ++first) {
      if (layout.grid.coordinate(first, side) != 0) continue;
      std::vector<NpuId> line(layout.grid.sides[side]);
      for (std::size_t at = 0; at < line.size(); ++at)
        line[at] = layout.npus[first + (at * stride)];
      const auto is_apart = [&](NpuId npu) {
        return island[member_at(npu)] != island[member_at(line[0])];
      };
      if (std::ranges::any_of(line, is_apart)) add_circle(std::move(line), false);
    }
  }
}

void Peers::add_circle(std::vector<NpuId> npus, bool switched) {
  if (npus.size() < 2) return;
  sockets_.topology.order_ring(npus);
  Circle& circle = circles_.emplace_back(std::vector<std::uint32_t>(npus.size()), switched);
  std::ranges::transform(npus, circle.members.begin(), [&](NpuId npu) { return member_at(npu); });
}

std::uint32_t Peers::full_degree() const {
  std::uint32_t degree = 0;
  for (const Circle& circle : circles_) degree = std::max(degree, size32(circle.members) - 1);
  return degree;
}

bool Peers::joins(std::uint32_t src, std::uint32_t dst) const {
  const std::vector<std::uint32_t>& mine = sockets_.fabrics[index_of(npus_[src])];
  const std::vector<std::uint32_t>& theirs = sockets_.fabrics[index_of(npus_[dst])];
  return has_cable(src, dst) || std::ranges::find_first_of(mine, theirs) != mine.end() ||
         std::ranges::any_of(circles_, [&](const Circle& circle) {
           return !circle.switched && std::ranges::count(circle.members, src) > 0 &&
                  std::ranges::count(circle.members, dst) > 0;
         });
}

std::vector<PeerLink> Peers::unwind(std::uint32_t degree) const {
  const topologies::Topology& topology = sockets_.topology;
  std::map<MemberPair, topologies::Route> routes;
  for (const Circle& circle : circles_) {
    const std::size_t size = circle.members.size();
    for (std::size_t place = 0; place < size; ++place) {
      for (std::size_t nth = 0; nth < std::min<std::size_t>(degree, size - 1); ++nth) {
        const std::uint32_t src = circle.members[place];
        const std::uint32_t dst = circle.members[nth_peer(place, nth, size, circle.switched)];
        if (!has_cable(src, dst)) topology.route(npus_[src], npus_[dst], routes[{src, dst}]);
      }
    }
  }
  std::unordered_map<topologies::LinkId, double> users;
  for (const Cable& cable : cables_) {
    users[cable.link] = 1;
    if (cable.limit) ++users[*cable.limit];
  }
  for (const auto& [pair, route] : routes) {
    for (const topologies::Hop& hop : route.hops) users[hop.link] += hop.share;
  }
  const auto fair_rate = [&](topologies::LinkId link) {
    const auto whole = static_cast<double>(topology.link(link).bandwidth.bytes_per_second);
    return std::llround(std::clamp(whole / users[link], 1.0, 0x1p61));
  };

  std::vector<PeerLink> links;
  links.reserve(cables_.size() + routes.size());
  for (const auto& [src, dst, link, limit] : cables_) {
    if (links.empty() || links.back().src != src || links.back().dst != dst) {
      links.push_back({src, dst});
    }
    std::int64_t& rate = links.back().bandwidth.bytes_per_second;
    const std::int64_t own = std::min(fair_rate(link), fair_rate(limit.value_or(link)));
    rate = std::min<std::int64_t>(rate + own, INT64_MAX / 2);
    links.back().latency = std::max(links.back().latency, topology.link(link).latency);
  }
  for (const auto& [pair, route] : routes) {
    std::int64_t rate = INT64_MAX;
    for (const topologies::Hop& hop : route.hops)
      rate = std::min<std::int64_t>(rate, fair_rate(hop.link));
    links.push_back({pair.first, pair.second, {rate}, route.latency});
  }
  // By receiver, which is the order in which a pass goes through them.
  std::ranges::sort(links, {}, [](const PeerLink& link) { return MemberPair{link.dst, link.src}; });
  return links;
}

LinkModel timed(std::uint32_t members, std::span<const PeerLink> links, Bytes chunk) {
  std::vector<TimedLink> all;
  all.reserve(links.size());
  for (const auto& [src, dst, bandwidth, latency] : links) {
    all.push_back({src, dst, checked_sum(latency, chunk / bandwidth)});
  }
  return {members, std::move(all)};
}

}  // namespace astra::collectives::synthesis
