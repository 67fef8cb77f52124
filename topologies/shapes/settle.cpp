#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "astra_core/limits.hpp"
#include "topologies/shapes/shapes.hpp"

namespace astra::topologies {
namespace {

constexpr std::uint32_t kLeastRadix = 4;
constexpr std::uint32_t kMostRadix = 4096;
constexpr double kMostOversubscription = 1e6;

[[noreturn]] void refuse_dimension(const DimensionSpec& dimension, std::string_view problem,
                                   std::string_view hint) {
  throw InputError{dimension.where, fmt::format("dimension {}: {}", dimension.name, problem), hint};
}

/// The sides with the fewest ports a router among those that carry uniform traffic at full rate:
/// two routers a group for each member of a router, and as many groups as a group has members.
std::vector<std::uint32_t> dragonfly_sides(std::uint32_t size) {
  std::vector<std::uint32_t> best{1, 1, size};
  std::uint32_t fewest_ports = size;
  for (std::uint32_t group = 2; group * group <= size; ++group) {
    if (size % group != 0) continue;
    for (std::uint32_t members = 1; 2 * members * members <= group; ++members) {
      if (group % members != 0) continue;
      const std::uint32_t routers = group / members;
      const std::uint32_t groups = size / group;
      const std::uint32_t ports = members + routers - 1 + ((groups + routers - 2) / routers);
      if (ports >= fewest_ports) continue;
      fewest_ports = ports;
      best = {members, routers, groups};
    }
  }
  return best;
}

void check_oversubscription(const DimensionSpec& dimension) {
  std::vector<double> ratios = dimension.upper_oversubscription;
  ratios.insert(ratios.begin(), dimension.oversubscription);
  for (std::size_t level = 0; level < ratios.size(); ++level) {
    if (!(ratios[level] >= 1 && ratios[level] <= kMostOversubscription)) {
      refuse_dimension(dimension, fmt::format("oversubscription {} is out of range", ratios[level]),
                       "give bandwidth down over bandwidth up: 1 is non-blocking, and 2 is 2:1");
    }
    if (ratios[level] == 1) continue;
    if (dimension.shape == Shape::dragonfly && level > 0) {
      refuse_dimension(dimension, "a dragonfly has one oversubscription, that of its global links",
                       "give one number");
    }
    if (dimension.tiers == 0 || level + 1 < dimension.tiers) continue;
    refuse_dimension(dimension,
                     dimension.tiers == 1
                         ? "one tier of switches has no uplinks to oversubscribe"
                         : fmt::format("with {} tiers of switches, tier {} has no uplinks to "
                                       "oversubscribe",
                                       dimension.tiers, level + 1),
                     "leave out tiers or oversubscription");
  }
}

/// Refuses a setting that the shape would ignore, or a value that it cannot have.
void check_options(const DimensionSpec& dimension) {
  const Shape shape = dimension.shape;
  const bool rails = shape == Shape::rail_optimized || shape == Shape::rail_only;
  const bool tree = has_tiers(shape);
  const bool sided = shape == Shape::mesh || shape == Shape::torus || shape == Shape::dragonfly ||
                     shape == Shape::graph;
  const auto refuse_unused = [&](std::string_view key, std::string_view users) {
    refuse_dimension(dimension,
                     fmt::format("{} means nothing to topology {}", key, name_of(shape, kShapes)),
                     fmt::format("leave it out, or use {}", users));
  };
  if (!sided && !dimension.sides.empty()) refuse_unused("sides", "mesh, torus, dragonfly or graph");
  if (!tree && dimension.tiers != 0)
    refuse_unused("tiers", "fat-tree, rail-optimized or rail-only");
  if (!tree && dimension.pod_size != 0) {
    refuse_unused("pod_size", "fat-tree, rail-optimized or rail-only");
  }
  if (!tree && shape != Shape::dragonfly && is_oversubscribed(dimension)) {
    refuse_unused("oversubscription", "fat-tree, rail-optimized, rail-only or dragonfly");
  }
  if (shape != Shape::graph && !dimension.reducing_switches.empty()) {
    refuse_dimension(dimension, "only a graph names the switches that reduce",
                     "give in_network_reduction as true or false");
  }
  check_oversubscription(dimension);
  if (dimension.pod_size != 0 && dimension.tiers != 0 && dimension.tiers < 3) {
    refuse_dimension(dimension, "it takes a third tier of switches to join pods",
                     "leave out tiers or pod_size");
  }
  if (tree && (dimension.radix < kLeastRadix || dimension.radix > kMostRadix)) {
    refuse_dimension(dimension, fmt::format("radix {} is out of range", dimension.radix),
                     fmt::format("a switch has from {} to {} ports", kLeastRadix, kMostRadix));
  }
  if (rails && dimension.bandwidth_of == BandwidthOf::group) {
    refuse_dimension(dimension, "rails need a link for each NPU, not a shared_bandwidth",
                     "give a bandwidth, or use fat-tree for one uplink a node");
  }
}

void check_size(const DimensionSpec& dimension) {
  const std::uint32_t size = dimension.size;
  if (size == 0 || size > kMaxNpus) {
    refuse_dimension(dimension, fmt::format("size {} is out of range", size),
                     fmt::format("give a size from 1 to {}", format_count(kMaxNpus)));
  }
  if (dimension.shape == Shape::hypercube && !std::has_single_bit(size)) {
    refuse_dimension(dimension, fmt::format("a hypercube's size is a power of two, not {}", size),
                     fmt::format("use {} or {}", std::bit_floor(size), std::bit_ceil(size)));
  }
  if (dimension.sides.empty()) return;
  if (dimension.shape == Shape::dragonfly && dimension.sides.size() != 3) {
    refuse_dimension(dimension, "a dragonfly has three sides",
                     "give the members of a router, the routers of a group, and the groups");
  }
  double product = 1;
  for (const std::uint32_t side : dimension.sides) product *= side;
  if (product != size) {
    refuse_dimension(dimension,
                     fmt::format("the sides multiply to {}, but the size is {}", product, size),
                     "change one of them, or leave the sides out");
  }
}

void check_links(const DimensionSpec& dimension) {
  if (dimension.shape != Shape::graph) {
    if (dimension.bandwidth.bytes_per_second > 0) return;
    refuse_dimension(dimension, "its bandwidth is zero", "give a rate such as 400 Gb/s");
  }
  if (dimension.graph == nullptr) {
    refuse_dimension(dimension, "a graph needs links", "list them, or name a file that does");
  }
  if (dimension.graph->npus != dimension.size) {
    refuse_dimension(dimension,
                     fmt::format("its links join {} NPUs, but the size is {}",
                                 dimension.graph->npus, dimension.size),
                     "the links of a graph fix its size");
  }
}

/// `count` ascending factors from `least`, the last as small as can be; none if there are no such.
std::vector<std::uint32_t> factors_from(std::uint32_t least, std::uint32_t size,
                                        std::size_t count) {
  if (count <= 1) return {size};
  std::vector<std::uint32_t> best;
  for (std::uint32_t side = least; std::pow(side, count) <= size; ++side) {
    if (size % side != 0) continue;
    std::vector<std::uint32_t> sides = factors_from(side, size / side, count - 1);
    if (sides.empty() || (!best.empty() && sides.back() > best.back())) continue;
    best = std::move(sides);
    best.insert(best.begin(), side);
  }
  return best;
}

}  // namespace

std::vector<std::uint32_t> even_sides(std::uint32_t size, std::size_t count) {
  return factors_from(1, size, count);
}

DimensionSpec settle(DimensionSpec dimension) {
  check_options(dimension);
  check_links(dimension);
  check_size(dimension);
  if (!dimension.sides.empty()) return dimension;
  if (dimension.shape == Shape::dragonfly) dimension.sides = dragonfly_sides(dimension.size);
  if (dimension.shape == Shape::mesh || dimension.shape == Shape::torus) {
    dimension.sides = even_sides(dimension.size, dimension.shape == Shape::mesh ? 2 : 3);
    std::erase(dimension.sides, 1U);
  }
  return dimension;
}

}  // namespace astra::topologies
