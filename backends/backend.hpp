#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "astra_core/engine/network.hpp"
#include "astra_core/names.hpp"

namespace astra::backends {

/// The models of the network, one of which decides when each transfer of a run ends.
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

/// What the rest of the simulator may assume of a backend. Code asks these, never which backend it
/// has.
struct BackendTraits {
  /// Transfers of different collectives and sends contend for a link.
  bool shares_links = true;
  /// Transfers whose footprints have no link in common can still delay each other, as they do
  /// through acknowledgements, a switch's shared memory and pause frames.
  bool couples_links = false;
  /// Parts of a run that are alike take the same time, so one of them may stand for all.
  bool folds = false;
  /// The backend moves each message whole along one path, and so cannot play a phase as one
  /// transfer.
  bool whole_messages = false;
  /// The backend forwards between ports, on paths that it chooses as it runs. Its fabric needs a
  /// `PortGraph` and the streams of each footprint. A footprint's loads are then only an estimate.
  bool forwards = false;
  /// The constants of the training stacks were fitted on this backend.
  bool fitted = false;
};

[[nodiscard]] const BackendTraits& traits_of(Backend backend);

/// A network on a fabric that never changes. The fabric must outlive the network.
[[nodiscard]] std::unique_ptr<Network> make_network(Backend backend, const Fabric& fabric);
/// A network on a fabric that changes. A backend that forwards takes its changes from the port
/// graph.
[[nodiscard]] std::unique_ptr<Network> make_network(Backend backend, const Fabric& fabric,
                                                    const FabricChanges& changes);

}  // namespace astra::backends
