#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "astra_core/engine/network.hpp"
#include "astra_core/names.hpp"

namespace astra::backends {

enum class Backend : std::uint8_t {
  analytical,  ///< As `flow`, but each collective or send has the network to itself.
  queueing,    ///< Each link serves one message at a time, first come first served.
  flow,        ///< Transfers share resources max-min fairly.
  packet,      ///< Packets cross switches with finite buffers, under a transport.
};

constexpr auto kBackends = std::to_array<Named<Backend>>({
    {"analytical", Backend::analytical},
    {"queueing", Backend::queueing},
    {"flow", Backend::flow},
    {"packet", Backend::packet},
});

/// What the rest of the simulator may assume of a backend. Code asks these, never which one it is.
struct BackendTraits {
  /// Transfers of different collectives and sends contend for a link.
  bool shares_links = true;
  /// Transfers whose footprints have no link in common can still delay each other, as they do
  /// through acknowledgements, a switch's shared memory and pause frames.
  bool couples_links = false;
  /// Parts of a run that are alike take the same time, so one of them may stand for all.
  bool folds = false;
  /// It moves each message whole along one path, and so cannot play a phase as one transfer.
  bool whole_messages = false;
  /// It forwards between ports, on paths that it chooses as it runs. Its fabric needs a `PortGraph`
  /// and the streams of each footprint. A footprint's loads are then only an estimate.
  bool forwards = false;
  /// The constants of the training stacks were fitted on it.
  bool fitted = false;
};

[[nodiscard]] const BackendTraits& traits_of(Backend backend);

/// The fabric must outlive the network, and stays as it is.
[[nodiscard]] std::unique_ptr<Network> make_network(Backend backend, const Fabric& fabric);
/// The same with changes. A backend that forwards takes its changes from the port graph.
[[nodiscard]] std::unique_ptr<Network> make_network(Backend backend, const Fabric& fabric,
                                                    const FabricChanges& changes);

}  // namespace astra::backends
