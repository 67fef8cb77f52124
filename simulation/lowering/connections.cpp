#include "simulation/lowering/connections.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace astra::simulation {
namespace {

/// A send or a receive, as the receiver of its messages sees it.
struct ConnectionEnd {
  Rank sender;
  std::uint32_t endpoint;  ///< In the graph.
  std::int64_t tag;
  const LoweredProgram::Endpoint* use;

  [[nodiscard]] auto key() const { return std::tuple{sender, tag, use->size}; }
};

/// Calls `visit(rank, number, endpoint)` with each endpoint, and its number in the graph.
void for_each_endpoint(const HeldRanks& held, const ExecutionGraph& graph, const auto& visit) {
  for (std::uint32_t place = 0; place < held.ranks.size(); ++place) {
    const Rank rank = held.ranks[place];
    std::uint32_t number = graph.ranks[held.first + place].first_endpoint;
    for (const LoweredProgram::Endpoint& endpoint :
         held.programs[held.job.workload->ranks[rank].program].endpoints) {
      visit(rank, number++, endpoint);
    }
  }
}

void connect_peers(const HeldRanks& held, CommLowering& comm_ops, ExecutionGraph& graph,
                   std::vector<std::int64_t>& messages) {
  const auto for_each_end = [&](const auto& visit) {
    for_each_endpoint(held, graph, [&](Rank rank, std::uint32_t number, const auto& endpoint) {
      if (endpoint.copy) return;
      const workloads::Peer& peer = held.job.workload->ranks[rank].peers[endpoint.peer];
      visit(held.position[endpoint.sends ? peer.rank : rank],
            ConnectionEnd{.sender = endpoint.sends ? rank : peer.rank,
                          .endpoint = number,
                          .tag = peer.tag,
                          .use = &endpoint});
    });
  };
  // A counting sort by receiver.
  std::vector<std::size_t> first(held.ranks.size() + 1);
  for_each_end([&](std::uint32_t receiver, const ConnectionEnd&) { ++first[receiver]; });
  std::inclusive_scan(first.begin(), first.end(), first.begin());
  std::vector<ConnectionEnd> ends(first.back());
  for_each_end(
      [&](std::uint32_t receiver, const ConnectionEnd& end) { ends[--first[receiver]] = end; });

  const std::vector<NpuId>& npus = held.job.npus;
  graph.connections.reserve(graph.connections.size() + (ends.size() / 2));
  for (std::uint32_t receiver = 0; receiver < held.ranks.size(); ++receiver) {
    const std::span own{ends.data() + first[receiver], ends.data() + first[receiver + 1]};
    std::ranges::sort(own, {}, &ConnectionEnd::key);
    const ConnectionEnd* previous = nullptr;
    for (const ConnectionEnd& end : own) {
      if (previous == nullptr || previous->key() != end.key()) {
        graph.connections.push_back(comm_ops.connection(
            npus[end.sender], npus[held.ranks[receiver]], end.use->carried, size32(npus)));
        messages.push_back(0);
      }
      previous = &end;
      graph.endpoints[end.endpoint] = size32(graph.connections) - 1;
      if (end.use->sends) {
        messages.back() += end.use->times;
      } else {
        graph.connections.back().receiver = held.first + receiver;
      }
    }
  }
}

}  // namespace

void connect_endpoints(const HeldRanks& held, CommLowering& comm_ops, ExecutionGraph& graph,
                       std::vector<std::int64_t>& messages) {
  connect_peers(held, comm_ops, graph, messages);
  for_each_endpoint(held, graph, [&](Rank rank, std::uint32_t number, const auto& endpoint) {
    if (!endpoint.copy) return;
    graph.endpoints[number] = size32(graph.connections);
    graph.connections.push_back(
        comm_ops.sink(held.job.npus[rank], *endpoint.copy, endpoint.carried));
    messages.push_back(endpoint.times);
  });
}

}  // namespace astra::simulation
