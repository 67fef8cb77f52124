#include "backends/backend.hpp"

#include "backends/flow/flow_network.hpp"
#include "backends/queueing_network.hpp"

namespace astra {

std::unique_ptr<Network> make_network(Backend backend, const Fabric& fabric) {
  if (backend == Backend::queueing) return std::make_unique<QueueingNetwork>(fabric);
  return std::make_unique<FlowNetwork>(fabric, backend == Backend::flow
                                                   ? FlowNetwork::Sharing::among_all
                                                   : FlowNetwork::Sharing::within_owner);
}

}  // namespace astra
