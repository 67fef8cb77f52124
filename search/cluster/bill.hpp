#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "search/cluster/goal.hpp"
#include "simulation/settings/settings.hpp"

namespace astra::search::design {

/// Each `NetworkPart`, and then the NPU.
constexpr std::size_t kPricedParts = topologies::kNetworkParts.size() + 1;

[[nodiscard]] constexpr std::string_view name_of_part(std::size_t part) {
  return part < topologies::kNetworkParts.size() ? topologies::kNetworkParts[part].name : "npu";
}

/// What a cluster costs and draws. Each figure is linear in each dimension's bandwidth.
struct Bill {
  double dollars = 0;
  double watts = 0;                            ///< At full load; 0 if the NPU's power is not known.
  std::array<double, kPricedParts> by_part{};  ///< The dollars again.

  Bill& add(const Bill& other, double factor);
  [[nodiscard]] bool is_within(const Goal& goal) const {
    return dollars <= goal.budget && watts <= goal.power;
  }
  /// What multiplies a time in the objective's score.
  [[nodiscard]] double factor_in(Objective objective) const;
  /// The cost if one part's price were multiplied by `factor`.
  [[nodiscard]] double dollars_if(std::size_t part, double factor) const {
    return dollars + ((factor - 1) * by_part[part]);
  }
};

/// Of all of the cluster, whether or not a plan uses it.
[[nodiscard]] Bill bill_of(const simulation::Cluster& cluster);

}  // namespace astra::search::design
