#include "collectives/step_graph.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace astra::collectives {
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

  StepGraph graph{.members = pattern.members, .blocks = pattern.blocks};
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
        graph.steps[step_of[member]] = {.member = member,
                                        .repeat = round.repeat,
                                        .shift = round.shift,
                                        .acknowledged = pattern.acknowledged};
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

}  // namespace astra::collectives
