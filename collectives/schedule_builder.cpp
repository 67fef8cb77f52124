#include "collectives/schedule_builder.hpp"

#include <algorithm>
#include <array>

#include "collectives/synthesis/chunk_schedule.hpp"

namespace astra::collectives {

using topologies::Topology;

namespace {

/// Where each pair of members costs work, `auto` offers a pattern among all pairs up to this many.
constexpr std::uint32_t kMostMembersInPairs = 256;
/// `auto` offers a ring that forwards each pair's block hop by hop up to this many members.
constexpr std::uint32_t kMostMembersOnForwardingRing = 256;

bool reduces_everywhere(CollectiveKind kind) {
  return kind == CollectiveKind::all_reduce || kind == CollectiveKind::barrier;
}

}  // namespace

bool synthesizes(const CollectivePolicy& policy, CollectiveKind kind) {
  return policy.kinds[index_of(kind)].synthesized && !name_of(kind, synthesis::kKinds).empty();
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

bool ScheduleBuilder::can_join_all_pairs(std::uint32_t members) const {
  return !lists_pairs_ || members <= kMostMembersInPairs;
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
  const KindPolicy& asked = policy_.kinds[index_of(kind)];
  if (asked.names_no_pattern()) return {};
  const std::vector<Algorithm>& list = asked.algorithms;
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
      !forwards || (arrangement != Arrangement::ring && members <= kMostMembersOnForwardingRing);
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

}  // namespace astra::collectives
