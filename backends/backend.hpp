#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "astra_core/engine/network.hpp"
#include "astra_core/names.hpp"

namespace astra {

enum class Backend : std::uint8_t {
  analytical,  ///< As `flow`, but each collective or send has the network to itself.
  queueing,    ///< Each link serves one message at a time, first come first served.
  flow,        ///< Transfers share resources max-min fairly.
};

constexpr auto kBackends = std::to_array<Named<Backend>>({
    {"analytical", Backend::analytical},
    {"queueing", Backend::queueing},
    {"flow", Backend::flow},
});

/// The fabric must outlive the network, and not change.
[[nodiscard]] std::unique_ptr<Network> make_network(Backend backend, const Fabric& fabric);

}  // namespace astra
