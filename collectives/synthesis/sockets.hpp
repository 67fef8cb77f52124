#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "collectives/synthesis/trees/link_chart.hpp"
#include "topologies/network_spec.hpp"

// A topology link by link, where the rest of the program sees it route by route.

namespace astra::collectives::synthesis {

/// What each NPU of a topology is plugged into.
struct Sockets {
  struct Cable {
    NpuId to{};
    topologies::LinkId link{};
    /// On a folded ring, the limit that the cable shares with its NPU's other link.
    std::optional<topologies::LinkId> limit;
  };

  explicit Sockets(const LinkChart& chart);

  const topologies::Topology& topology;
  std::vector<std::vector<Cable>> cables;  ///< Each NPU's working links to other NPUs.
  /// The fabrics that each NPU is plugged into. A fabric is a set of switches that are joined to
  /// one another.
  std::vector<std::vector<std::uint32_t>> fabrics;
};

/// The network as one graph without these NPUs and their links. The others are numbered anew from
/// 0.
[[nodiscard]] topologies::NetworkSpec without_npus(const topologies::NetworkSpec& network,
                                                   std::span<const NpuId> failed);

}  // namespace astra::collectives::synthesis
