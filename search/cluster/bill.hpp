#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "search/cluster/goal.hpp"
#include "simulation/settings/settings.hpp"

namespace astra::search::design {

/// The kinds of part that have a price: each `NetworkPart`, and then the NPU.
constexpr std::size_t kPricedParts = topologies::kNetworkParts.size() + 1;

[[nodiscard]] constexpr std::string_view name_of_part(std::size_t part) {
  return part < topologies::kNetworkParts.size() ? topologies::kNetworkParts[part].name : "npu";
}

/// What a cluster costs and draws. Each figure is linear in each dimension's bandwidth.
struct Bill {
  double dollars = 0;
  double watts = 0;                            ///< At full load; 0 if the NPU's power is not known.
  std::array<double, kPricedParts> by_part{};  ///< The dollars, by kind of part.

  /// Adds `factor` times each of the other bill's figures.
  Bill& add(const Bill& other, double factor);
  [[nodiscard]] bool is_within(const Goal& goal) const {
    return dollars <= goal.budget && watts <= goal.power;
  }
  /// The figure that multiplies a time in the objective's score: the cost, the power or 1.
  [[nodiscard]] double factor_in(Objective objective) const;
  /// The cost if one part's price were multiplied by `factor`.
  [[nodiscard]] double dollars_if(std::size_t part, double factor) const {
    return dollars + ((factor - 1) * by_part[part]);
  }
};

/// The bill of the whole cluster, whether or not a plan uses all of it, and of its spares. As in a
/// forecast, a spare is an idle NPU with its share of the network.
[[nodiscard]] Bill bill_of(const simulation::Cluster& cluster, std::uint32_t spare_npus = 0);

/// Returns the spare NPUs that a design must pay for, and makes its forecast use just those. It has
/// none unless the settings ask for them or the objective counts failures.
std::uint32_t settle_spares(simulation::Settings& settings, const Goal& goal);

}  // namespace astra::search::design
