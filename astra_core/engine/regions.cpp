#include "astra_core/engine/regions.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "astra_core/engine/isolated_times.hpp"
#include "astra_core/engine/sync_groups.hpp"

namespace astra {
namespace {

struct RivalledGroup : SyncGroup {
  std::vector<std::uint32_t> rivals;  ///< Other collectives that use its links.
  bool exposed = false;               ///< Something that may come at any time uses its links.
};

/// Notes for each group what else uses its links.
void find_rivals(const ExecutionGraph& graph, std::vector<RivalledGroup>& groups) {
  const Fabric& fabric = graph.fabric;
  std::vector<std::uint32_t> owner(fabric.resources().size(), kNone);
  std::vector<bool> is_owned(graph.collectives.size());
  for (std::uint32_t number = 0; number < groups.size(); ++number) {
    for (const Call& call : graph.calls_of(groups[number].ranks[0])) {
      if (call.communicator != groups[number].communicator) continue;
      is_owned[call.collective] = true;
      for (const FootprintId route : graph.routes_of(call.collective)) {
        for (const Load& load : fabric.loads(route)) {
          const std::uint32_t other = std::exchange(owner[index_of(load.resource)], number);
          if (other == kNone || other == number) continue;
          groups[other].exposed = groups[number].exposed = true;
        }
      }
    }
  }
  const auto for_each_owner = [&](FootprintId route, const auto& visit) {
    for (const Load& load : fabric.loads(route)) {
      if (const std::uint32_t number = owner[index_of(load.resource)]; number != kNone) {
        visit(groups[number]);
      }
    }
  };
  for (const Connection& connection : graph.connections) {
    for_each_owner(connection.footprint, [](RivalledGroup& group) { group.exposed = true; });
  }
  for (std::uint32_t collective = 0; collective < graph.collectives.size(); ++collective) {
    if (is_owned[collective]) continue;
    for (const FootprintId route : graph.routes_of(collective)) {
      for_each_owner(route, [&](RivalledGroup& group) {
        group.exposed = group.exposed || !graph.schedule_of(collective).joint;
        if (!group.exposed && (group.rivals.empty() || group.rivals.back() != collective)) {
          group.rivals.push_back(collective);
        }
      });
    }
  }
}

/// A group is exposed to its own links' changes, and to whatever may be rerouted over them.
void expose_to_changes(const ExecutionGraph& graph, std::vector<RivalledGroup>& groups) {
  std::vector<bool> changes(graph.fabric.resources().size());
  for (const auto& [resource, capacities] : graph.changes.capacities) {
    changes[index_of(resource)] = true;
  }
  for (const auto& [footprint, detours] : graph.changes.routes) {
    for (const Since<FootprintId>& detour : detours) {
      if (detour.value == footprint) continue;
      for (const Load& load : graph.fabric.loads(detour.value)) {
        changes[index_of(load.resource)] = true;
      }
    }
  }
  const auto meets_change = [&](FootprintId route) {
    return std::ranges::any_of(graph.fabric.loads(route),
                               [&](const Load& load) { return changes[index_of(load.resource)]; });
  };
  for (RivalledGroup& group : groups) {
    for (const Call& call : graph.calls_of(group.ranks[0])) {
      if (call.communicator != group.communicator) continue;
      group.exposed =
          group.exposed || std::ranges::any_of(graph.routes_of(call.collective), meets_change);
    }
  }
}

/// The roles of the calls, by binding. A rival that no member calls may come at any time, and so
/// exposes the group.
std::vector<CallRole> roles_of_calls(const ExecutionGraph& graph, RivalledGroup& group) {
  std::vector<CallRole> roles(graph.program_of(group.ranks[0]).calls);
  std::vector<bool> is_called(group.rivals.size());
  for (const std::uint32_t rank : group.ranks) {
    const auto calls = graph.calls_of(rank);
    for (std::size_t binding = 0; binding < calls.size(); ++binding) {
      if (calls[binding].communicator == group.communicator) roles[binding] = CallRole::own;
      if (!graph.schedule_of(calls[binding].collective).joint) roles[binding] = CallRole::barred;
      const auto rival = std::ranges::lower_bound(group.rivals, calls[binding].collective);
      if (rival == group.rivals.end() || *rival != calls[binding].collective) continue;
      if (roles[binding] != CallRole::barred) roles[binding] = CallRole::rival;
      is_called[static_cast<std::size_t>(rival - group.rivals.begin())] = true;
    }
  }
  group.exposed =
      group.exposed || std::find(is_called.begin(), is_called.end(), false) != is_called.end();
  return roles;
}

/// Adds a group for each other rank that could step through a loop. Without loops, finding the
/// regions of a program that one rank runs would cost as much as playing it.
void add_lone_ranks(const ExecutionGraph& graph, std::vector<RivalledGroup>& groups) {
  std::vector<bool> has_group(graph.ranks.size());
  for (const RivalledGroup& group : groups) {
    for (const std::uint32_t rank : group.ranks) has_group[rank] = true;
  }
  for (std::uint32_t rank = 0; rank < graph.ranks.size(); ++rank) {
    if (has_group[rank] || graph.speed_profile_of(rank) != nullptr ||
        graph.program_of(rank).dependencies->loops().empty()) {
      continue;
    }
    groups.push_back({SyncGroup{.communicator = kNone, .ranks = {rank}}});
    groups.back().exposed = true;
  }
}

}  // namespace

Regions::Regions(const ExecutionGraph& graph, bool shares_links,
                 const std::function<std::unique_ptr<Network>()>& idle_network) {
  // Compute that slows beside any collective is disturbed by all of them.
  if (graph.overlap_loss > 0) return;
  if (std::ranges::none_of(graph.schedules, [](const auto& schedule) { return schedule->joint; }))
    return;
  std::vector<RivalledGroup> groups;
  for (SyncGroup& group : find_sync_groups(graph)) groups.push_back({std::move(group)});
  if (shares_links && !groups.empty()) find_rivals(graph, groups);
  if (!graph.changes.empty()) expose_to_changes(graph, groups);
  // A gang's members have clocks of their own, which a stepped region does not keep.
  const bool may_step = graph.gangs.members == 0;
  if (may_step) add_lone_ranks(graph, groups);

  std::map<std::tuple<std::uint32_t, std::vector<CallRole>, bool>,
           std::shared_ptr<const ProgramRegions>>
      known;
  std::unique_ptr<Network> network;
  std::optional<IsolatedTimes> isolated;
  for (RivalledGroup& group : groups) {
    const std::vector<CallRole> roles = roles_of_calls(graph, group);
    const std::uint32_t leader = group.ranks[0];
    auto& program = known[{graph.ranks[leader].program, roles, group.exposed}];
    if (program == nullptr) {
      program = std::make_shared<const ProgramRegions>(cut_regions(
          graph.program_of(leader), roles, {.is_exposed = group.exposed, .may_step = may_step}));
    }
    if (program->regions.empty()) continue;
    std::vector<Time> durations(group.exposed ? 0 : roles.size());
    for (std::size_t binding = 0; binding < durations.size(); ++binding) {
      if (roles[binding] != CallRole::own) continue;
      if (!isolated) {
        network = idle_network();
        isolated.emplace(graph, *network);
      }
      durations[binding] = isolated->duration(graph.calls_of(leader)[binding].collective, 0);
    }
    group_of_.resize(graph.ranks.size(), kNone);
    for (const std::uint32_t rank : group.ranks) group_of_[rank] = size32(groups_);
    groups_.push_back(
        {.program = program, .ranks = std::move(group.ranks), .durations = std::move(durations)});
  }
}

void Regions::exclude(std::uint32_t rank) {
  const std::uint32_t group = group_of(rank);
  if (group == kNone) return;
  for (const std::uint32_t member : groups_[group].ranks) group_of_[member] = kNone;
}

}  // namespace astra
