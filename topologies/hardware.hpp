#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "topologies/network_spec.hpp"

// A cluster's bill of materials.

namespace astra::topologies {

/// How many there are of each `NetworkPart`.
using PartCounts = std::array<std::int64_t, kNetworkParts.size()>;

/// The parts of one dimension, and their cost.
struct DimensionHardware {
  std::string name;
  Cabling cabling{};  ///< Never automatic.
  PartCounts counts{};
  /// By `NetworkPart`: the one-way bandwidth that those parts have together.
  std::array<double, kNetworkParts.size()> bytes_per_second{};
  double dollars = 0;
};

/// The NPUs and the network parts of a cluster, and their cost.
struct Hardware {
  std::uint32_t npus = 0;
  double npu_dollars = 0;
  std::vector<DimensionHardware> dimensions;
  PartCounts counts{};            ///< Over all dimensions.
  std::optional<double> dollars;  ///< The cost of it all, if the cluster has any price.
  /// What is counted and has no price, and so adds nothing: "npu", "rail.cable".
  std::vector<std::string> unpriced;
};

[[nodiscard]] inline bool has_any(const PartPrices& prices) {
  return std::ranges::any_of(prices, [](const auto& price) { return price.has_value(); });
}

/// Counts the whole network as it was bought: with idle NPUs, and with links that have failed.
[[nodiscard]] Hardware count_hardware(const NetworkSpec& network, const Prices& prices);

}  // namespace astra::topologies
