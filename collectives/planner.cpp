#include "collectives/planner.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "collectives/nccl/rings.hpp"
#include "collectives/verifier.hpp"
#include "workloads/chakra/custom_collective.hpp"

namespace astra {
namespace {

/// `auto` sends to everyone at once only up to here, as libraries do: each peer costs a connection.
constexpr std::uint32_t kMostDirectMembers = 32;
/// Up to here, `auto` runs an all-to-all as one direct phase. Its routes already cross the
/// dimensions in turn, so that phases would only add waiting.
constexpr std::uint32_t kMostFlatAllToAllMembers = 1024;
/// In-network reduction is played as messages between all pairs, so `auto` tries it only up to
/// here.
constexpr std::uint32_t kMostInNetworkMembers = 1024;
constexpr std::uint32_t kMostAutoChunks = 16;
/// A choice that is costlier to run or to simulate must be this much faster to win.
constexpr double kWorthwhile = 0.98;

/// The simpler first, so that it wins a tie.
std::vector<Algorithm> candidates(CollectiveKind kind, std::uint32_t members) {
  if (kind == CollectiveKind::all_to_all) return {{Pattern::direct}};
  if (kind == CollectiveKind::gather || kind == CollectiveKind::scatter) {
    return {{Pattern::direct}, {Pattern::halving_doubling}};
  }
  std::vector<Algorithm> all{{Pattern::one_way_ring}, {Pattern::ring}, {Pattern::halving_doubling}};
  if (has_root(kind)) all.push_back({Pattern::tree});
  if (members <= kMostDirectMembers) all.push_back({Pattern::direct});
  return all;
}

bool sends_whole_buffer(CollectiveKind kind) {
  return kind == CollectiveKind::broadcast || kind == CollectiveKind::reduce;
}

std::string describe(const Topology& topology, const Layout& layout, const Schedule& schedule) {
  std::string text;
  for (std::uint32_t side = 0; side < layout.axes.size(); ++side) {
    const Phase& phase = *std::ranges::find(schedule.phases, side, &Phase::side);
    text += (side == 0 ? "" : ", ") + to_string(phase.pattern.algorithm);
    if (topology.axes().size() > 1 && layout.axes[side] != kNone) {
      text += fmt::format(" on {}", topology.axes()[layout.axes[side]].name);
    }
  }
  return text;
}

}  // namespace

struct Planner::Request {
  CollectiveKind kind;
  Bytes size;
  Arrangement arrangement;
  const Layout& layout;
  std::vector<Leg> legs;
};

Planner::Planner(const Topology& topology, const CollectivePolicy& policy, Warnings& warnings,
                 nccl::Model* nccl)
    : topology_{topology}, policy_{policy}, warnings_{warnings}, nccl_{nccl} {
  for (const auto& [name, kind] : kCollectiveKinds) {
    const std::string& prefix = policy.kinds[index_of(kind)].custom;
    if (prefix.empty()) continue;
    auto steps = std::make_shared<const StepGraph>(to_steps(read_custom_collective(prefix), kind));
    if (const auto fault = find_fault(make_schedule(kind, Bytes{steps->blocks}, steps))) {
      throw InputError{{prefix},
                       fmt::format("this custom {} cannot finish: {}", name, *fault),
                       "check the dependencies of its sends and receives"};
    }
    custom_[index_of(kind)] = std::move(steps);
  }
  const bool all_by_nccl = std::ranges::all_of(
      kCollectiveKinds, [&](const auto& kind) { return nccl::runs(policy, kind.value); });
  if (nccl != nullptr && all_by_nccl &&
      (policy.chunks > 0 || policy.hierarchy != Hierarchy::scatter)) {
    warnings.add("chunks and hierarchy have no effect on NCCL's collectives; add --algorithm auto");
  }
}

Arrangement Planner::arrangement(CollectiveKind kind, std::uint32_t members, bool listed) {
  const KindPolicy& policy = policy_.kinds[index_of(kind)];
  if (const auto& custom = custom_[index_of(kind)]) {
    if (custom->members == members) return Arrangement::custom;
    warnings_.add(fmt::format("{} is written for {} ranks, so a group of {} uses the built-in {}",
                              policy.custom, custom->members, members,
                              name_of(kind, kCollectiveKinds)));
  }
  if (nccl_ != nullptr && nccl::runs(policy_, kind)) {
    if (kind != CollectiveKind::all_to_all || members <= kMostFlatAllToAllMembers) {
      return Arrangement::nccl;
    }
    warnings_.add(fmt::format(
        "the NCCL model covers an all-to-all of up to {} ranks, so one of {} runs on ideal links",
        format_count(kMostFlatAllToAllMembers), format_count(members)));
  }
  if (listed && policy_.flat_subgroups) return Arrangement::subgroup;
  if (policy.flat) return Arrangement::listed;
  const bool automatic = std::ranges::all_of(policy.algorithms, [](const Algorithm& algorithm) {
    return algorithm.pattern == Pattern::automatic || algorithm.pattern == Pattern::synthesized;
  });
  return kind == CollectiveKind::all_to_all && automatic && members <= kMostFlatAllToAllMembers
             ? Arrangement::ring
             : Arrangement::hierarchical;
}

Layout Planner::layout(Arrangement arrangement, std::span<const NpuId> npus) const {
  if (arrangement == Arrangement::hierarchical) return hierarchical_layout(topology_, npus);
  if (arrangement == Arrangement::ring) return ring_layout(topology_, npus);
  if (arrangement == Arrangement::nccl) return node_ring_layout(topology_, npus);
  return listed_layout(topology_, npus);
}

std::uint32_t Planner::shape(Arrangement arrangement, const Layout& layout) {
  const Topology& seen = arrangement == Arrangement::nccl ? nccl_->topology() : topology_;
  return shapes_.try_emplace(shape_of(seen, layout), size32(shapes_)).first->second;
}

PlannedCollective Planner::plan(CollectiveKind kind, Bytes size, std::uint32_t root,
                                Arrangement arrangement, const Layout& layout) {
  if (arrangement == Arrangement::custom) {
    return {make_schedule(kind, size, custom_[index_of(kind)]), "custom"};
  }
  if (arrangement == Arrangement::nccl) {
    auto [schedule, algorithm, channels] = nccl_->plan(kind, size, root, layout);
    return {std::move(schedule), std::move(algorithm), channels};
  }
  std::vector<std::uint32_t> order(layout.axes.size());
  std::iota(order.begin(), order.end(), 0U);
  const Request request{kind, size, arrangement, layout,
                        legs_of(kind, layout.grid, policy_.hierarchy, order)};
  const auto [choice, seconds] = choose(request);
  if (auto rings = faster_rings(request, root, seconds)) return std::move(*rings);
  PlannedCollective planned{make_schedule(kind, size, layout.grid, root, choice), "",
                            choice.chunks};
  planned.algorithm = describe(topology_, layout, planned.schedule);
  for (const Phase& phase : planned.schedule.phases) {
    planned.chunks = std::max(planned.chunks, choice.chunks * phase.pattern.segments);
  }
  warn_of_conventions(request, planned.schedule);
  return planned;
}

bool Planner::asks_only_for(CollectiveKind kind, Pattern pattern) const {
  return std::ranges::all_of(policy_.kinds[index_of(kind)].algorithms,
                             [&](const Algorithm& one) { return one.pattern == pattern; });
}

// Where ASTRA-sim's conventions give what a user would not expect.
void Planner::warn_of_conventions(const Request& request, const Schedule& schedule) {
  if (request.arrangement == Arrangement::subgroup &&
      policy_.kinds[index_of(request.kind)].algorithms.size() > 1 &&
      !asks_only_for(request.kind, Pattern::one_way_ring)) {
    warnings_.add(
        "as in ASTRA-sim, a group of some of the ranks runs one ring, and not the algorithm of "
        "each dimension; --set cluster.collectives.flat_subgroups=false changes that");
  }
  if (std::ranges::any_of(schedule.phases, [&](const Phase& phase) {
        const std::uint32_t axis = request.layout.axes[phase.side];
        return axis != kNone && topology_.axes()[axis].folds_directions &&
               phase.pattern.algorithm.pattern == Pattern::ring;
      })) {
    warnings_.add(
        "ASTRA-sim 1.0 gives one direction of a Ring the bandwidth of all its links, so a ring "
        "that goes both ways is up to twice too fast; use --algorithm one-way-ring");
  }
}

Algorithm Planner::asked_for(const Request& request, std::uint32_t side) const {
  const std::vector<Algorithm>& list = policy_.kinds[index_of(request.kind)].algorithms;
  // What is neither synthesised nor left to NCCL, although the policy asks for it, is `auto`.
  if (list.empty() || list.front().pattern == Pattern::synthesized ||
      nccl::runs(policy_, request.kind)) {
    return {};
  }
  if (request.arrangement == Arrangement::subgroup && list.size() > 1) {
    return {Pattern::one_way_ring};
  }
  // A side that mixes axes is as slow as the outermost, so it takes the last entry.
  const std::uint32_t axis = request.layout.axes[side];
  if (axis == kNone) return list.back();
  const bool by_axis = list.size() == topology_.axes().size();
  return list[std::min(by_axis ? axis : topology_.axes()[axis].dimension, size32(list) - 1)];
}

// Only an all-reduce gains: either half alone fills one direction of each link as it is.
bool Planner::switch_can_reduce(const Request& request, std::uint32_t side) const {
  const std::uint32_t axis = request.layout.axes[side];
  return axis != kNone && topology_.axes()[axis].reduces &&
         (request.kind == CollectiveKind::all_reduce || request.kind == CollectiveKind::barrier);
}

std::vector<Algorithm> Planner::choices_for(const Request& request, std::uint32_t side) const {
  const Algorithm asked = asked_for(request, side);
  const bool in_network = switch_can_reduce(request, side);
  if (asked.pattern == Pattern::in_network && !in_network) return {{Pattern::direct}};
  if (asked.pattern != Pattern::automatic) return {asked};
  const std::uint32_t members = request.layout.grid.sides[side];
  std::vector<Algorithm> all = candidates(request.kind, members);
  if (in_network && members <= kMostInNetworkMembers) all.push_back({Pattern::in_network});
  return all;
}

const Estimate& Planner::estimate_for(const Request& request, std::uint32_t side,
                                      CollectiveKind kind, Algorithm algorithm) {
  const Grid& grid = request.layout.grid;
  std::vector<NpuId> line(grid.sides[side]);
  const std::size_t stride = grid.stride(side);
  for (std::size_t place = 0; place < line.size(); ++place) {
    line[place] = request.layout.npus[place * stride];
  }
  const auto [entry, is_new] = estimates_[line].try_emplace({kind, algorithm});
  if (is_new) entry->second = estimate(topology_, line, kind, algorithm, policy_);
  return entry->second;
}

Planner::SideCost Planner::cost_of(const Request& request, std::uint32_t side, Algorithm algorithm,
                                   std::uint32_t chunks) {
  SideCost cost{{algorithm}};
  for (const Leg& leg : request.legs) {
    if (leg.side != side) continue;
    const Algorithm suited = suited_to(leg.kind, algorithm);
    const Estimate& price = estimate_for(request, side, leg.kind, suited);
    const double size = static_cast<double>(request.size.count) / chunks / leg.divisor;
    double segments = 1;
    if (pipelines(leg.kind, suited.pattern)) {
      if (policy_.chunks == 0) {
        segments = price.best_segments(size);
      } else if (sends_whole_buffer(request.kind)) {
        segments = policy_.chunks;
      }
      cost.side.segments = static_cast<std::uint32_t>(segments);
    }
    cost.seconds += price.seconds(size, segments);
  }
  if (policy_.hierarchy == Hierarchy::themis && !has_root(request.kind)) {
    constexpr CollectiveKind kGather = CollectiveKind::all_gather;
    const double members = request.layout.grid.sides[side];
    cost.side.bandwidth =
        (members - 1) / members /
        estimate_for(request, side, kGather, suited_to(kGather, algorithm)).per_byte;
  }
  return cost;
}

// The first chunk passes every side; the others follow at the pace of the slowest.
std::pair<Choice, double> Planner::best_with(const Request& request, std::uint32_t chunks) {
  Choice choice{.chunks = chunks};
  double sum = 0;
  double slowest = 0;
  for (std::uint32_t side = 0; side < request.layout.axes.size(); ++side) {
    std::optional<SideCost> best;
    for (const Algorithm& algorithm : choices_for(request, side)) {
      const SideCost cost = cost_of(request, side, algorithm, chunks);
      if (!best || cost.seconds < kWorthwhile * best->seconds) best = cost;
    }
    choice.sides.push_back(best->side);
    sum += best->seconds;
    slowest = std::max(slowest, best->seconds);
  }
  const auto sides = static_cast<double>(choice.sides.size());
  const double pace = policy_.hierarchy == Hierarchy::themis ? sum / sides : slowest;
  return {choice, sum + ((chunks - 1) * pace)};
}

std::pair<Choice, double> Planner::choose(const Request& request) {
  // A broadcast or a reduce is one lane, which its chunks go through as segments.
  const bool one_lane = sends_whole_buffer(request.kind) || request.kind == CollectiveKind::barrier;
  auto [choice, seconds] = best_with(request, one_lane ? 1 : std::max(policy_.chunks, 1U));
  const bool free_chunks = policy_.chunks == 0 && !one_lane;
  for (std::uint32_t chunks = 2; free_chunks && chunks <= kMostAutoChunks; chunks *= 2) {
    auto [other, other_seconds] = best_with(request, chunks);
    if (other_seconds >= kWorthwhile * seconds) continue;
    choice = std::move(other);
    seconds = other_seconds;
  }
  // Two trees take a chunk each, at the same time.
  const bool trees = request.kind == CollectiveKind::all_reduce &&
                     std::ranges::any_of(choice.sides, [](const Choice::Side& side) {
                       return side.algorithm.pattern == Pattern::tree;
                     });
  if (trees && free_chunks) choice.chunks = std::max(choice.chunks, 2U);
  const std::uint32_t natural = trees || policy_.alternate_directions ? 2 : 1;
  choice.active = policy_.active_chunks == 0 ? natural : policy_.active_chunks;
  choice.hierarchy = policy_.hierarchy;
  choice.chunk_order = policy_.chunk_order;
  choice.alternate_directions = policy_.alternate_directions;
  choice.endpoint_delay = request.arrangement == Arrangement::subgroup
                              ? policy_.subgroup_endpoint_delay.value_or(policy_.endpoint_delay)
                              : policy_.endpoint_delay;
  return {choice, seconds};
}

// Phases by dimension leave most of a node's NICs idle if the group fills no grid, or has a root.
std::optional<PlannedCollective> Planner::faster_rings(const Request& request, std::uint32_t root,
                                                       double seconds) {
  const auto& [kind, size, arrangement, layout, legs] = request;
  const bool reduces_or_gathers = kind == CollectiveKind::all_reduce ||
                                  kind == CollectiveKind::all_gather ||
                                  kind == CollectiveKind::reduce_scatter;
  const bool leaves_nics_idle = layout.axes.front() == kNone
                                    ? reduces_or_gathers || sends_whole_buffer(kind)
                                    : layout.axes.size() > 1 && sends_whole_buffer(kind);
  const bool is_free = arrangement == Arrangement::hierarchical && policy_.chunks == 0 &&
                       asks_only_for(kind, Pattern::automatic) &&
                       policy_.reduction_bandwidth == Bandwidth{};
  // The rings need nodes that are one axis, and a dimension above them.
  const std::span<const Axis> axes = topology_.axes();
  const bool has_nodes = axes.size() > 1 && axes[1].dimension > 0;
  if (!leaves_nics_idle || !is_free || !has_nodes) return std::nullopt;

  const auto [entry, is_new] = communicators_.try_emplace(layout.npus);
  if (is_new) entry->second = nccl::set_up(topology_, layout.npus);
  const nccl::Communicator& group = entry->second;
  if (group.nodes() == 1 || group.smallest_node == 1) return std::nullopt;
  const Estimate price = nccl::estimate_rings(kind, group, policy_.endpoint_delay);
  const auto bytes = static_cast<double>(size.count);
  const double segments = has_root(kind) ? price.best_segments(bytes) : 1;
  if (price.seconds(bytes, segments) >= kWorthwhile * seconds) return std::nullopt;

  PlannedCollective planned{
      nccl::channel_rings(kind, size, root, group, static_cast<std::uint32_t>(segments)),
      "one-way-ring through each NIC", size32(group.channels)};
  planned.schedule.endpoint_delay = policy_.endpoint_delay;
  return planned;
}

}  // namespace astra
