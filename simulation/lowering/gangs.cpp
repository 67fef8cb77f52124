#include "simulation/lowering/gangs.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "astra_core/engine/sync_groups.hpp"
#include "astra_core/hash.hpp"
#include "simulation/lowering/slice.hpp"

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

/// By communicator: whether its members all have one place in their gangs. Nothing if there is one
/// that neither does that nor holds whole gangs.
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

std::uint64_t fingerprint_of_speeds(std::span<const double> slowness) {
  std::uint64_t all = 0;
  for (const double own : slowness) all = mix(all, std::bit_cast<std::uint64_t>(own));
  return all;
}

/// Gives a played gang the speeds of these members, if they are the first of its class. The slowest
/// of them stands for it wherever one rank is named.
void add_members(Folded& folded, std::span<const Rank> members, std::span<const double> slowness) {
  Gangs& gangs = folded.graph.gangs;
  gangs.members = size32(members);
  gangs.slowness.resize(folded.graph.ranks.size() * gangs.members);
  Classes& classes = folded.symmetry.ranks;
  const std::uint32_t played = classes.of[members[0]];
  if (classes.first[played] != members[0]) return;
  std::ranges::copy(slowness, &gangs.slowness[std::size_t{played} * gangs.members]);
  const auto slowest = std::ranges::max_element(slowness);
  classes.first[played] = members[static_cast<std::size_t>(slowest - slowness.begin())];
  folded.graph.ranks[played].slowness = *slowest;
}

}  // namespace

std::optional<Folded> fold_into_gangs(const ExecutionGraph& graph, bool shared_resources) {
  if (graph.overlap_loss > 0 || graph.memories > 0) return std::nullopt;
  const std::vector<SyncGroup> groups = find_sync_groups(graph);
  if (!are_equal_gangs(graph, groups)) return std::nullopt;
  std::vector<std::uint8_t> place_of(graph.ranks.size());
  std::vector<std::uint64_t> speeds(graph.ranks.size());
  std::vector<double> slowness(groups.front().ranks.size());
  const auto slowness_of = [&](const SyncGroup& group) -> std::span<const double> {
    std::ranges::transform(group.ranks, slowness.begin(),
                           [&](std::uint32_t rank) { return graph.ranks[rank].slowness; });
    return slowness;
  };
  for (const SyncGroup& group : groups) {
    const std::uint64_t all = fingerprint_of_speeds(slowness_of(group));
    std::uint8_t place = 0;
    for (const std::uint32_t rank : group.ranks) {
      place_of[rank] = place++;
      speeds[rank] = all;
    }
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
  for (const SyncGroup& group : groups) add_members(*folded, group.ranks, slowness_of(group));
  for (const std::uint32_t communicator : folded->symmetry.communicators.first) {
    folded->graph.gangs.keeps_places.push_back((*keeps_places)[communicator]);
  }
  folded->place_in_gang = std::move(place_of);
  return std::move(*folded);
}

// A communicator with one copy holds whole gangs, and one with a copy in each slice has one place.
bool stands_for_gangs(const ExecutionGraph& graph, const Slice& slice) {
  if (graph.overlap_loss > 0 || slice.copies() > kMostGangMembers) return false;
  const auto is_whole_or_in_place = [&](std::uint32_t copies) {
    return copies == 1 || copies == slice.copies();
  };
  const std::vector<SyncGroup> groups = find_sync_groups(graph);
  return groups.size() == graph.ranks.size() &&
         std::ranges::all_of(slice.communicator_copies, is_whole_or_in_place) &&
         std::ranges::all_of(groups, [&](const SyncGroup& group) {
           return slice.communicator_copies[group.communicator] == 1;
         });
}

Folded fold_slice_into_gangs(const ExecutionGraph& graph, const Slice& slice,
                             bool shared_resources) {
  const std::uint32_t size = slice.copies();
  const auto slowness_of = [&](std::size_t gang) {
    return std::span{slice.slowness}.subspan(gang * size, size);
  };
  std::vector<std::uint64_t> speeds(slice.ranks.size());
  for (std::size_t gang = 0; gang < speeds.size(); ++gang) {
    speeds[gang] = fingerprint_of_speeds(slowness_of(gang));
  }
  Folded folded = std::get<Folded>(fold(graph, shared_resources, speeds, &slice));
  folded.place_in_gang.resize(slice.slowness.size());
  std::vector<Rank> members(size);
  for (std::size_t gang = 0; gang < speeds.size(); ++gang) {
    for (std::uint32_t place = 0; place < size; ++place) {
      members[place] = slice.ranks[gang] + slice.offsets[place];
      folded.place_in_gang[members[place]] = static_cast<std::uint8_t>(place);
    }
    add_members(folded, members, slowness_of(gang));
  }
  for (const std::uint32_t communicator : folded.symmetry.communicators.first) {
    folded.graph.gangs.keeps_places.push_back(slice.communicator_copies[communicator] > 1);
  }
  return folded;
}

}  // namespace astra::simulation
