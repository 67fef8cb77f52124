#include "simulation/lowering/gangs.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "astra_core/engine/sync_groups.hpp"
#include "astra_core/hash.hpp"

namespace astra::simulation {
namespace {

/// Places in a gang are bits of one word.
constexpr std::size_t kMostGangMembers = 64;

bool are_equal_gangs(const ExecutionGraph& graph, std::span<const SyncGroup> groups) {
  if (groups.empty()) return false;
  const std::size_t size = groups.front().ranks.size();
  return size > 1 && size <= kMostGangMembers && size * groups.size() == graph.ranks.size() &&
         std::ranges::all_of(groups, [&](const auto& group) { return group.ranks.size() == size; });
}

bool messages_keep_places(const ExecutionGraph& graph, std::span<const std::uint8_t> place_of) {
  std::vector<std::uint8_t> places(graph.connections.size(), kMostGangMembers);
  for (std::uint32_t rank = 0; rank < graph.ranks.size(); ++rank) {
    for (const std::uint32_t connection : graph.endpoints_of(rank)) {
      const std::uint8_t before = std::exchange(places[connection], place_of[rank]);
      if (before != kMostGangMembers && before != place_of[rank]) return false;
    }
  }
  return true;
}

/// By communicator: whether its members all have one place in their gangs. Any other must hold
/// whole gangs, or there is no answer.
std::optional<std::vector<bool>> find_place_keepers(const ExecutionGraph& graph,
                                                    std::span<const SyncGroup> groups,
                                                    std::span<const std::uint8_t> place_of) {
  std::vector<std::uint64_t> places(graph.communicator_sizes.size());
  for (std::uint32_t rank = 0; rank < graph.ranks.size(); ++rank) {
    for (const Call& call : graph.calls_of(rank)) {
      places[call.communicator] |= std::uint64_t{1} << place_of[rank];
    }
  }
  const auto agree = [&](const Call& first, const Call& second) {
    return first.communicator == second.communicator ||
           (std::has_single_bit(places[first.communicator]) &&
            std::has_single_bit(places[second.communicator]));
  };
  for (const SyncGroup& group : groups) {
    for (const std::uint32_t rank : group.ranks) {
      if (!std::ranges::equal(graph.calls_of(group.ranks[0]), graph.calls_of(rank), agree)) {
        return std::nullopt;
      }
    }
  }
  std::vector<bool> keeps_places(places.size());
  for (std::size_t index = 0; index < places.size(); ++index) {
    keeps_places[index] = std::has_single_bit(places[index]);
  }
  return keeps_places;
}

/// The slowest member of each gang stands for it wherever one rank is named.
void add_members(const ExecutionGraph& graph, std::span<const SyncGroup> groups, Folded& folded) {
  Gangs& gangs = folded.graph.gangs;
  gangs.members = size32(groups.front().ranks);
  gangs.slowness.resize(folded.graph.ranks.size() * gangs.members);
  Classes& classes = folded.symmetry.ranks;
  const auto slowness = [&](std::uint32_t rank) { return graph.ranks[rank].slowness; };
  for (const SyncGroup& group : groups) {
    const std::uint32_t played = classes.of[group.ranks[0]];
    if (classes.first[played] != group.ranks[0]) continue;
    std::ranges::transform(group.ranks, &gangs.slowness[std::size_t{played} * gangs.members],
                           slowness);
    classes.first[played] = std::ranges::max(group.ranks, {}, slowness);
    folded.graph.ranks[played].slowness = slowness(classes.first[played]);
  }
}

}  // namespace

std::optional<Folded> fold_into_gangs(const ExecutionGraph& graph, bool shared_resources) {
  if (graph.overlap_loss > 0 || graph.memories > 0) return std::nullopt;
  const std::vector<SyncGroup> groups = find_sync_groups(graph);
  if (!are_equal_gangs(graph, groups)) return std::nullopt;
  std::vector<std::uint8_t> place_of(graph.ranks.size());
  std::vector<std::uint64_t> speeds(graph.ranks.size());
  for (const SyncGroup& group : groups) {
    std::uint64_t all = 0;
    std::uint8_t place = 0;
    for (const std::uint32_t rank : group.ranks) {
      all = mix(all, std::bit_cast<std::uint64_t>(graph.ranks[rank].slowness));
      place_of[rank] = place++;
    }
    for (const std::uint32_t rank : group.ranks) speeds[rank] = all;
  }
  const auto keeps_places = find_place_keepers(graph, groups, place_of);
  if (!keeps_places || !messages_keep_places(graph, place_of)) return std::nullopt;

  auto folding = fold(graph, shared_resources, speeds);
  auto* folded = std::get_if<Folded>(&folding);
  if (folded == nullptr) return std::nullopt;
  const std::vector<std::uint32_t>& class_of = folded->symmetry.ranks.of;
  for (const SyncGroup& group : groups) {
    const auto is_apart = [&](std::uint32_t rank) {
      return class_of[rank] != class_of[group.ranks[0]];
    };
    if (std::ranges::any_of(group.ranks, is_apart)) return std::nullopt;
  }
  add_members(graph, groups, *folded);
  for (const std::uint32_t communicator : folded->symmetry.communicators.first) {
    folded->graph.gangs.keeps_places.push_back((*keeps_places)[communicator]);
  }
  folded->place_in_gang = std::move(place_of);
  return std::move(*folded);
}

}  // namespace astra::simulation
