#include "simulation/planning/sibling_times.hpp"

#include <algorithm>
#include <bit>
#include <unordered_set>
#include <utility>

#include "astra_core/hash.hpp"

namespace astra::simulation::parallelism {

using collectives::CollectiveRequest;
using topologies::Axis;
using topologies::Shape;

namespace {

/// Some tens of megabytes of routes.
constexpr std::size_t kMostMembersKept = 200'000;
/// Siblings contend if they add more to a link's load than rounding does.
constexpr double kClearlyMore = 1 + 1e-9;

bool is_send(const RankInRole& member) {
  return workloads::kind_of(member.role.partner) == workloads::OpKind::send;
}

std::vector<NpuId> npus_of(const RankInRole& member, Rank rank) {
  if (is_send(member)) {
    return {member.npus[rank], member.npus[member.layout.peer(rank, member.role).rank]};
  }
  const std::vector<Rank> ranks = member.layout.members(rank, member.role.partner);
  std::vector<NpuId> npus(ranks.size());
  std::ranges::transform(ranks, npus.begin(), [&](Rank one) { return member.npus[one]; });
  return npus;
}

/// The siblings lie in the aligned run of this many ranks that has the member.
std::uint32_t sibling_span(const RankInRole& member) {
  if (member.role.partner == workloads::Partner::ring_to)
    return member.layout.span(workloads::Partner::context_group);
  return is_send(member) ? member.plan.ranks() : member.layout.span(member.role.partner);
}

/// Whether the group is listed, as lowering decides: a group of all ranks follows the network's
/// dimensions.
bool is_listed(const RankInRole& member) {
  return workloads::member_count(member.role.partner, member.plan) < member.plan.ranks();
}

}  // namespace

Settings at_default_fidelity(Settings settings) {
  if (!backends::traits_of(settings.backend).folds) settings.backend = backends::Backend::flow;
  settings.grain = Grain::phases;
  settings.shortcuts = true;
  return settings;
}

SiblingTimes::SiblingTimes(const Problem& problem, WorkMeter& meter)
    : problem_{problem}, meter_{meter}, settings_{at_default_fidelity(problem.settings)} {
  topologies::NetworkSpec& network = settings_.cluster.network;
  if (!network.faults.empty()) return;
  if (network.routing == topologies::Routing::ecmp) {
    // A hash never spreads traffic more evenly than spraying does.
    network.routing = topologies::Routing::spray;
    sprayed_ = topologies::build_sprayed(network);
  }
  for (const Axis& axis : problem.topology.axes()) {
    const Shape shape = network.dimensions[axis.dimension].shape;
    if (shape != Shape::graph && shape != Shape::dragonfly && shape != Shape::hypercube) {
      regular_axes_.push_back(axis);
    }
  }
}

bool SiblingTimes::is_regular(std::uint32_t npus) const {
  return std::ranges::all_of(problem_.topology.axes(), [&](const Axis& axis) {
    return axis.stride >= npus || std::ranges::count(regular_axes_, axis.stride, &Axis::stride) > 0;
  });
}

std::uint32_t SiblingTimes::offset_of(std::span<const Npus> groups) const {
  std::uint32_t offset = 0;
  for (const Axis& axis : regular_axes_) {
    std::uint32_t least = axis.size;
    for (const Npus& npus : groups) {
      for (auto npu = npus.begin(); npu != npus.end() && least > 0; ++npu) {
        least = std::min(least, index_of(*npu) / axis.stride % axis.size);
      }
    }
    offset += least * axis.stride;
  }
  return offset;
}

std::uint64_t SiblingTimes::fingerprint(const RankInRole& member) const {
  const workloads::Plan& plan = member.plan;
  const Npus npus = npus_of(member, member.rank);
  meter_.add(WorkMeter::kRank, npus.size());
  const std::uint32_t offset = offset_of({&npus, 1});
  std::uint64_t print = mix(is_send(member) ? std::bit_ceil(plan.ranks()) : 0,
                            !is_send(member) && is_listed(member) ? 1 : 0);
  for (const NpuId npu : npus) print = mix(print, index_of(npu) - offset);
  const std::uint32_t span = sibling_span(member);
  if (span == npus.size() && !is_send(member)) return print;

  // These settle where the others lie, once the member's own place is known.
  const std::uint32_t run = member.layout.stage_run();
  const bool crosses_stages = plan.pp > 1 && run % span != 0;
  for (const std::uint32_t figure :
       {span, crosses_stages ? run : 0, crosses_stages ? plan.pp : 0,
        crosses_stages && member.all_stages ? 1U : 0U, member.rank % span % run,
        index_of(npus.front()) % problem_.topology.axes().front().size,
        index_of(member.npus.back()) + 1 == member.npus.size() ? 0 : problem_.placer.key(plan),
        problem_.packed ? 0 : member.rank + 1}) {
    print = mix(print, figure);
  }
  return print;
}

std::vector<SiblingTimes::Npus> SiblingTimes::list(const RankInRole& member,
                                                   bool with_others) const {
  const workloads::RankLayout& layout = member.layout;
  const auto name_of_group = [&](Rank rank) {
    return is_send(member) ? rank : layout.leader(rank, member.role.partner);
  };
  std::vector<Npus> groups{npus_of(member, member.rank)};
  std::unordered_set<Rank> seen{name_of_group(member.rank)};
  const std::uint32_t span = with_others ? sibling_span(member) : 1;
  const Rank first = member.rank / span * span;
  meter_.add(WorkMeter::kRank, span);
  for (Rank rank = first; rank < std::min(first + span, member.plan.ranks()); ++rank) {
    if (!member.all_stages && layout.stage(rank) != layout.stage(member.rank)) continue;
    if (seen.insert(name_of_group(rank)).second) groups.push_back(npus_of(member, rank));
  }
  const std::uint32_t offset = offset_of(groups);
  for (Npus& npus : groups) {
    for (NpuId& npu : npus) npu = NpuId{index_of(npu) - offset};
    meter_.add(WorkMeter::kMember, npus.size());
  }
  return groups;
}

CommSeconds SiblingTimes::seconds(const RankInRole& member, std::uint64_t fingerprint,
                                  const CollectiveRequest& request) {
  Siblings& siblings = known_[fingerprint];
  if (const auto known = siblings.times.find(request); known != siblings.times.end()) {
    return known->second;
  }
  // An InputError may leave the routes half changed, so they are put back only at the end.
  std::unique_ptr<Routed> routed = std::move(routed_);
  if (!routed) {
    routed = std::make_unique<Routed>(settings_, sprayed_ ? *sprayed_ : problem_.topology);
  }
  meter_.add(WorkMeter::kCommOp);
  const CommSeconds times = is_send(member)
                                ? time_send(*routed, siblings, member, request)
                                : time_collective(*routed, siblings, member, fingerprint, request);
  if (routed->costs.members() <= kMostMembersKept) routed_ = std::move(routed);
  return siblings.times[request] = times;
}

CommSeconds SiblingTimes::time_send(Routed& routed, Siblings& siblings, const RankInRole& member,
                                    const CollectiveRequest& request) const {
  bool& contends = siblings.contends.try_emplace(request.kind, true).first->second;
  std::vector<RepeatedSend> sends;
  for (const Npus& pair : list(member, contends))
    sends.push_back({.from = pair[0], .to = pair[1], .size = request.size, .count = 1});
  const std::uint32_t ranks = member.plan.ranks();
  const double alone = routed.costs.send(sends[0].from, sends[0].to, request.size, ranks);
  if (!contends) return {.alone = alone, .contended = alone};
  const double busy = routed.costs.busiest_link(sends, ranks);
  contends = busy > kClearlyMore * routed.costs.busiest_link(std::span{sends}.first(1), ranks);
  return {.alone = alone, .contended = std::max(alone, busy)};
}

CommSeconds SiblingTimes::time_collective(Routed& routed, Siblings& siblings,
                                          const RankInRole& member, std::uint64_t fingerprint,
                                          const CollectiveRequest& request) const {
  std::vector<std::uint32_t>& groups = routed.groups[fingerprint];
  if (groups.empty()) groups = routed.costs.siblings(list(member, true), is_listed(member));
  const double alone = routed.costs.collective(groups.front(), request);
  bool& contends = siblings.contends.try_emplace(request.kind, groups.size() > 1).first->second;
  if (!contends) return {.alone = alone, .contended = alone};
  std::vector<RepeatedCall> calls;
  calls.reserve(groups.size());
  for (const std::uint32_t group : groups)
    calls.push_back({.group = group, .request = request, .count = 1});
  meter_.add(WorkMeter::kRank,
             4 * groups.size() * workloads::member_count(member.role.partner, member.plan));
  const double busy = routed.costs.busiest_link(calls);
  contends = busy > kClearlyMore * routed.costs.busiest_link(std::span{calls}.first(1));
  return {.alone = alone, .contended = std::max(alone, busy)};
}

}  // namespace astra::simulation::parallelism
