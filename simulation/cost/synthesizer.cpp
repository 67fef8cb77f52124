#include "simulation/cost/synthesizer.hpp"

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "astra_core/engine/isolated_times.hpp"
#include "collectives/nccl/model.hpp"
#include "collectives/synthesis/disjoint_sets.hpp"
#include "simulation/lowering/comm_lowering.hpp"

namespace astra::simulation::synthesis {

using collectives::CollectiveRequest;
using collectives::synthesis::ChunkSchedule;
using collectives::synthesis::TreePlay;

namespace {

/// Beyond these, one call is millions of messages, and a training step has many calls.
constexpr std::uint32_t kMostMembersInRun = 1024;
constexpr std::uint32_t kMostAllToAllMembersInRun = 256;

constexpr std::uint32_t kLargeTeam = 128;

/// A later schedule must take less than this share of the time to win. It is well beyond what a
/// shortcut may change.
constexpr double kWorthRunning = 0.997;
/// A timetable is played message by message at every call, and keeps ranks from being folded.
constexpr double kWorthMessages = 0.98;

std::uint32_t most_members(CollectiveKind kind) {
  return kind == CollectiveKind::all_to_all ? kMostAllToAllMembersInRun : kMostMembersInRun;
}

/// Trees are packed for bandwidth, so they cannot win while the bytes take less than an edge's
/// latency. `seconds` is what one group needs.
bool is_worth_trees(const collectives::synthesis::TreeProblem& problem, double seconds) {
  const double latency =
      std::ranges::max(problem.groups.front().ways, {}, &collectives::synthesis::Way::latency)
          .latency;
  return problem.graph.arcs.empty() || seconds * size32(problem.groups) >= latency;
}

void remove_synthesis(Cluster& cluster) {
  cluster.network.timed_faults.clear();
  cluster.collectives.schedule_files.clear();
  for (collectives::KindPolicy& kind : cluster.collectives.kinds) kind.synthesized = false;
}

/// The settings on which schedules are compared: the network as it starts, with no schedule files.
Settings without_synthesis(Settings settings) {
  remove_synthesis(settings.cluster);
  if (settings.collectives_chosen_for) {
    Cluster other = *settings.collectives_chosen_for;
    remove_synthesis(other);
    settings.collectives_chosen_for = std::make_shared<const Cluster>(std::move(other));
  }
  return settings;
}

}  // namespace

TreePlay tree_play_of(const Settings& settings) {
  if (backends::traits_of(settings.backend).whole_messages) return TreePlay::in_chunks;
  const topologies::NetworkSpec& network = settings.cluster.network;
  // A pinned path has no detour, and packets find their own way.
  const bool follows_routes = backends::traits_of(settings.backend).forwards ||
                              network.routing == topologies::Routing::ecmp ||
                              !network.timed_faults.empty();
  return follows_routes ? TreePlay::on_routes : TreePlay::on_any_paths;
}

Synthesizer::Synthesizer(const Settings& settings, const topologies::Topology& topology,
                         collectives::synthesis::Library& library, Warnings& warnings)
    : settings_{settings}, topology_{topology}, library_{library}, warnings_{warnings} {}

const ChunkSchedule* Synthesizer::winner(const CollectiveRequest& request,
                                         std::span<const NpuId> npus, bool listed,
                                         const Groups* cohort) {
  const std::uint32_t root = has_root(request.kind) ? request.root : 0;
  if (npus.size() > most_members(request.kind)) {
    warnings_.add(
        WarningCode::simplified,
        fmt::format("the {} uses a built-in algorithm: a run synthesises for up to {}",
                    collectives::synthesis::describe_call(request.kind, size32(npus), root),
                    format_count(most_members(request.kind))));
    return nullptr;
  }
  const auto [team, group] = place_of(npus, cohort);
  const Call call{request.kind, root};
  Posing* const posing = posing_of(*team, call);
  std::vector<std::vector<std::uint32_t>> shapes;
  for (std::size_t index = 0; posing == nullptr && index < team->groups.size(); ++index) {
    shapes.push_back(collectives::shape_of(
        topology_, collectives::listed_layout(topology_, team->groups[index])));
  }
  Verdicts& verdicts = posing != nullptr ? posing->study->verdicts : large_[{call, shapes}];
  const auto [verdict, is_new] = verdicts.try_emplace({request.size, listed});
  if (is_new) verdict->second = contest(request, listed, *team, posing);
  if (verdict->second == Method::built_in) return nullptr;
  return verdict->second == Method::trees
             ? trees_of(*team, *posing)[group]
             : &library_.timetable(request.kind, request.size, root, npus);
}

Synthesizer::TeamPlace Synthesizer::place_of(std::span<const NpuId> npus, const Groups* cohort) {
  const std::pair key{cohort, std::vector(npus.begin(), npus.end())};
  if (!places_.contains(key)) form_teams(cohort == nullptr ? Groups{key.second} : *cohort, cohort);
  return places_.at(key);
}

void Synthesizer::form_teams(const Groups& groups, const Groups* cohort) {
  auto sharing = collectives::synthesis::disjoint_sets(groups.size());
  std::unordered_map<topologies::LinkId, std::size_t> first_users;
  topologies::Route all;
  for (std::size_t group = 0; groups.size() > 1 && group < groups.size(); ++group) {
    topology_.route_all_pairs(groups[group], all);
    for (const topologies::Hop& hop : all.hops) {
      sharing.union_set(group, first_users.try_emplace(hop.link, group).first->second);
    }
  }
  std::map<std::size_t, Team*> teams;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    Team*& team = teams[sharing.find_set(group)];
    if (team == nullptr) team = &teams_.emplace_back();
    places_[{cohort, groups[group]}] = {team, size32(team->groups)};
    team->groups.push_back(groups[group]);
  }
}

Synthesizer::Posing* Synthesizer::posing_of(Team& team, const Call& call) {
  if (team.groups.size() * team.groups.front().size() > collectives::synthesis::kMostMembersInTrees)
    return nullptr;
  Posing& posing = team.posings[call];
  if (posing.study != nullptr) return &posing;
  const auto [kind, root] = call;
  const collectives::synthesis::Freedom freedom{
      .pins = tree_play_of(settings_) == TreePlay::on_any_paths,
      .whole_network = team.groups.front().size() == topology_.npu_count()};
  collectives::synthesis::PosedProblem posed =
      collectives::synthesis::pose(library_.chart(), kind, root, team.groups, freedom);
  posing.links = std::move(posed.links);
  const auto known = std::ranges::find(studies_, posed.problem, &Study::problem);
  if (known != studies_.end()) {
    posing.study = &*known;
  } else {
    const double cut = collectives::synthesis::tightest_cut(posed.problem, Effort::normal);
    posing.study = &studies_.emplace_back(std::move(posed.problem), cut);
  }
  return &posing;
}

const std::vector<const ChunkSchedule*>& Synthesizer::trees_of(const Team& team, Posing& posing) {
  if (!posing.trees.empty()) return posing.trees;
  Study& study = *posing.study;
  const bool is_new = !study.packing;
  if (is_new) {
    // A search for a plan meets many large teams.
    const bool is_large =
        team.groups.size() > 1 && team.groups.size() * team.groups.front().size() > kLargeTeam;
    study.packing = collectives::synthesis::pack_forest(study.problem, study.cut,
                                                        is_large ? Effort::fast : Effort::normal);
    study.portable.resize(team.groups.size());
  }
  posing.trees = study.portable;
  for (std::uint32_t group = 0; group < team.groups.size(); ++group) {
    if (posing.trees[group] != nullptr) continue;
    const std::vector<NpuId>& npus = team.groups[group];
    collectives::synthesis::Forest forest =
        collectives::synthesis::forest_of(*study.packing, group, posing.links, topology_, npus);
    if (const auto fault = is_new ? collectives::synthesis::fault_of(forest) : std::nullopt) {
      throw std::logic_error{"synthesised trees are wrong: " + *fault};
    }
    const bool is_portable = !forest.has_pinned_paths();
    posing.trees[group] = &chunk_schedules_.emplace_back(
        tree_play_of(settings_) == TreePlay::in_chunks
            ? collectives::synthesis::chunked(forest, collectives::synthesis::kTreesName)
            : collectives::synthesis::streamed(std::move(forest),
                                               collectives::synthesis::kTreesName, topology_, npus,
                                               study.packing->time));
    if (is_portable) study.portable[group] = posing.trees[group];
  }
  return posing.trees;
}

Synthesizer::Method Synthesizer::contest(const CollectiveRequest& request, bool listed,
                                         const Team& team, Posing* posing) {
  Method best = Method::built_in;
  double least = to_seconds(play(request, listed, team.groups, {}));
  const auto offer = [&](Method method, std::span<const ChunkSchedule* const> chunk_schedules) {
    const double time = to_seconds(play(request, listed, team.groups, chunk_schedules));
    if (time >= (method == Method::trees ? kWorthRunning : kWorthMessages) * least) return;
    least = time;
    best = method;
  };
  if (posing != nullptr) {
    const Study& study = *posing->study;
    // The NCCL model has efficiencies of its own, which may be above the library's.
    const Cluster& cluster = settings_.cluster;
    const double efficiency = collectives::nccl::runs(cluster.collectives, request.kind)
                                  ? 1
                                  : cluster.npu.library.efficiency;
    const double bytes = static_cast<double>(request.size.count) / efficiency;
    if (kWorthRunning * least <= study.cut * bytes) return best;
    if (is_worth_trees(study.problem, study.cut * bytes)) {
      offer(Method::trees, trees_of(team, *posing));
    }
    const double bound = study.packing ? study.packing->bound : study.cut;
    if (kWorthMessages * least <= bound * bytes) return best;
  }
  std::vector<const ChunkSchedule*> timetables;
  timetables.reserve(team.groups.size());
  for (const std::vector<NpuId>& npus : team.groups) {
    timetables.push_back(&library_.timetable(request.kind, request.size,
                                             has_root(request.kind) ? request.root : 0, npus));
  }
  offer(Method::timetable, timetables);
  return best;
}

Time Synthesizer::play(const CollectiveRequest& request, bool listed, const Groups& groups,
                       std::span<const ChunkSchedule* const> chunk_schedules) {
  if (!without_) without_ = without_synthesis(settings_);
  ExecutionGraph graph;
  Warnings repeated;
  CommLowering comm_ops{*without_, topology_, graph, repeated};
  CollectiveTable& table = comm_ops.collectives();
  const std::uint32_t cohort = table.add_cohort(groups);
  std::vector<std::uint32_t> collectives;
  collectives.reserve(groups.size());
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const std::uint32_t communicator = table.add_communicator(
        groups[group], listed, cohort, chunk_schedules.empty() ? nullptr : chunk_schedules[group]);
    collectives.push_back(table.call(communicator, 0, request, 1).collective);
  }
  comm_ops.finish();
  const auto network = backends::make_network(settings_.backend, graph.fabric);
  return IsolatedTimes{graph, *network}.together(collectives);
}

}  // namespace astra::simulation::synthesis
