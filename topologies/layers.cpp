#include "topologies/layers.hpp"

#include <fmt/core.h>

#include "astra_core/limits.hpp"
#include "topologies/shapes/shapes.hpp"

namespace astra::topologies {
namespace {

std::shared_ptr<const Wiring> wire_shape(const DimensionSpec& dimension, std::uint32_t below,
                                         std::uint32_t endpoints) {
  switch (dimension.shape) {
    case Shape::switched:
      return wire_switch(dimension);
    case Shape::fully_connected:
      return wire_fully_connected(dimension);
    case Shape::ring:
    case Shape::mesh:
    case Shape::torus:
    case Shape::hypercube:
      return wire_grid(dimension);
    case Shape::fat_tree:
    case Shape::rail_optimized:
    case Shape::rail_only:
      return wire_fat_tree(dimension, below);
    case Shape::dragonfly:
      return wire_dragonfly(dimension);
    case Shape::graph:
      break;
  }
  return wire_graph(dimension, dimension.size == endpoints);
}

}  // namespace

Layer make_layer(const DimensionSpec& dimension, std::uint32_t below, std::uint32_t endpoints) {
  return {.wiring = wire_shape(dimension, below, endpoints),
          .below = Divisor{below},
          .span = Divisor{below * dimension.size},
          .spacing = Divisor{has_tiers(dimension.shape) ? 1 : below},
          .direct = dimension.shape == Shape::fat_tree ||
                    (dimension.shape == Shape::rail_optimized && !dimension.pxn),
          .reduces = dimension.in_network_reduction && can_reduce(dimension.shape)};
}

std::vector<DimensionSpec> settle_all(const NetworkSpec& spec) {
  if (spec.dimensions.empty() || spec.dimensions.size() > kMaxDimensions) {
    throw InputError{spec.dimensions.empty() ? Location{} : spec.dimensions.back().where,
                     fmt::format("the network has {} dimensions", spec.dimensions.size()),
                     fmt::format("give it from 1 to {}", kMaxDimensions)};
  }
  std::vector<DimensionSpec> settled;
  std::uint64_t npus = 1;
  bool above_shared = false;
  for (DimensionSpec dimension : spec.dimensions) {
    if (dimension.name.empty()) dimension.name = fmt::format("dim{}", settled.size());
    const auto refuse = [&](std::string_view problem, std::string_view hint) {
      throw InputError{dimension.where, fmt::format("dimension {}: {}", dimension.name, problem),
                       hint};
    };
    for (const DimensionSpec& lower : settled) {
      if (same_name(lower.name, dimension.name)) refuse("its name is taken", "rename one of them");
    }
    settled.push_back(settle(dimension));
    const bool shared = dimension.bandwidth_of == BandwidthOf::group;
    if (above_shared && !shared && dimension.size > 1) {
      refuse("it gives each NPU links of its own, above a dimension in which NPUs share an uplink",
             "give it a shared_bandwidth too, or move it further in");
    }
    above_shared = above_shared || (shared && npus > 1 && dimension.size > 1);
    npus *= dimension.size;
    if (npus > kMaxNpus) {
      refuse(fmt::format("the network passes the limit of {} NPUs", format_count(kMaxNpus)),
             "the sizes of the dimensions multiply; make one smaller");
    }
  }
  return settled;
}

}  // namespace astra::topologies
