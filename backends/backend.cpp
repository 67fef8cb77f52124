#include "backends/backend.hpp"

#include "backends/flow/flow_network.hpp"
#include "backends/packet/packet_network.hpp"
#include "backends/queueing_network.hpp"

namespace astra {
namespace {

struct BackendRow {
  BackendTraits traits;
  std::unique_ptr<Network> (*make)(const Fabric&);
};

template <typename Kind, auto... Arguments>
std::unique_ptr<Network> construct(const Fabric& fabric) {
  return std::make_unique<Kind>(fabric, Arguments...);
}

/// By `Backend`.
constexpr auto kBackendRows = std::to_array<BackendRow>({
    {{.shares_links = false, .folds = true},
     construct<FlowNetwork, FlowNetwork::Sharing::within_owner>},
    {{.whole_messages = true}, construct<QueueingNetwork>},
    {{.folds = true, .fitted = true}, construct<FlowNetwork, FlowNetwork::Sharing::among_all>},
    {{.couples_links = true, .forwards = true}, make_packet_network},
});
static_assert(kBackendRows.size() == kBackends.size());

}  // namespace

const BackendTraits& traits_of(Backend backend) { return kBackendRows[index_of(backend)].traits; }

std::unique_ptr<Network> make_network(Backend backend, const Fabric& fabric) {
  return kBackendRows[index_of(backend)].make(fabric);
}

}  // namespace astra
