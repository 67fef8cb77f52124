#include "collectives/schedule_builder.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "collectives/nccl/rings.hpp"
#include "collectives/synthesis/chunk_schedule.hpp"

namespace astra::collectives {

using topologies::Topology;

namespace {

/// Where each pair of members costs work, `auto` offers a pattern among all pairs up to here.
constexpr std::uint32_t kMostMembersInPairs = 256;
/// An all-to-all has messages for all pairs in any arrangement, so its limit is higher.
constexpr std::uint32_t kMostFlatAllToAllMembers = 1024;

bool reduces_everywhere(CollectiveKind kind) {
  return kind == CollectiveKind::all_reduce || kind == CollectiveKind::barrier;
}

}  // namespace

bool synthesizes(const CollectivePolicy& policy, CollectiveKind kind) {
  const std::vector<Algorithm>& asked = policy.kinds[index_of(kind)].algorithms;
  return std::ranges::count(asked, Pattern::synthesized, &Algorithm::pattern) > 0 &&
         !name_of(kind, synthesis::kKinds).empty();
}

std::vector<std::uint32_t> node_sizes(const Topology& topology, const Layout& layout) {
  const std::uint32_t per_node = topologies::npus_per_node(topology.axes());
  std::vector<std::uint32_t> sizes;
  std::uint32_t node = kNone;
  for (const NpuId npu : layout.npus) {
    if (index_of(npu) / per_node != node) sizes.push_back(0);
    node = index_of(npu) / per_node;
    ++sizes.back();
  }
  return sizes;
}

ScheduleBuilder::ScheduleBuilder(const Topology& topology, const CollectivePolicy& policy,
                                 nccl::Model& nccl, workloads::CollectiveLibrary library,
                                 bool lists_pairs, Warnings& warnings,
                                 std::span<const topologies::DimensionSpec> dimensions)
    : topology_{topology},
      policy_{policy},
      nccl_{nccl},
      library_{library},
      lists_pairs_{lists_pairs},
      warnings_{warnings},
      own_phases_{dimensions} {
  const bool reorders =
      policy.hierarchy == Hierarchy::repeat || policy.hierarchy == Hierarchy::themis;
  if (nccl::runs_all(policy) && (policy.chunks > 0 || reorders)) {
    warnings.add(WarningCode::ignored,
                 "chunks and hierarchy have no effect on NCCL's collectives; add --algorithm auto");
  }
}

Hierarchy ScheduleBuilder::hierarchy() const {
  if (policy_.hierarchy != Hierarchy::automatic) return policy_.hierarchy;
  return library_.all_axes ? Hierarchy::themis : Hierarchy::scatter;
}

void ScheduleBuilder::add_library(Schedule& schedule) const {
  if (schedule.transport) return;
  schedule.load = 1 / library_.efficiency;
  schedule.launch = library_.launch;
}

nccl::Send ScheduleBuilder::send(Bytes size) const {
  return {scaled_size(size, 1 / library_.efficiency), library_.launch};
}

// Synthesis competes with all that `auto` would try.
bool ScheduleBuilder::is_automatic(CollectiveKind kind) const {
  return std::ranges::all_of(policy_.kinds[index_of(kind)].algorithms, [](const Algorithm& asked) {
    return asked.pattern == Pattern::automatic || asked.pattern == Pattern::synthesized;
  });
}

bool ScheduleBuilder::can_join_all_pairs(std::uint32_t members) const {
  return !lists_pairs_ || members <= kMostMembersInPairs;
}

std::vector<Decision> ScheduleBuilder::candidates(
    CollectiveKind kind, std::uint32_t members, bool listed,
    const synthesis::ChunkSchedule* chunk_schedule) const {
  // Which of the rows below it a row takes the place of.
  enum class Displaces : std::uint8_t { none, all_but_synthesis, all };
  struct Row {
    Source source;
    Arrangement arrangement;
    bool applies;
    Displaces displaces = Displaces::none;
  };
  const bool automatic = is_automatic(kind);
  // The routes of an all-to-all already cross the dimensions in turn, so phases mostly add waiting.
  const bool flat_all_to_all = automatic && kind == CollectiveKind::all_to_all &&
                               (!lists_pairs_ || members <= kMostFlatAllToAllMembers);
  const auto rows = std::to_array<Row>({
      {Source::chunk_schedule, Arrangement::listed, chunk_schedule != nullptr, Displaces::all},
      {Source::nccl, Arrangement::nccl, nccl::runs(policy_, kind), Displaces::all_but_synthesis},
      {Source::patterns, Arrangement::subgroup, listed && policy_.flat_subgroups,
       Displaces::all_but_synthesis},
      {Source::patterns, Arrangement::listed, policy_.kinds[index_of(kind)].flat,
       Displaces::all_but_synthesis},
      {Source::patterns, Arrangement::ring, flat_all_to_all},
      {Source::patterns, Arrangement::hierarchical, true},
      {Source::nic_rings, Arrangement::nic_rings, automatic && policy_.chunks == 0},
      {Source::synthesis, Arrangement::listed, synthesizes(policy_, kind)},
  });
  std::vector<Decision> all;
  Displaces displaced = Displaces::none;
  for (const Row& row : rows) {
    const Displaces spared =
        row.source == Source::synthesis ? Displaces::all_but_synthesis : Displaces::none;
    if (!row.applies || displaced > spared) continue;
    all.push_back(
        {.arrangement = row.arrangement, .chunk_schedule = chunk_schedule, .source = row.source});
    displaced = std::max(displaced, row.displaces);
  }
  return all;
}

bool ScheduleBuilder::leaves_nics_idle(CollectiveKind kind, const Layout& hierarchical) const {
  const bool fills_no_grid = hierarchical.axes.front() == kNone;
  const bool shares_buffer = kind == CollectiveKind::all_reduce ||
                             kind == CollectiveKind::all_gather ||
                             kind == CollectiveKind::reduce_scatter;
  if (!sends_whole_buffer(kind) && !(fills_no_grid && shares_buffer)) return false;
  // The rings need nodes that are one axis, and a dimension above them.
  const std::span<const topologies::Axis> axes = topology_.axes();
  if (axes.size() == 1 || axes[1].dimension == 0) return false;
  const std::vector<std::uint32_t> nodes = node_sizes(topology_, hierarchical);
  return nodes.size() > 1 && std::ranges::min(nodes) > 1;
}

Algorithm ScheduleBuilder::asked_for(CollectiveKind kind, Arrangement arrangement,
                                     std::uint32_t axis) const {
  if (is_automatic(kind)) return {};
  const std::vector<Algorithm>& list = policy_.kinds[index_of(kind)].algorithms;
  if (arrangement == Arrangement::subgroup && list.size() > 1) return {Pattern::one_way_ring};
  // A side that mixes axes is as slow as the outermost, so it takes the last entry.
  if (axis == kNone) return list.back();
  const bool by_axis = list.size() == topology_.axes().size();
  return list[std::min(by_axis ? axis : topology_.axes()[axis].dimension, size32(list) - 1)];
}

std::vector<Algorithm> ScheduleBuilder::algorithms(CollectiveKind kind, Arrangement arrangement,
                                                   const Layout& layout, std::uint32_t side) const {
  const std::uint32_t axis = layout.axes[side];
  const Algorithm asked = asked_for(kind, arrangement, axis);
  // Only an all-reduce gains from a switch: either half alone fills one direction of each link.
  const bool in_network =
      axis != kNone && topology_.axes()[axis].reduces && reduces_everywhere(kind);
  if (asked.pattern == Pattern::in_network && !in_network) return {{Pattern::direct}};
  if (asked.pattern != Pattern::automatic) return {asked};

  const std::uint32_t members = layout.grid.sides[side];
  const bool all_to_all = kind == CollectiveKind::all_to_all;
  // A ring forwards these kinds' blocks hop by hop, which takes a message for each pair.
  const bool forwards =
      all_to_all || kind == CollectiveKind::gather || kind == CollectiveKind::scatter;
  const bool rings =
      !forwards || (arrangement != Arrangement::ring && members <= kMostMembersInPairs);
  const bool direct_first = all_to_all || has_root(kind);
  const auto rows = std::to_array<std::pair<Pattern, bool>>({
      {Pattern::direct, direct_first},
      {Pattern::halving_doubling, has_root(kind)},
      {Pattern::tree, sends_whole_buffer(kind)},
      {Pattern::one_way_ring, rings},
      {Pattern::ring, rings},
      {Pattern::halving_doubling, !direct_first},
      {Pattern::direct, !direct_first && can_join_all_pairs(members)},
      {Pattern::in_network, in_network && can_join_all_pairs(members)},
      {Pattern::tree, kind == CollectiveKind::all_reduce},
  });
  std::vector<Algorithm> all;
  for (const auto& [pattern, applies] : rows) {
    if (applies) all.push_back({pattern});
  }
  return all;
}

Choice ScheduleBuilder::choice(CollectiveKind kind, Arrangement arrangement,
                               std::vector<Choice::Side> sides, std::uint32_t chunks) const {
  // Two trees, or the two directions of a ring, take a chunk each at the same time.
  const bool trees = kind == CollectiveKind::all_reduce &&
                     std::ranges::any_of(sides, [](const Choice::Side& side) {
                       return side.algorithm.pattern == Pattern::tree;
                     });
  const std::uint32_t natural = trees || policy_.alternate_directions ? 2 : 1;
  return {.sides = std::move(sides),
          .chunks = chunks,
          .active = policy_.active_chunks == 0 ? natural : policy_.active_chunks,
          .hierarchy = hierarchy(),
          .chunk_order = policy_.chunk_order,
          .alternate_directions = policy_.alternate_directions,
          .endpoint_delay = arrangement == Arrangement::subgroup
                                ? policy_.subgroup_endpoint_delay.value_or(policy_.endpoint_delay)
                                : policy_.endpoint_delay};
}

nccl::Selection ScheduleBuilder::nccl_selection(const CollectiveRequest& request,
                                                const Layout& layout) {
  return nccl_.select(request.kind, request.size, layout.npus);
}

Layout ScheduleBuilder::layout(Arrangement arrangement, std::span<const NpuId> npus) const {
  switch (arrangement) {
    case Arrangement::hierarchical:
      return hierarchical_layout(topology_, npus);
    case Arrangement::ring:
      return ring_layout(topology_, npus);
    case Arrangement::nic_rings:
    case Arrangement::nccl:
      return node_ring_layout(topology_, npus);
    case Arrangement::listed:
    case Arrangement::subgroup:
      break;
  }
  return listed_layout(topology_, npus);
}

std::uint32_t ScheduleBuilder::shape(Arrangement arrangement, const Layout& layout) {
  const Topology& seen = arrangement == Arrangement::nccl ? nccl_.topology() : topology_;
  return shapes_.try_emplace(shape_of(seen, layout), size32(shapes_)).first->second;
}

Schedule ScheduleBuilder::explicit_schedule(const CollectiveRequest& request,
                                            const synthesis::ChunkSchedule& chunk_schedule,
                                            const Layout& layout) {
  std::optional<Transport> transport;
  if (nccl::runs(policy_, request.kind)) {
    transport =
        nccl_.explicit_transport(request.kind, request.size, layout.npus, chunk_schedule.protocol);
  }
  if (chunk_schedule.trees) {
    const Transport own{.wire = 1 / library_.efficiency,
                        .launch = checked_sum(policy_.endpoint_delay, library_.launch)};
    // A library's own times cover the sums.
    return transport ? chunk_schedule.trees->schedule(
                           request.size, *transport,
                           std::max(transport->inside.delay, transport->between.delay), {})
                     : chunk_schedule.trees->schedule(request.size, own, policy_.endpoint_delay,
                                                      policy_.reduction_bandwidth);
  }
  Schedule made = chunk_schedule.collective.schedule(request.size);
  made.transport = transport;
  if (!transport) made.endpoint_delay = policy_.endpoint_delay;
  add_library(made);
  return made;
}

Schedule ScheduleBuilder::schedule(const CollectiveRequest& request, const Decision& decision,
                                   const Layout& layout) {
  const CollectiveKind kind = request.kind;
  const std::uint32_t root = has_root(kind) ? layout.members[request.root] : 0;
  const Choice current =
      choice(kind, decision.arrangement, decision.choice.sides, decision.choice.chunks);
  Schedule made;
  switch (decision.source) {
    case Source::chunk_schedule:
    case Source::synthesis:
      return explicit_schedule(request, *decision.chunk_schedule, layout);
    case Source::nccl:
      return nccl_.schedule(kind, request.size, root, layout.npus, decision.selection);
    case Source::nic_rings:
      made = nccl::channel_rings(kind, request.size, root, nccl_.communicator(layout.npus),
                                 current.sides.front().segments);
      made.endpoint_delay = current.endpoint_delay;
      break;
    case Source::patterns:
      made = make_schedule(kind, request.size, layout.grid, root, current);
      for (Phase& phase : made.phases) {
        phase.pattern.tiered = phase.pattern.algorithm.pattern == Pattern::in_network &&
                               topology_.axes()[layout.axes[phase.side]].tiered;
      }
      break;
  }
  add_library(made);
  return made;
}

DescribedSchedule ScheduleBuilder::described(const CollectiveRequest& request,
                                             const Decision& decision, const Layout& layout) {
  DescribedSchedule planned{schedule(request, decision, layout)};
  switch (decision.source) {
    case Source::chunk_schedule:
    case Source::synthesis:
      planned.algorithm = decision.chunk_schedule->name;
      planned.chunks = decision.chunk_schedule->chunks;
      break;
    case Source::nccl: {
      const nccl::Communicator& group = nccl_.communicator(layout.npus);
      planned.algorithm = nccl::describe(request.kind, decision.selection, group);
      planned.chunks = nccl::is_point_to_point(request.kind) ? 1 : size32(group.channels);
      break;
    }
    case Source::nic_rings:
      planned.algorithm = "one-way-ring through each NIC";
      planned.chunks = size32(planned.schedule.lanes);
      break;
    case Source::patterns:
      planned.algorithm = describe(layout, planned.schedule);
      for (const Phase& phase : planned.schedule.phases) {
        planned.chunks = std::max(planned.chunks, decision.choice.chunks * phase.pattern.segments);
      }
      planned.algorithm += use_own_phases(layout, planned.schedule);
      warn_of_conventions(request.kind, decision.arrangement);
      break;
  }
  return planned;
}

std::string ScheduleBuilder::use_own_phases(const Layout& layout, Schedule& schedule) {
  std::string text;
  for (Phase& phase : schedule.phases) {
    if (layout.axes[phase.side] == kNone) continue;
    const topologies::Axis& axis = topology_.axes()[layout.axes[phase.side]];
    const std::string name = own_phases_.fill(phase, axis.dimension);
    if (name.empty()) continue;
    const std::string clause = fmt::format(
        ", {} for the {} on {}", name, name_of(phase.pattern.kind, kCollectiveKinds), axis.name);
    if (text.find(clause) == std::string::npos) text += clause;
  }
  return text;
}

std::string ScheduleBuilder::describe(const Layout& layout, const Schedule& schedule) const {
  std::string text;
  for (std::uint32_t side = 0; side < layout.axes.size(); ++side) {
    const Phase& phase = *std::ranges::find(schedule.phases, side, &Phase::side);
    text += (side == 0 ? "" : ", ") + to_string(phase.pattern.algorithm);
    if (topology_.axes().size() > 1 && layout.axes[side] != kNone) {
      text += fmt::format(" on {}", topology_.axes()[layout.axes[side]].name);
    }
  }
  return text;
}

// Where ASTRA-sim's conventions give what a user would not expect.
void ScheduleBuilder::warn_of_conventions(CollectiveKind kind, Arrangement arrangement) {
  const std::vector<Algorithm>& asked = policy_.kinds[index_of(kind)].algorithms;
  if (arrangement == Arrangement::subgroup && asked.size() > 1 && !is_automatic(kind) &&
      std::ranges::count(asked, Pattern::one_way_ring, &Algorithm::pattern) < std::ssize(asked)) {
    warnings_.add(
        WarningCode::simplified,
        "as in ASTRA-sim, a group of some of the ranks runs one ring, and not the algorithm of "
        "each dimension; --set cluster.collectives.flat_subgroups=false changes that");
  }
}

}  // namespace astra::collectives
