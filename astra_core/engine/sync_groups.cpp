#include "astra_core/engine/sync_groups.hpp"

#include <algorithm>
#include <map>
#include <optional>

namespace astra {
namespace {

/// The binding of a call of the communicator that a rank's program calls most often, if any.
std::uint32_t most_frequent_call(const ExecutionGraph& graph, std::uint32_t rank) {
  const TaskGraph& program = graph.program_of(rank);
  const auto calls = graph.calls_of(rank);
  std::vector<std::int64_t> by_call(calls.size());
  for (std::uint32_t task = 0; task < program.tasks.size(); ++task) {
    if (program.tasks[task].kind != Task::Kind::collective) continue;
    by_call[program.tasks[task].binding] += program.dependencies->runs(task);
  }
  std::map<std::uint32_t, std::int64_t> by_communicator;
  std::uint32_t most = kNone;
  std::int64_t most_runs = 1;
  for (std::uint32_t call = 0; call < calls.size(); ++call) {
    const std::int64_t runs = by_communicator[calls[call].communicator] += by_call[call];
    if (runs <= most_runs) continue;
    most = call;
    most_runs = runs;
  }
  return most;
}

}  // namespace

std::vector<SyncGroup> find_sync_groups(const ExecutionGraph& graph) {
  std::vector<std::optional<std::uint32_t>> frequent(graph.programs.size());
  std::vector<std::uint32_t> number(graph.communicator_sizes.size(), kNone);
  std::vector<SyncGroup> groups;
  for (std::uint32_t rank = 0; rank < graph.ranks.size(); ++rank) {
    std::optional<std::uint32_t>& call = frequent[graph.ranks[rank].program];
    if (!call) call = most_frequent_call(graph, rank);
    if (*call == kNone) continue;
    const std::uint32_t communicator = graph.calls_of(rank)[*call].communicator;
    if (number[communicator] == kNone) {
      number[communicator] = size32(groups);
      groups.push_back({communicator});
    }
    groups[number[communicator]].ranks.push_back(rank);
  }
  std::erase_if(groups, [&](const SyncGroup& group) {
    const std::uint32_t leader = group.ranks[0];
    const auto calls_alike = [&](const Call& first, const Call& second) {
      const bool own = first.communicator == group.communicator;
      return own == (second.communicator == group.communicator) &&
             (!own ||
              (first.collective == second.collective && graph.schedule_of(first.collective).joint));
    };
    return group.ranks.size() != graph.communicator_sizes[group.communicator] ||
           !std::ranges::all_of(group.ranks, [&](std::uint32_t rank) {
             return graph.ranks[rank].program == graph.ranks[leader].program &&
                    graph.speed_profile_of(rank) == nullptr &&
                    std::ranges::equal(graph.calls_of(leader), graph.calls_of(rank), calls_alike);
           });
  });
  return groups;
}

}  // namespace astra
