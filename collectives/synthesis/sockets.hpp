#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "topologies/network_spec.hpp"

// A topology link by link, where the rest of the program sees it route by route.

namespace astra::synthesis {

/// What each NPU of a topology is plugged into.
struct Sockets {
  struct Cable {
    NpuId to{};
    LinkId link{};
  };

  explicit Sockets(const Topology& whole);

  const Topology& topology;
  std::vector<std::vector<Cable>> cables;  ///< By NPU: its working links to other NPUs.
  /// By NPU. A fabric is a set of switches that are joined to one another.
  std::vector<std::vector<std::uint32_t>> fabrics;
};

/// Every single link that works, with no pools.
[[nodiscard]] LinkGraph single_links(NetworkSpec network);

/// Its groups of NPUs share an uplink, which no link joins to them.
[[nodiscard]] bool has_shared_uplink(const NetworkSpec& network);

/// The network as one graph without these NPUs and their links. The others close ranks.
[[nodiscard]] NetworkSpec without_npus(const NetworkSpec& network, std::span<const NpuId> failed);

}  // namespace astra::synthesis
