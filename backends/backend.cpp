#include "backends/backend.hpp"

#include "backends/flow/changing_network.hpp"
#include "backends/flow/flow_network.hpp"
#include "backends/packet/packet_network.hpp"
#include "backends/queueing_network.hpp"

namespace astra::backends {
namespace {

struct BackendRow {
  BackendTraits traits;
  std::unique_ptr<Network> (*make)(const Fabric&, const FabricChanges&);
};

template <FlowNetwork::Sharing Sharing>
std::unique_ptr<Network> make_fluids(const Fabric& fabric, const FabricChanges& changes) {
  if (changes.empty()) return std::make_unique<FlowNetwork>(fabric, Sharing);
  return std::make_unique<ChangingFlowNetwork>(fabric, changes, Sharing);
}

std::unique_ptr<Network> make_queues(const Fabric& fabric, const FabricChanges& changes) {
  return std::make_unique<QueueingNetwork>(fabric, changes);
}

/// By `Backend`.
constexpr auto kBackendRows = std::to_array<BackendRow>({
    {{.shares_links = false, .folds = true}, make_fluids<FlowNetwork::Sharing::within_owner>},
    {{.whole_messages = true}, make_queues},
    {{.folds = true, .fitted = true}, make_fluids<FlowNetwork::Sharing::among_all>},
    {{.couples_links = true, .forwards = true},
     [](const Fabric& fabric, const FabricChanges&) { return make_packet_network(fabric); }},
});
static_assert(kBackendRows.size() == kBackends.size());

}  // namespace

const BackendTraits& traits_of(Backend backend) { return kBackendRows[index_of(backend)].traits; }

std::unique_ptr<Network> make_network(Backend backend, const Fabric& fabric) {
  return make_network(backend, fabric, {});
}

std::unique_ptr<Network> make_network(Backend backend, const Fabric& fabric,
                                      const FabricChanges& changes) {
  return kBackendRows[index_of(backend)].make(fabric, changes);
}

}  // namespace astra::backends
