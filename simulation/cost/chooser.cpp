#include "simulation/cost/chooser.hpp"

#include <algorithm>
#include <utility>

#include "simulation/cost/fastest.hpp"
#include "simulation/lowering/fingerprint.hpp"

namespace astra::simulation {

using collectives::Arrangement;
using collectives::CollectiveRequest;
using collectives::Decision;
using collectives::Layout;
using collectives::Source;
using topologies::Topology;

Chooser::Chooser(const Settings& settings, const Topology& topology, ClusterView& view,
                 PhaseLowering& schedules, Warnings& warnings)
    : view_{view},
      schedules_{schedules},
      library_{topology, settings.cluster.collectives, synthesis::tree_play_of(settings),
               settings.seed, warnings},
      synthesizer_{settings, topology, library_, warnings} {}

std::uint32_t Chooser::add_cohort(std::vector<std::vector<NpuId>> groups) {
  cohorts_.emplace_back().groups = std::move(groups);
  return size32(cohorts_) - 1;
}

std::vector<Decision> Chooser::candidates(
    const CollectiveRequest& request, std::span<const NpuId> npus, bool listed,
    const collectives::synthesis::ChunkSchedule* chunk_schedule) {
  if (chunk_schedule == nullptr) {
    chunk_schedule =
        library_.saved(request.kind, request.size, has_root(request.kind) ? request.root : 0, npus);
  }
  return view_.builder().candidates(request.kind, size32(npus), listed, chunk_schedule);
}

const Decision& Chooser::decide(const CollectiveRequest& request,
                                std::span<const Decision> candidates, const Caller& caller) {
  Decision first = candidates.front();
  const std::uint32_t root = has_root(request.kind) ? caller.layout.members[request.root] : 0;
  const Call call{request.kind, request.size, root, first.arrangement};
  if (candidates.back().source == Source::synthesis) {
    const auto* const cohort = caller.cohort == kNone ? nullptr : &cohorts_[caller.cohort].groups;
    if (const auto* made = synthesizer_.winner(request, caller.npus, caller.listed, cohort)) {
      first = candidates.back();
      first.chunk_schedule = made;
    }
  }
  if (first.source != Source::patterns) {
    const auto [entry, is_new] =
        prescribed_.try_emplace({caller.shape, first.chunk_schedule, call}, first);
    if (is_new && first.source == Source::nccl) {
      entry->second.selection = view_.builder().nccl_selection(request, caller.layout);
    }
    return entry->second;
  }
  GroupClass& group_class = class_of(first.arrangement, caller);
  const auto known = searched_.find({&group_class, call});
  if (known != searched_.end()) return known->second;
  return searched_[{&group_class, call}] = search(request, root, candidates, group_class);
}

/// A key that is equal for groups that have one grid, and lie in one copy of the outermost
/// dimension that they span. Rings through each NIC also depend on how many members each node has.
Chooser::Numbers Chooser::likeness(const Layout& layout) const {
  Numbers numbers = layout.grid.sides;
  numbers.insert(numbers.end(), layout.axes.begin(), layout.axes.end());
  if (layout.axes.back() == kNone) {
    const Numbers nodes = collectives::node_sizes(view_.sprayed(), layout);
    if (std::ranges::min(nodes) > 1) numbers.insert(numbers.end(), nodes.begin(), nodes.end());
    return numbers;
  }
  const std::span<const topologies::Axis> axes = view_.sprayed().axes();
  const auto above = std::ranges::upper_bound(axes, axes[layout.axes.back()].dimension, {},
                                              &topologies::Axis::dimension);
  if (above != axes.end()) numbers.push_back(index_of(layout.npus.front()) / above->stride);
  return numbers;
}

std::uint64_t Chooser::links_fingerprint(const Layout& layout) const {
  const Topology& topology = view_.sprayed();
  std::uint64_t fingerprint = 0;
  for (const std::uint32_t axis : layout.axes) fingerprint = mix(fingerprint, axis);
  if (topology.is_uniform() || layout.axes.back() == kNone) {
    for (const std::uint32_t number : collectives::shape_of(topology, layout)) {
      fingerprint = mix(fingerprint, number);
    }
    return fingerprint;
  }
  for (const std::uint32_t side : layout.grid.sides) fingerprint = mix(fingerprint, side);
  topologies::Route all;
  topology.route_all_pairs(layout.npus, all);
  for (const topologies::Hop& hop : all.hops) {
    const topologies::Link link = topology.link(hop.link);
    fingerprint = mix_count(mix_weight(fingerprint, hop.share), link.bandwidth.bytes_per_second);
    fingerprint = mix_count(fingerprint, link.latency.count());
  }
  return fingerprint;
}

Chooser::GroupClass& Chooser::class_of(Arrangement arrangement, const Caller& caller) {
  const auto intern = [&](std::uint64_t fingerprint, std::vector<std::vector<NpuId>> groups) {
    GroupClass& group_class = classes_[{arrangement, fingerprint}];
    if (group_class.groups.empty()) group_class.groups = std::move(groups);
    return &group_class;
  };
  if (caller.cohort == kNone) {
    GroupClass*& group_class = lone_[{arrangement, caller.shape}];
    if (group_class == nullptr) {
      group_class = intern(mix(0, links_fingerprint(caller.layout)),
                           {{caller.npus.begin(), caller.npus.end()}});
    }
    return *group_class;
  }
  Cohort& cohort = cohorts_[caller.cohort];
  std::map<Numbers, GroupClass*>& classes = cohort.classes[arrangement];
  if (classes.empty()) {
    std::map<Numbers, std::pair<std::uint64_t, std::vector<std::vector<NpuId>>>> alike;
    for (const std::vector<NpuId>& npus : cohort.groups) {
      const Layout layout = view_.builder().layout(arrangement, npus);
      auto& [fingerprint, groups] = alike[likeness(layout)];
      fingerprint = mix(fingerprint, links_fingerprint(layout));
      groups.push_back(npus);
    }
    for (auto& [key, group_class] : alike)
      classes[key] = intern(group_class.first, std::move(group_class.second));
  }
  return *classes.at(likeness(caller.layout));
}

Trial& Chooser::trial_of(GroupClass& group_class, const Topology& topology,
                         Arrangement arrangement) {
  const std::pair key{&topology, arrangement};
  if (const auto known = group_class.trials.find(key); known != group_class.trials.end())
    return known->second;
  std::vector<Layout> layouts;
  for (const std::vector<NpuId>& npus : group_class.groups) {
    Layout layout = view_.builder().layout(arrangement, npus);
    if (layouts.empty() || layout.grid == layouts.front().grid)
      layouts.push_back(std::move(layout));
  }
  return group_class.trials.try_emplace(key, topology, schedules_, std::move(layouts))
      .first->second;
}

Decision Chooser::search(CollectiveRequest request, std::uint32_t root,
                         std::span<const Decision> candidates, GroupClass& group_class) {
  collectives::ScheduleBuilder& builder = view_.builder();
  const Topology& sprayed = view_.sprayed();
  const Numbers& members =
      trial_of(group_class, sprayed, candidates.front().arrangement).layout().members;
  request.root = static_cast<std::uint32_t>(std::ranges::find(members, root) - members.begin());
  const auto fastest_on = [&](const Topology& topology, std::uint32_t most_chunks) {
    return fastest(
        builder, request, candidates,
        [&](Arrangement arrangement) -> Trial& {
          return trial_of(group_class, topology, arrangement);
        },
        most_chunks);
  };
  const auto time_on = [&](const Topology& topology, const Decision& decision) {
    Trial& trial = trial_of(group_class, topology, decision.arrangement);
    return trial.time(builder.schedule(request, decision, trial.layout()));
  };

  Decision best = fastest_on(sprayed, kMostAutoChunks);
  const Topology& healthy = view_.healthy();
  const bool has_pieces =
      best.choice.chunks > 1 ||
      std::ranges::max(best.choice.sides, {}, &collectives::Choice::Side::segments).segments > 1;
  if (&healthy == &sprayed || !has_pieces || builder.policy().chunks > 0) return best;
  // A fault can make more chunks worthwhile, for a small gain that the healthy network went
  // without. The fault must not seem to speed the collective up.
  Decision usual = fastest_on(healthy, kMostAutoChunks);
  const Time least = time_on(sprayed, best);
  if (least >= time_on(healthy, usual)) return best;
  constexpr double kNearlyAsFast = 1.02;
  if (time_on(sprayed, usual) <= scaled(least, kNearlyAsFast)) return usual;
  return fastest_on(sprayed, usual.choice.chunks);
}

}  // namespace astra::simulation
