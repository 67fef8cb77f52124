#pragma once

#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "astra_core/engine/fabric_changes.hpp"
#include "topologies/network_spec.hpp"

namespace astra::simulation {

/// The timed faults of a network, as the states that its cables and its routes go through.
class LinkTimeline {
 public:
  /// Keeps a reference to the network.
  explicit LinkTimeline(const topologies::NetworkSpec& network);

  [[nodiscard]] bool empty() const { return cables_.empty(); }
  /// A cable's speeds, as shares of its usual one; 0 is down. Empty if it never changes.
  [[nodiscard]] std::span<const Since<double>> speeds(const topologies::Topology& topology,
                                                      topologies::LinkId link) const;
  /// Whether routes that cross a cable of these speeds ever leave it.
  [[nodiscard]] bool moves_routes(std::span<const Since<double>> speeds) const;
  /// The faults that the routes know of, from each time at which that changes.
  [[nodiscard]] std::vector<Since<std::vector<topologies::LinkFault>>> known_faults() const;

 private:
  struct Cable {
    topologies::LinkFault name;  ///< Its ends, and the speed that it has without its timed faults.
    std::vector<Since<double>> speeds;
  };

  /// Whether the routing notices a cable at this speed.
  [[nodiscard]] bool is_known(double speed) const;

  const topologies::NetworkSpec& network_;
  std::map<std::pair<std::string, std::string>, Cable> cables_;
};

/// A bandwidth at a share of its speed. Only a share of zero gives none.
[[nodiscard]] Bandwidth at_speed(Bandwidth usual, double speed);

}  // namespace astra::simulation
