#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "astra_core/names.hpp"
#include "astra_core/units.hpp"

// What a network is built from, and what that costs.

namespace astra::topologies {

enum class NetworkPart : std::uint8_t { network_switch, nic, transceiver, cable };

constexpr auto kNetworkParts = std::to_array<Named<NetworkPart>>({
    {"switch", NetworkPart::network_switch},
    {"nic", NetworkPart::nic},
    {"transceiver", NetworkPart::transceiver},
    {"cable", NetworkPart::cable},
});

/// What a dimension's links are made of.
enum class Cabling : std::uint8_t {
  automatic,  ///< Built in if it is the innermost of several and has no prices; else optical.
  built_in,   ///< The links come with the NPUs, as NVLink does, and no part is counted.
  copper,     ///< Switches, NICs and cables.
  optical,    ///< As `copper`, with a transceiver at each end of a cable.
};

constexpr auto kCablings = std::to_array<Named<Cabling>>({
    {"auto", Cabling::automatic},
    {"built-in", Cabling::built_in},
    {"copper", Cabling::copper},
    {"optical", Cabling::optical},
});

/// What one part costs, or a given bandwidth of such parts.
struct Price {
  double dollars = 0;
  /// The one-way bandwidth that `dollars` buy; zero if they buy one part, whatever its rate.
  Bandwidth per;
};

/// The price of each `NetworkPart` that has one.
using PartPrices = std::array<std::optional<Price>, kNetworkParts.size()>;

struct Prices {
  std::optional<Price> npu;  ///< An NPU's price is never by bandwidth.
  PartPrices parts;          ///< For the dimensions that have no price of their own for a part.
};

}  // namespace astra::topologies
