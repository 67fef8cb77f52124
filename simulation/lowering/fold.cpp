#include "simulation/lowering/fold.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "simulation/lowering/slice.hpp"

namespace astra::simulation {
namespace {

/// Ranks that share a memory are served in turn, and so do not behave alike.
bool shares_memory(const ExecutionGraph& graph) {
  std::vector<bool> uses_memory;
  uses_memory.reserve(graph.programs.size());
  for (const TaskGraph& program : graph.programs) {
    uses_memory.push_back(std::ranges::count(program.tasks, Task::Kind::memory, &Task::kind) > 0);
  }
  std::vector<bool> used(graph.memories);
  for (const RankSetup& rank : graph.ranks) {
    if (!uses_memory[rank.program]) continue;
    if (used[rank.memory]) return true;
    used[rank.memory] = true;
  }
  return false;
}

/// A member that never calls its group would vanish in the smaller graph, and its stall with it.
bool has_silent_group_rank(const ExecutionGraph& graph) {
  std::vector<std::uint32_t> silent = graph.communicator_sizes;
  std::vector<std::uint32_t> last_caller(graph.communicator_sizes.size(), kNone);
  for (std::uint32_t rank = 0; rank < graph.ranks.size(); ++rank) {
    for (const Call& call : graph.calls_of(rank)) {
      if (std::exchange(last_caller[call.communicator], rank) != rank) --silent[call.communicator];
    }
  }
  return std::ranges::any_of(silent, [](std::uint32_t group_ranks) { return group_ranks > 0; });
}

class Folding {
 public:
  Folding(const ExecutionGraph& graph, const Symmetry& symmetry, bool shared_resources,
          const Slice* slice)
      : graph_{graph},
        symmetry_{symmetry},
        shared_resources_{shared_resources},
        slice_{slice},
        weights_(graph.fabric.resources().size()),
        kept_(graph.fabric.resources().size(), kNone) {}

  ExecutionGraph build() {
    small_.programs = graph_.programs;
    small_.schedules = graph_.schedules;
    small_.memories = graph_.memories;
    small_.overlap_loss = graph_.overlap_loss;
    small_.speed_profiles = graph_.speed_profiles;
    small_.communicator_sizes.resize(symmetry_.communicators.first.size());
    for (const std::uint32_t rank : symmetry_.ranks.first) add_rank(rank);

    const Classes& collectives = symmetry_.collectives;
    for (std::size_t index = 0; index < collectives.first.size(); ++index) {
      small_.collectives.push_back(
          {.schedule = graph_.collectives[collectives.first[index]].schedule,
           .first_route = size32(small_.routes)});
      for (const FootprintId route : graph_.routes_of(collectives.first[index])) {
        small_.routes.push_back(add_footprint(route, collectives.sizes[index]));
      }
    }
    const Classes& connections = symmetry_.connections;
    for (std::size_t index = 0; index < connections.first.size(); ++index) {
      Connection& kept =
          small_.connections.emplace_back(graph_.connections[connections.first[index]]);
      kept.footprint = add_footprint(kept.footprint, connections.sizes[index]);
      if (kept.receiver != kNone) kept.receiver = symmetry_.ranks.of[kept.receiver];
    }
    for (const auto& [resource, capacities] : graph_.changes.capacities) {
      const std::uint32_t kept = kept_[index_of(resource)];
      if (kept != kNone) small_.changes.capacities[ResourceId{kept}] = capacities;
    }
    return std::move(small_);
  }

 private:
  // A rank that is in two groups of one class has two group ranks in the one that is kept.
  void add_rank(std::uint32_t rank) {
    RankSetup setup = graph_.ranks[rank];
    setup.first_call = size32(small_.calls);
    setup.first_endpoint = size32(small_.endpoints);
    small_.ranks.push_back(setup);
    std::map<std::uint32_t, std::uint32_t> group_ranks;
    for (const Call& call : graph_.calls_of(rank)) {
      const std::uint32_t communicator = symmetry_.communicators.of[call.communicator];
      const auto [entry, is_new] =
          group_ranks.try_emplace(call.communicator, small_.communicator_sizes[communicator]);
      if (is_new) ++small_.communicator_sizes[communicator];
      small_.calls.push_back({.communicator = communicator,
                              .group_rank = entry->second,
                              .collective = symmetry_.collectives.of[call.collective]});
    }
    for (const std::uint32_t endpoint : graph_.endpoints_of(rank)) {
      small_.endpoints.push_back(symmetry_.connections.of[endpoint]);
    }
  }

  /// `users` counts the class of the collective or the connection that has the footprint.
  FootprintId add_footprint(FootprintId footprint, std::uint32_t users) {
    const Classes& classes = symmetry_.resources;
    std::vector<std::uint32_t> used;
    for_each_counted_load(graph_.fabric, footprint, slice_, [&](const Load& load, auto links) {
      const std::uint32_t resource = index_of(load.resource);
      const std::uint32_t kept = shared_resources_ ? classes.first[classes.of[resource]] : resource;
      if (weights_[kept] == 0) used.push_back(kept);
      weights_[kept] += shared_resources_ ? load.weight * links : load.weight;
    });
    std::vector<Load> loads;
    for (const std::uint32_t resource : used) {
      const double weight = std::exchange(weights_[resource], 0);
      std::uint32_t& kept = kept_[resource];
      if (kept == kNone) {
        kept = index_of(small_.fabric.add_resource(graph_.fabric.resources()[resource]));
      }
      const double share =
          shared_resources_ ? weight * users / classes.sizes[classes.of[resource]] : weight;
      loads.push_back({ResourceId{kept}, share});
    }
    return small_.fabric.add_footprint(loads, graph_.fabric.latency(footprint));
  }

  const ExecutionGraph& graph_;
  const Symmetry& symmetry_;
  bool shared_resources_;
  const Slice* slice_;
  std::vector<double> weights_;      ///< By resource; zero between uses.
  std::vector<std::uint32_t> kept_;  ///< By resource: its number in the smaller graph, if any.
  ExecutionGraph small_;
};

/// Turns classes of a slice's ranks into classes of the job's.
void extend_to_whole_job(Classes& ranks, const Slice& slice) {
  std::vector<std::uint32_t> of(slice.ranks.size() * slice.copies());
  for (std::size_t rank = 0; rank < slice.ranks.size(); ++rank) {
    for (const Rank offset : slice.offsets) of[slice.ranks[rank] + offset] = ranks.of[rank];
  }
  ranks.of = std::move(of);
  for (std::uint32_t& first : ranks.first) first = slice.ranks[first];
}

}  // namespace

std::string_view obstacle_to_folding(const ExecutionGraph& graph) {
  if (!std::ranges::all_of(graph.schedules, [](const auto& schedule) { return schedule->joint; })) {
    return "collectives are played message by message";
  }
  if (!graph.changes.routes.empty()) return "routes change during the run";
  if (shares_memory(graph)) return "ranks share a remote memory";
  if (has_silent_group_rank(graph)) return "a rank never joins one of its groups";
  return {};
}

std::variant<Folded, std::string_view> fold(const ExecutionGraph& graph, bool shared_resources,
                                            std::span<const std::uint64_t> speeds,
                                            const Slice* slice) {
  if (const std::string_view obstacle = obstacle_to_folding(graph); !obstacle.empty()) {
    return obstacle;
  }
  std::optional<Symmetry> symmetry = find_symmetry(graph, shared_resources, speeds, slice);
  if (!symmetry) return "no two ranks are alike";
  ExecutionGraph small = Folding{graph, *symmetry, shared_resources, slice}.build();
  if (slice != nullptr) extend_to_whole_job(symmetry->ranks, *slice);
  return Folded{.graph = std::move(small), .symmetry = std::move(*symmetry)};
}

}  // namespace astra::simulation
