#include "topologies/shapes/tree_tiers.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include <fmt/core.h>

namespace astra::topologies {
namespace {

std::uint32_t largest_divisor(std::uint32_t number, std::uint32_t most) {
  while (number % most != 0) --most;
  return most;
}

/// The oversubscription of the uplinks of the tier at `level`, where the leaves are 0.
double oversubscription_at(const DimensionSpec& spec, std::size_t level) {
  if (level == 0) return spec.oversubscription;
  return level <= spec.upper_oversubscription.size() ? spec.upper_oversubscription[level - 1] : 1;
}

/// The nodes of a pod, or 0 for a tree without pods. Unless its size is given, it has as many
/// leaves as a spine has ports down.
std::uint32_t nodes_of_pod(const DimensionSpec& spec, std::uint32_t rails,
                           std::uint32_t joined_rails) {
  const std::uint32_t down = spec.radix / 2;
  if (spec.pod_size == 0) return oversubscription_at(spec, 1) > 1 ? down / joined_rails * down : 0;
  if (spec.pod_size % rails == 0) return spec.pod_size / rails;
  throw InputError{spec.where,
                   fmt::format("dimension {}: pod_size {} is no whole number of nodes", spec.name,
                               format_count(spec.pod_size)),
                   fmt::format("give a multiple of {}", rails)};
}

/// Joins a tier to the one below it, whose uplinks add up to its bandwidth down over the ratio.
void lay_uplinks(const DimensionSpec& spec, std::span<const TreeTier> below, TreeTier& tier) {
  const TreeTier& lower = below.back();
  const double ratio = oversubscription_at(spec, below.size() - 1);
  const bool uses_all_ports = below.size() > 1 && ratio == 1 && spec.pod_size == 0;
  const std::uint32_t down = uses_all_ports ? spec.radix / 2 : lower.children;
  tier.fan = static_cast<std::uint32_t>(std::ceil(down / ratio));
  tier.speed = lower.speed * (down / (ratio * tier.fan));
  tier.switches = lower.switches * tier.fan;
  tier.children = divide_up(tier.nodes.value(), lower.nodes.value()) *
                  divide_up(tier.rails.value(), lower.rails.value());
}

/// Only a pod of a given size can ask for more ports than a switch has.
void check_ports(const DimensionSpec& spec, std::span<const TreeTier> tiers) {
  if (tiers.size() < 2) return;
  const std::uint32_t ports = tiers[1].children + (tiers.size() > 2 ? tiers[2].fan : 0);
  if (ports <= spec.radix) return;
  throw InputError{
      spec.where,
      fmt::format("dimension {}: a pod of {} has {} leaves, so each of its spines "
                  "needs {} ports, and has {}",
                  spec.name, format_count(spec.pod_size), tiers[1].children, ports, spec.radix),
      "raise radix or the oversubscription between pods, or lower pod_size"};
}

}  // namespace

std::vector<TreeTier> size_tiers(const DimensionSpec& spec, std::uint32_t nodes,
                                 std::uint32_t rails) {
  const std::uint32_t down = spec.radix / 2;
  const std::uint32_t joined_rails = spec.shape == Shape::rail_only ? 1 : rails;
  const std::uint32_t pod = nodes_of_pod(spec, rails, joined_rails);
  std::vector<TreeTier> tiers;
  std::uint32_t node_span = 1;
  std::uint32_t rail_span = 1;
  while (node_span < nodes || rail_span < joined_rails) {
    const bool leaf = tiers.empty();
    const bool in_pod = pod > 0 && pod < nodes && tiers.size() < 2;
    const std::uint32_t along_rail = divide_up(nodes, node_span);
    const std::uint32_t children = along_rail * divide_up(joined_rails, rail_span);
    // A tier whose uplinks are oversubscribed is the top only once a subtree has all the nodes.
    const bool is_one_pod = tiers.size() == 1 && pod >= nodes;
    const bool needs_more = in_pod || (leaf && joined_rails > 1) ||
                            (oversubscription_at(spec, tiers.size()) > 1 && !is_one_pod);
    const bool top =
        spec.tiers > 0 ? tiers.size() + 1 == spec.tiers : children <= spec.radix && !needs_more;
    if (top && children > spec.radix) {
      throw InputError{
          spec.where,
          fmt::format("dimension {}: {} tiers of {}-port switches cannot join {} NPUs", spec.name,
                      spec.tiers, spec.radix, format_count(std::int64_t{nodes} * joined_rails)),
          "raise radix or tiers, or leave tiers out to get as many as are needed"};
    }
    const std::uint32_t more_rails = leaf ? 1 : std::max(1U, down / along_rail);
    node_span = top || along_rail <= down ? nodes : node_span * down;
    rail_span = top || more_rails >= divide_up(joined_rails, rail_span) ? joined_rails
                                                                        : rail_span * more_rails;
    if (in_pod) {  // No leaf straddles two pods.
      node_span = leaf ? largest_divisor(pod, down) : pod;
      rail_span = leaf ? 1 : joined_rails;
    }
    TreeTier tier{Divisor{node_span}, Divisor{rail_span}, divide_up(nodes, node_span)};
    tier.subtrees = tier.along_rail * divide_up(rails, rail_span);
    tier.children = node_span * rail_span;
    if (!leaf) lay_uplinks(spec, tiers, tier);
    tiers.push_back(std::move(tier));
  }
  check_ports(spec, tiers);
  return tiers;
}

}  // namespace astra::topologies
