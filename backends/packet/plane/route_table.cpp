#include "backends/packet/plane/route_table.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace astra::backends {
namespace {

/// Next hops with unequal shares are repeated in a table of about this many, as switches do.
constexpr double kWeightedSlots = 32;
/// The longest route is sought among so many destinations, from two sources.
constexpr std::uint32_t kProbedNpus = 256;

}  // namespace

Time latency_of(const PortGraph& graph, std::span<const std::uint32_t> ports) {
  Time latency{};
  for (const std::uint32_t port : ports) latency = checked_sum(latency, graph.ports[port].latency);
  return latency;
}

RouteTable::RouteTable(const PortGraph& graph)
    : graph_{graph}, reached_(graph.vertices), onward_(graph.vertices) {}

void RouteTable::find(std::uint32_t src, std::uint32_t dst, std::uint32_t via) {
  constexpr double kAll = 1 - 1e-9;
  graph_.route(src, dst, via, route_);
  stretches_.clear();
  std::size_t first = 0;
  for (std::size_t index = 0; index < route_.size(); ++index) {
    double& reached = reached_[graph_.ports[route_[index].port].to];
    reached += route_[index].share;
    if (reached < kAll && index + 1 < route_.size()) continue;
    stretches_.push_back(Stretch{route_}.subspan(first, index + 1 - first));
    for (const PortShare& hop : stretches_.back()) reached_[graph_.ports[hop.port].to] = 0;
    first = index + 1;
  }
}

std::span<const RouteTable::Stretch> RouteTable::packet_stretches() const {
  const auto is_fluid = [&](Stretch stretch) {
    return std::ranges::all_of(stretch,
                               [&](PortShare hop) { return graph_.ports[hop.port].fluid; });
  };
  std::span<const Stretch> kept = stretches_;
  while (!kept.empty() && is_fluid(kept.front())) kept = kept.subspan(1);
  while (!kept.empty() && is_fluid(kept.back())) kept = kept.first(kept.size() - 1);
  return kept;
}

std::vector<std::uint32_t> RouteTable::first_path(std::span<const Stretch> stretches) const {
  std::vector<std::uint32_t> ports;
  for (const Stretch stretch : stretches) {
    std::uint32_t at = graph_.ports[stretch.front().port].from;
    for (const PortShare& hop : stretch) {
      if (graph_.ports[hop.port].from != at) continue;
      ports.push_back(hop.port);
      at = graph_.ports[hop.port].to;
    }
  }
  return ports;
}

NextHops RouteTable::store_choice(std::span<const PortShare> choices) {
  double total = 0;
  for (const PortShare& hop : choices) total += hop.share;
  const auto [least, most] = std::ranges::minmax(choices, {}, &PortShare::share);
  const double slots = std::max(kWeightedSlots, 4.0 * static_cast<double>(choices.size()));
  choice_.clear();
  std::uint64_t hash = 0;
  for (const PortShare& hop : choices) {
    const NextHop next{.port = hop.port, .onward = onward_[graph_.ports[hop.port].to]};
    const bool is_even = most.share < 1.001 * least.share;
    const auto times = is_even ? 1 : std::max(std::lround(slots * hop.share / total), 1L);
    choice_.insert(choice_.end(), static_cast<std::size_t>(times), next);
    hash = mix(hash, (std::uint64_t{next.port} << 32U) | next.onward.first);
  }
  for (auto [entry, end] = stored_.equal_range(hash); entry != end; ++entry) {
    const NextHops known = entry->second;
    if (std::ranges::equal(choice_, std::span{hops_}.subspan(known.first, known.count)))
      return known;
  }
  const NextHops fresh{.first = size32(hops_), .count = size32(choice_)};
  hops_.insert(hops_.end(), choice_.begin(), choice_.end());
  stored_.emplace(hash, fresh);
  sets_.push_back(fresh);
  return fresh;
}

// This goes from the destination backwards, so that a vertex's next hops are stored before it is.
NextHops RouteTable::store(std::span<const Stretch> stretches) {
  NextHops onward;
  std::vector<PortShare> hops;
  for (auto stretch = stretches.rbegin(); stretch != stretches.rend(); ++stretch) {
    const auto from = [&](PortShare hop) { return graph_.ports[hop.port].from; };
    // A vertex's place is that of its first hop, which follows all the hops into it.
    hops.assign(stretch->begin(), stretch->end());
    for (std::size_t index = hops.size(); index-- > 0;) {
      reached_[from(hops[index])] = static_cast<double>(index);
    }
    const auto place = [&](PortShare hop) { return reached_[from(hop)]; };
    if (!std::ranges::is_sorted(hops, {}, place)) std::ranges::stable_sort(hops, {}, place);
    for (const PortShare& hop : hops) reached_[from(hop)] = 0;

    onward_[graph_.ports[stretch->back().port].to] = onward;
    for (std::size_t end = hops.size(); end > 0;) {
      std::size_t first = end - 1;
      while (first > 0 && from(hops[first - 1]) == from(hops[first])) --first;
      onward = onward_[from(hops[first])] = store_choice(Stretch{hops}.subspan(first, end - first));
      end = first;
    }
  }
  return onward;
}

PacketRoute RouteTable::add(std::uint32_t src, std::uint32_t dst, std::uint32_t via,
                            std::uint32_t ack_via, std::vector<PortShare>& fluid) {
  find(src, dst, via);
  const std::span<const Stretch> kept = packet_stretches();
  PacketRoute route;
  fluid.clear();
  for (const Stretch& stretch : stretches_) {
    if (!kept.empty() && &stretch >= kept.data() && &stretch <= &kept.back()) continue;
    fluid.insert(fluid.end(), stretch.begin(), stretch.end());
    route.fluid_latency += latency_of(graph_, first_path({&stretch, 1}));
  }
  if (kept.empty()) return route;
  route.out = store(kept);

  // The connection is between the NPUs at which packets enter and leave, which may be relays.
  const std::uint32_t entry = graph_.ports[kept.front().front().port].from;
  const std::uint32_t exit = graph_.ports[kept.back().back().port].to;
  find(exit < graph_.npus ? exit : dst, entry < graph_.npus ? entry : src, ack_via);
  const std::span<const Stretch> back = packet_stretches();
  route.back = store(back.empty() ? stretches_ : back);
  return route;
}

std::vector<bool> RouteTable::avoid(const std::vector<bool>& is_down) {
  if (usual_hops_.empty()) usual_hops_ = hops_;
  hops_ = usual_hops_;
  std::vector<bool> is_cut_off(hops_.size());  // By the first hop of a set.
  const auto is_dead = [&](const NextHop& hop) {
    return is_down[hop.port] || is_cut_off[hop.onward.first];
  };
  for (const NextHops set : sets_) {
    const std::span slots = std::span{hops_}.subspan(set.first, set.count);
    choice_.assign(slots.begin(), slots.end());
    std::erase_if(choice_, is_dead);
    is_cut_off[set.first] = choice_.empty();
    if (choice_.empty()) continue;
    std::size_t turn = mix(0, set.first) % choice_.size();
    for (NextHop& slot : slots) {
      if (is_dead(slot)) slot = choice_[turn++ % choice_.size()];
    }
  }
  return is_cut_off;
}

std::vector<std::uint32_t> RouteTable::path(NextHops from, std::uint32_t hash) const {
  std::vector<std::uint32_t> ports;
  while (from.count > 0) {
    const NextHop& hop = hops_[from.hashed(hash)];
    ports.push_back(hop.port);
    from = hop.onward;
  }
  return ports;
}

void RouteTable::add_ports(NextHops from, std::vector<std::uint32_t>& ports) {
  visits_.resize(hops_.size());
  ++walks_;
  std::vector<NextHops> open{from};
  while (!open.empty()) {
    const NextHops choice = open.back();
    open.pop_back();
    for (const NextHop& hop : std::span{hops_}.subspan(choice.first, choice.count)) {
      ports.push_back(hop.port);
      if (std::exchange(visits_[hop.onward.first], walks_) != walks_) open.push_back(hop.onward);
    }
  }
}

std::vector<std::uint32_t> RouteTable::longest_route() {
  std::vector<std::uint32_t> longest;
  const std::uint32_t stride = (graph_.npus + kProbedNpus - 1) / kProbedNpus;
  std::uint32_t farthest = 0;
  for (int sweep = 0; sweep < 2; ++sweep) {
    const std::uint32_t src = farthest;
    for (std::uint32_t back = 0; back < graph_.npus; back += stride) {
      const std::uint32_t dst = graph_.npus - 1 - back;
      find(src, dst, kNone);
      std::vector<std::uint32_t> ports = first_path(packet_stretches());
      if (std::pair{latency_of(graph_, ports), ports.size()} >
          std::pair{latency_of(graph_, longest), longest.size()}) {
        longest = std::move(ports);
        farthest = dst;
      }
    }
  }
  return longest;
}

}  // namespace astra::backends
