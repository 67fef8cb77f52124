#include "topologies/routing/shortest_paths.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace astra::topologies {
namespace {

constexpr std::uint32_t kMostGraphPaths = 1024;
/// About what a search between two vertices looks at.
constexpr std::size_t kArcsOfAPair = 128;
/// A smaller group is not worth the search for symmetries.
constexpr std::size_t kFewestToRotate = 17;

using Steps = std::span<const PathFinder::Step>;

/// The fewest turns that can be dealt out in proportion to the steps' shares, within the limit.
std::uint32_t turns_among(Steps steps) {
  for (std::uint32_t turns = size32(steps); turns < kMostGraphPaths; ++turns) {
    if (std::ranges::all_of(steps, [&](const PathFinder::Step& step) {
          return std::abs((step.share * turns) - std::round(step.share * turns)) < 1e-9;
        })) {
      return turns;
    }
  }
  return std::max(size32(steps), kMostGraphPaths);
}

const PathFinder::Step& choose_step(Steps steps, Pick& pick) {
  const auto differ = [](const auto& first, const auto& second) {
    return first.share != second.share;
  };
  if (std::ranges::adjacent_find(steps, differ) == steps.end()) {
    return steps[pick.choose(size32(steps))];
  }
  // Strides of the golden ratio mix the steps, so that even a few turns are in proportion.
  const std::uint32_t turns = turns_among(steps);
  auto stride = static_cast<std::uint64_t>(turns / std::numbers::phi);
  while (std::gcd(stride, turns) != 1) ++stride;
  double place = (static_cast<double>(pick.choose(turns) * stride % turns) + 0.5) / turns;
  for (const PathFinder::Step& step : steps) {
    place -= step.share;
    if (place < 0) return step;
  }
  return steps.back();
}

}  // namespace

ShortestPaths::ShortestPaths(std::uint32_t vertices, std::uint32_t endpoints,
                             std::span<const NumberedWire> wires)
    : graph_{vertices, endpoints, wires},
      finder_{graph_},
      amounts_(vertices),
      loads_(wires.size()) {
  for (const ArcGraph::Arc& arc : graph_.arcs()) widest_ = std::max(widest_, arc.capacity);
}

void ShortestPaths::walk(std::uint32_t src, double first, const auto& cross) const {
  reached_.assign(1, src);
  amounts_[src] = first;
  for (std::size_t index = 0; index < reached_.size(); ++index) {
    const std::uint32_t vertex = reached_[index];
    for (const PathFinder::Step& step : finder_.steps(vertex)) {
      const bool is_new = amounts_[step.to] == 0;
      cross(vertex, step);
      if (is_new && amounts_[step.to] != 0) reached_.push_back(step.to);
    }
  }
  for (const std::uint32_t vertex : reached_) amounts_[vertex] = 0;
}

void ShortestPaths::spray(std::uint32_t src, std::uint32_t dst, Trail trail) const {
  const std::scoped_lock lock{mutex_};
  finder_.find(src, dst);
  walk(src, 1, [&](std::uint32_t vertex, const PathFinder::Step& step) {
    const double share = amounts_[vertex] * step.share;
    if (share > 0) trail.add(graph_.arcs()[step.arc].id, share);
    amounts_[step.to] += share;
  });
  trail.wait(finder_.junction(src).latency);
}

void ShortestPaths::spray_all(Parties senders, Parties receivers, Trail trail) const {
  const auto is_same = [&](const Party& sender, const Party& receiver) {
    return sender.member == receiver.member && sender.count == senders.front().count &&
           receiver.count == sender.count;
  };
  const bool seeks_symmetry =
      receivers.size() >= kFewestToRotate && std::ranges::equal(senders, receivers, is_same);
  const std::scoped_lock lock{mutex_};
  std::vector<ArcLoad> arcs;
  trail.wait(seeks_symmetry ? load_arcs_by_symmetry(senders, arcs)
                            : load_arcs(senders, receivers, arcs));
  for (const auto& [arc, pairs] : arcs) trail.add(graph_.arcs()[arc].id, pairs);
}

// The load is the same on all the arcs of an orbit. So it is the mean there of what the receivers
// put on them, and like receivers have the same mean.
Time ShortestPaths::load_arcs_by_symmetry(Parties parties, std::vector<ArcLoad>& arcs) const {
  if (!rotations_) rotations_ = find_rotations(graph_);
  std::vector<std::span<const std::uint32_t>> vertex_maps;
  std::vector<std::span<const std::uint32_t>> arc_maps;
  for (const GraphSymmetry& rotation : *rotations_) {
    const auto stays = [&](const Party& party) {
      return std::ranges::binary_search(parties, rotation.vertices[party.member], {},
                                        &Party::member);
    };
    if (!std::ranges::all_of(parties, stays)) continue;
    vertex_maps.emplace_back(rotation.vertices);
    arc_maps.emplace_back(rotation.arcs);
  }

  std::vector<bool> seen(graph_.endpoints());
  std::vector<std::uint32_t> orbit;
  std::vector<Party> receivers;
  for (const auto& [member, count] : parties) {
    if (seen[member]) continue;
    trace_orbit(member, vertex_maps, seen, orbit);
    receivers.push_back({member, count * size32(orbit)});
  }
  std::vector<ArcLoad> uneven;
  const Time longest = load_arcs(parties, receivers, uneven);

  for (const auto& [arc, pairs] : uneven) loads_[arc] = pairs;
  seen.assign(graph_.arcs().size(), false);
  for (const ArcLoad& load : uneven) {
    if (seen[load.arc]) continue;
    trace_orbit(load.arc, arc_maps, seen, orbit);
    double sum = 0;
    for (const std::uint32_t arc : orbit) sum += std::exchange(loads_[arc], 0);
    for (const std::uint32_t arc : orbit) arcs.push_back({arc, sum / size32(orbit)});
  }
  return longest;
}

Time ShortestPaths::load_arcs(Parties senders, Parties receivers,
                              std::vector<ArcLoad>& arcs) const {
  std::vector<std::uint32_t> loaded;
  const auto cross = [&](std::uint32_t vertex, const PathFinder::Step& step) {
    const double pairs = amounts_[vertex] * step.share;
    if (loads_[step.arc] == 0 && pairs > 0) loaded.push_back(step.arc);
    loads_[step.arc] += pairs;
    amounts_[step.to] += pairs;
  };
  Time longest{};
  for (const auto& [dst, received] : receivers) {
    if (senders.size() * kArcsOfAPair < graph_.arcs().size()) {
      for (const auto& [src, sent] : senders) {
        if (src == dst) continue;
        finder_.find(src, dst);
        walk(src, sent * received, cross);
        longest = std::max(longest, finder_.junction(src).latency);
      }
      continue;
    }
    const std::span<const std::uint32_t> vertices = finder_.find_all(dst);
    for (const auto& [src, sent] : senders) {
      amounts_[src] = sent * received;
      longest = std::max(longest, finder_.junction(src).latency);
    }
    for (auto vertex = vertices.rbegin(); vertex != vertices.rend(); ++vertex) {
      if (amounts_[*vertex] == 0) continue;
      for (const PathFinder::Step& step : finder_.steps(*vertex)) cross(*vertex, step);
      amounts_[*vertex] = 0;
    }
  }
  for (const std::uint32_t arc : loaded) arcs.push_back({arc, std::exchange(loads_[arc], 0)});
  return longest;
}

// A path comes round once in the product of the turns at the vertices along it.
std::uint32_t ShortestPaths::path_count(std::uint32_t src, std::uint32_t dst) const {
  const std::scoped_lock lock{mutex_};
  finder_.find(src, dst);
  std::uint32_t count = 1;
  std::uint32_t period = 1;  // Of the paths that leave the vertex at hand.
  walk(src, 1, [&](std::uint32_t vertex, const PathFinder::Step& step) {
    if (const Steps steps = finder_.steps(vertex); &step == steps.data()) {
      period = static_cast<std::uint32_t>(amounts_[vertex]) *
               std::min(turns_among(steps), kMostGraphPaths);
    }
    const auto known = std::max(static_cast<std::uint32_t>(amounts_[step.to]), 1U);
    const std::uint32_t common = std::min(common_period(known, period), kMostGraphPaths);
    amounts_[step.to] = common;
    if (step.to == dst) count = common;
  });
  return count;
}

void ShortestPaths::path(std::uint32_t src, std::uint32_t dst, Pick pick, Trail trail) const {
  const std::scoped_lock lock{mutex_};
  finder_.find(src, dst);
  pick = pick.shifted(src);
  for (std::uint32_t at = src; at != dst;) {
    const ArcGraph::Arc& arc = graph_.arcs()[choose_step(finder_.steps(at), pick).arc];
    trail.add(arc.id);
    trail.wait(arc.latency);
    at = arc.dst;
  }
}

double ShortestPaths::distance(std::uint32_t src, std::uint32_t dst) const {
  // Slowness is whole, on a scale where the widest link has 64, so that equal sums are ties.
  constexpr double kLeastSlowness = 64;
  constexpr double kMostSlowness = 0x1p18;
  if (src == dst) return 0;
  const std::scoped_lock lock{mutex_};
  finder_.find(src, dst);
  double slowness = 0;
  for (std::uint32_t at = src; at != dst;) {
    const PathFinder::Junction& junction = finder_.junction(at);
    at = junction.meeting;
    slowness += (junction.links - finder_.junction(at).links) *
                std::round(std::min(kLeastSlowness * widest_ / junction.capacity, kMostSlowness));
  }
  return finder_.junction(src).links + (slowness * 0x1p-40);
}

}  // namespace astra::topologies
