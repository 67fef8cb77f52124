#include "search/cluster/neighbourhood.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include <fmt/format.h>

#include "astra_core/facts/unit.hpp"
#include "astra_core/limits.hpp"
#include "search/cluster/bill.hpp"
#include "topologies/hardware.hpp"

namespace astra::search::design {

using simulation::Cluster;
using topologies::DimensionSpec;
using topologies::Shape;

namespace {

/// A bandwidth goes from this many times less to this many times more, by doubling.
constexpr std::int64_t kBandwidthReach = 4;

std::string key_of(const DimensionSpec& dimension, std::string_view name) {
  return fmt::format("cluster.network.{}.{}", dimension.name, name);
}

/// The most members of the outermost dimension that the limits allow, on the thinnest network.
std::uint32_t most_members(Cluster cluster, const Goal& goal, std::uint32_t npus_each) {
  cluster.network.dimensions.back().bandwidth.bytes_per_second /= kBandwidthReach;
  const auto is_affordable = [&](std::uint32_t members) {
    Cluster sized = cluster;
    try {
      topologies::resize_network(sized.network, members * npus_each);
      return bill_of(sized).is_within(goal);
    } catch (const InputError&) {
      return false;  // Its switches cannot join so many.
    }
  };
  std::uint32_t fits = 1;
  for (std::uint32_t too_many = (kMaxNpus / npus_each) + 1; fits + 1 < too_many;) {
    const std::uint32_t middle = (fits + too_many) / 2;
    (is_affordable(middle) ? fits : too_many) = middle;
  }
  return fits;
}

/// The counts of NPUs to try, from half of the most that the limits allow. Plans divide counts with
/// few odd factors best, so the outermost size is 4, 5, 6 or 7 times a power of two.
std::string counts_within(const Cluster& cluster, const Goal& goal) {
  const std::vector<DimensionSpec>& dimensions = cluster.network.dimensions;
  std::uint32_t npus_each = 1;
  for (std::size_t at = 0; at + 1 < dimensions.size(); ++at) npus_each *= dimensions[at].size;
  const std::uint32_t most = most_members(cluster, goal, npus_each);
  std::vector<std::uint32_t> counts;
  for (std::uint32_t members = (most + 1) / 2; members <= most; ++members) {
    if ((members >> std::countr_zero(members)) < 8) counts.push_back(members * npus_each);
  }
  return fmt::format("npus={}", fmt::join(counts, ","));
}

std::string bandwidths_around(const DimensionSpec& dimension) {
  const double gigabits = 8 * gigabytes_per_second(dimension.bandwidth);
  return fmt::format("{}={}Gb/s..{}Gb/s:x2", bandwidth_key(dimension), gigabits / kBandwidthReach,
                     gigabits * kBandwidthReach);
}

void add_fabrics(const DimensionSpec& outer, std::vector<std::string>& space) {
  std::vector shapes{outer.shape};
  for (const Shape shape : {Shape::rail_optimized, Shape::rail_only, Shape::fat_tree}) {
    if (shape != outer.shape) shapes.push_back(shape);
  }
  std::vector<std::string_view> names(shapes.size());
  std::ranges::transform(shapes, names.begin(),
                         [](Shape shape) { return name_of(shape, topologies::kShapes); });
  space.push_back(fmt::format("{}={}", key_of(outer, "topology"), fmt::join(names, ",")));
  std::vector ratios{1.0, 2.0, 4.0};
  if (std::ranges::count(ratios, outer.oversubscription) == 0) {
    ratios.push_back(outer.oversubscription);
  }
  // A ratio for each tier is the user's own design, and is kept.
  if (!outer.upper_oversubscription.empty()) return;
  space.push_back(fmt::format("{}={}", key_of(outer, "oversubscription"), fmt::join(ratios, ",")));
}

}  // namespace

std::string bandwidth_key(const DimensionSpec& dimension) {
  // By `BandwidthOf`.
  constexpr auto kKeys = std::to_array({"bandwidth", "link_bandwidth", "shared_bandwidth"});
  return key_of(dimension, kKeys[index_of(dimension.bandwidth_of)]);
}

void limit_to_own(Goal& goal, simulation::Settings settings, Warnings& warnings) {
  if (goal.has_limit() || is_efficiency(goal.measure.objective)) return;
  const Cluster& cluster = settings.cluster;
  const Bill bill = bill_of(cluster, settle_spares(settings, goal));
  if (bill.dollars > 0) {
    goal.budget = bill.dollars;
    warnings.add(
        WarningCode::assumed,
        fmt::format("the budget is what {} costs as it is given, {}; --budget gives another",
                    cluster.name, format_dollars(bill.dollars)));
  } else if (bill.watts > 0) {
    goal.power = bill.watts;
    warnings.add(WarningCode::assumed,
                 fmt::format("{} has no prices, so the limit is the power that it draws as it is "
                             "given, {}; --power gives another",
                             cluster.name, unit::watts.format(bill.watts)));
  }
}

std::vector<std::string> space_around(const Cluster& cluster, const Goal& goal, bool may_resize) {
  const std::vector<DimensionSpec>& dimensions = cluster.network.dimensions;
  const DimensionSpec& outer = dimensions.back();
  const topologies::Hardware hardware = topologies::count_hardware(cluster.network, cluster.prices);
  std::vector<std::string> space;
  // A budget for the network alone says nothing of the NPUs.
  const bool limits_npus =
      goal.power < kUnlimited || (goal.budget < kUnlimited && hardware.npu_dollars > 0);
  const bool resizes = may_resize && limits_npus && outer.shape != Shape::graph;
  if (resizes) space.push_back(counts_within(cluster, goal));

  const bool is_joined = outer.shape != Shape::graph && (resizes || outer.size > 1);
  if (dimensions.size() > 1 && is_joined && outer.bandwidth_of == topologies::BandwidthOf::npu) {
    add_fabrics(outer, space);
  }
  for (std::size_t at = 0; at < dimensions.size(); ++at) {
    const DimensionSpec& dimension = dimensions[at];
    const auto is_this = [&](const std::string& name) { return same_name(name, dimension.name); };
    // A built-in dimension is not varied, since more of its bandwidth would cost nothing.
    if (hardware.dimensions[at].cabling == topologies::Cabling::built_in ||
        dimension.shape == Shape::graph || std::ranges::any_of(goal.free, is_this)) {
      continue;
    }
    space.push_back(bandwidths_around(dimension));
  }
  return space;
}

}  // namespace astra::search::design
