#include "collectives/custom.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/breadth_first_search.hpp>
#include <fmt/core.h>

#include "collectives/max_flow.hpp"

// Here a block is a byte of the traces as they are written.

namespace astra::collectives {
namespace {

/// The limit on the search for an all-reduce's size, which visits every step for each pair that it
/// tries.
constexpr std::size_t kMostStepVisits = 2'000'000;

/// The hops from each member to each other, summed, along the shortest chains of members that send
/// to one another. A pair that no chain joins counts as one hop.
std::int64_t hops_of_all_pairs(const StepGraph& graph) {
  boost::adjacency_list<boost::setS> talks{graph.members};
  for (const StepGraph::Step& step : graph.steps) {
    for (const StepGraph::Send& send : step.sends) {
      boost::add_edge(step.member, graph.steps[send.step].member, talks);
    }
  }
  std::int64_t sum = 0;
  for (std::uint32_t from = 0; from < graph.members; ++from) {
    std::vector<std::int64_t> hops(graph.members, 1);
    hops[from] = 0;
    boost::breadth_first_search(talks, from,
                                boost::visitor(boost::make_bfs_visitor(
                                    boost::record_distances(hops.data(), boost::on_tree_edge{}))));
    sum += std::accumulate(hops.begin(), hops.end(), std::int64_t{0});
  }
  return sum;
}

/// The bytes that one member of an all-to-all has for another. Each pair's share is sent once for
/// each hop. A detour adds to the bytes but not to the share, so the share is rounded down to whole
/// pieces, of which every message is made.
std::int64_t share_of_a_pair(const StepGraph& graph, Bytes sent) {
  std::int64_t piece = 0;
  for (const StepGraph::Step& step : graph.steps) {
    for (const StepGraph::Send& send : step.sends) piece = std::gcd(piece, send.blocks.count);
  }
  const std::int64_t share = share_of(sent, 1, hops_of_all_pairs(graph)).count;
  return share < piece ? share : share / piece * piece;
}

/// The most bytes that can pass from one member's start to another's end, where a message can
/// carry on only what came in the steps that it waits for.
double influence(const StepGraph& graph, std::uint32_t from, std::uint32_t to, Bytes unlimited) {
  const std::uint32_t source = size32(graph.steps);
  const std::uint32_t sink = source + 1;
  const auto plenty = static_cast<double>(unlimited.count);
  std::vector<FlowArc> arcs;
  for (std::uint32_t index = 0; index < source; ++index) {
    const StepGraph::Step& step = graph.steps[index];
    if (step.member == from) arcs.push_back({source, index, plenty});
    if (step.member == to) arcs.push_back({index, sink, plenty});
    for (const std::uint32_t next : graph.order.successors(index)) {
      arcs.push_back({index, next, plenty});
    }
    for (const StepGraph::Send& send : step.sends) {
      arcs.push_back({index, send.step, static_cast<double>(send.blocks.count)});
    }
  }
  return max_flow(sink + 1, arcs, source, sink);
}

/// The buffer size that an all-reduce was written for. Every member's whole buffer must reach every
/// other, and all together send it at least 2 (p - 1) times. A ring meets the second limit, and
/// recursive doubling the first.
std::int64_t all_reduce_size(const StepGraph& graph, Bytes sent) {
  std::int64_t size = share_of(sent, 1, 2 * std::int64_t{graph.members - 1}).count;
  const std::size_t tries = std::max<std::size_t>(kMostStepVisits / graph.steps.size(), 1);
  for (std::uint32_t from = 1; from < graph.members && from <= tries; ++from) {
    const auto reaching = static_cast<std::int64_t>(influence(graph, from, 0, sent));
    // Traces whose sends do not wait for what they pass on say nothing of the size in this way.
    if (reaching == 0) return share_of(sent, 1, 2 * std::int64_t{graph.members - 1}).count;
    size = std::min(size, reaching);
  }
  return size;
}

std::int64_t written_size(const StepGraph& graph, CollectiveKind kind, Bytes sent) {
  if (kind == CollectiveKind::all_reduce) return all_reduce_size(graph, sent);
  if (kind == CollectiveKind::all_to_all) {
    return (Bytes{share_of_a_pair(graph, sent)} * graph.members).count;
  }
  // All members together lack, or must give away, p - 1 buffers, and none need move twice.
  return share_of(sent, 1, graph.members - 1).count;
}

}  // namespace

StepGraph custom_steps(const workloads::Workload& custom, CollectiveKind kind) {
  StepGraph graph{.members = size32(custom.ranks), .imported = true};
  std::vector<Dependencies::Edge> edges;
  struct Ends {
    std::vector<std::uint32_t> sends;
    std::vector<std::uint32_t> receives;
  };
  std::map<std::tuple<Rank, Rank, std::int64_t, Bytes>, Ends> connections;
  Bytes sent;
  for (Rank rank = 0; rank < graph.members; ++rank) {
    const workloads::Program& program = *custom.programs[custom.ranks[rank].program];
    const std::uint32_t first = size32(graph.steps);
    graph.steps.resize(first + program.ops.size(), {.member = rank, .acknowledged = true});
    for (const std::uint32_t index : program.dependencies.order()) {
      const workloads::Operation& op = program.ops[index];
      for (const std::uint32_t next : program.dependencies.successors(index)) {
        edges.push_back({first + index, first + next});
      }
      if (op.kind == workloads::OpKind::send) {
        const workloads::Peer& peer = custom.ranks[rank].peers[op.partner];
        connections[{rank, peer.rank, peer.tag, op.size}].sends.push_back(first + index);
        sent = sent + op.size;
      } else if (op.kind == workloads::OpKind::receive) {
        const workloads::Peer& peer = custom.ranks[rank].peers[op.partner];
        connections[{peer.rank, rank, peer.tag, op.size}].receives.push_back(first + index);
      } else {
        graph.steps[first + index].compute = std::max<Time>(op.duration, 1ns);
      }
    }
  }
  for (const auto& [key, ends] : connections) {
    const auto& [from, to, tag, size] = key;
    if (ends.sends.size() != ends.receives.size()) {
      throw InputError{
          {custom.source},
          fmt::format("rank {} sends rank {} {} messages of {} bytes with tag {}, and "
                      "it receives {}",
                      from, to, ends.sends.size(), size.count, tag, ends.receives.size()),
          "give each send of a custom collective a receive of the same size and tag"};
    }
    for (std::size_t index = 0; index < ends.sends.size(); ++index) {
      graph.steps[ends.sends[index]].sends.push_back(
          {.step = ends.receives[index], .blocks = {.count = size.count}});
    }
  }
  if (sent.count == 0 || graph.members < 2) {
    throw InputError{{custom.source},
                     "this custom collective sends no data",
                     "name the prefix of a set of traces with sends and receives"};
  }
  graph.order = {size32(graph.steps), edges};
  graph.blocks = written_size(graph, kind, sent);
  return graph;
}

}  // namespace astra::collectives
