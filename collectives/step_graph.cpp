#include "collectives/step_graph.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include <fmt/core.h>

namespace astra {
namespace {

/// Calls `visit(round, member)` once for each member that has a part in a round.
void for_each_part(const Rounds& pattern, const auto& visit) {
  std::vector<std::uint32_t> last_round(pattern.members, kNone);
  for (std::uint32_t round = 0; round < pattern.rounds.count; ++round) {
    for (const Message& message : pattern.rounds.at(round).messages) {
      for (const std::uint32_t member : {message.from, message.to}) {
        if (std::exchange(last_round[member], round) != round) visit(round, member);
      }
    }
  }
}

}  // namespace

StepGraph to_steps(const Rounds& pattern) {
  std::vector<std::uint32_t> next_step(pattern.members + 1);
  for_each_part(pattern, [&](std::uint32_t, std::uint32_t member) { ++next_step[member + 1]; });
  std::inclusive_scan(next_step.begin(), next_step.end(), next_step.begin());

  StepGraph graph{pattern.members, pattern.blocks};
  graph.steps.resize(next_step.back());
  std::vector<Dependencies::Edge> edges;
  std::vector<std::uint32_t> step_of(pattern.members, kNone);
  std::vector<std::uint32_t> round_of(pattern.members, kNone);
  for (std::uint32_t index = 0; index < pattern.rounds.count; ++index) {
    const Round round = pattern.rounds.at(index);
    const auto step = [&](std::uint32_t member) {
      if (std::exchange(round_of[member], index) != index) {
        if (step_of[member] != kNone) edges.push_back({step_of[member], next_step[member]});
        step_of[member] = next_step[member]++;
        graph.steps[step_of[member]] = {
            member, {}, round.repeat, round.shift, pattern.acknowledged};
      }
      return step_of[member];
    };
    for (const Message& message : round.messages) {
      const StepGraph::Send send{step(message.to), message.blocks, message.reduces};
      add_reduction_traffic(graph.steps[send.step].reduction_traffic, message);
      graph.steps[step(message.from)].sends.push_back(send);
    }
  }
  graph.order = {size32(graph.steps), edges};
  return graph;
}

StepGraph to_steps(const Workload& custom, CollectiveKind kind) {
  StepGraph graph{size32(custom.ranks), 1, true};
  std::vector<Dependencies::Edge> edges;
  struct Ends {
    std::vector<std::uint32_t> sends;
    std::vector<std::uint32_t> receives;
  };
  std::map<std::tuple<Rank, Rank, std::int64_t, Bytes>, Ends> mail;
  Bytes sent;
  for (Rank rank = 0; rank < graph.members; ++rank) {
    const Program& program = *custom.programs[custom.ranks[rank].program];
    const std::uint32_t first = size32(graph.steps);
    graph.steps.resize(first + program.nodes.size(), {.member = rank, .acknowledged = true});
    for (const std::uint32_t index : program.dependencies.order()) {
      const Node& node = program.nodes[index];
      for (const std::uint32_t next : program.dependencies.successors(index)) {
        edges.push_back({first + index, first + next});
      }
      if (node.kind == NodeKind::send) {
        const Peer& peer = custom.ranks[rank].peers[node.partner];
        mail[{rank, peer.rank, peer.tag, node.size}].sends.push_back(first + index);
        sent = sent + node.size;
      } else if (node.kind == NodeKind::receive) {
        const Peer& peer = custom.ranks[rank].peers[node.partner];
        mail[{peer.rank, rank, peer.tag, node.size}].receives.push_back(first + index);
      } else {
        graph.steps[first + index].compute = std::max<Time>(node.duration, 1ns);
      }
    }
  }
  for (const auto& [key, ends] : mail) {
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
      graph.steps[ends.sends[index]].sends.push_back({ends.receives[index], {0, size.count}});
    }
  }
  if (sent.count == 0 || graph.members < 2) {
    throw InputError{{custom.source},
                     "this custom collective sends no data",
                     "name the prefix of a set of traces with sends and receives"};
  }
  // In a ring, all members together send the buffer p - 1 times, and twice that to all-reduce it.
  const std::int64_t passes = kind == CollectiveKind::all_reduce ? 2 : 1;
  graph.blocks = share_of(sent, 1, passes * (graph.members - 1)).count;
  graph.order = {size32(graph.steps), edges};
  return graph;
}

}  // namespace astra
