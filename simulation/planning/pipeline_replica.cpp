#include "simulation/planning/pipeline_replica.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "astra_core/hash.hpp"
#include "simulation/lowering/lower.hpp"
#include "workloads/transformer/step/block.hpp"

namespace astra::simulation::parallelism {

using topologies::Shape;
using workloads::Role;

namespace {

/// The ratio between the values to which a slowness is rounded.
constexpr double kSlownessRatio = 1.01;

/// Whether NPUs of different nodes may have to share a link.
bool has_shared_links(const topologies::NetworkSpec& network) {
  return std::any_of(network.dimensions.begin() + 1, network.dimensions.end(),
                     [](const topologies::DimensionSpec& dimension) {
                       const Shape shape = dimension.shape;
                       const bool is_tree = shape == Shape::switched || shape == Shape::fat_tree ||
                                            shape == Shape::rail_optimized ||
                                            shape == Shape::rail_only;
                       return !is_tree || topologies::is_oversubscribed(dimension) ||
                              dimension.bandwidth_of == topologies::BandwidthOf::group;
                     });
}

}  // namespace

RankPlaces::RankPlaces(const Problem& problem, const workloads::Plan& plan) {
  Warnings repeated;  // A simulation gives these again.
  npus = Placer{problem.placer}.place(problem.job(), plan, repeated);
  const bool has_faults = !problem.settings.cluster.network.faults.empty();
  const auto weakness = [&](NpuId npu) {
    return std::pair{problem.slowness[index_of(npu)],
                     has_faults ? -problem.topology.injection(npu).bytes_per_second : 0};
  };
  weakest = static_cast<Rank>(std::ranges::max_element(npus, {}, weakness) - npus.begin());
  const double most = problem.slowness[index_of(npus[weakest])];
  equal_speeds =
      std::ranges::all_of(npus, [&](NpuId npu) { return problem.slowness[index_of(npu)] == most; });
}

PipelineReplica::PipelineReplica(const Problem& problem, workloads::Plan plan,
                                 std::shared_ptr<const RankPlaces> places,
                                 SiblingTimes& sibling_times, Pick pick)
    : problem_{problem},
      plan_{std::move(plan)},
      places_{std::move(places)},
      sibling_times_{sibling_times},
      layout_{plan_},
      pick_{pick},
      has_phases_{played_grain(problem.settings) == Grain::phases},
      stages_share_links_{plan_.pp > 1 && layout_.stage_run() < plan_.stage_ranks() &&
                          has_shared_links(problem.settings.cluster.network)} {
  if (pick == Pick::best) return;
  anchor_ = places_->weakest > 0 || !places_->equal_speeds ? places_->weakest : most_divided_rank();
  if (workloads::has_uneven_experts(problem.model, plan_)) {
    anchor_ = layout_.leader(anchor_, workloads::Partner::expert_group);
  } else if (!places_->equal_speeds) {
    most_slowness_.resize(plan_.pp);
    for (Rank rank = 0; rank < plan_.ranks(); ++rank) {
      double& most = most_slowness_[layout_.stage(rank)];
      most = std::max(most, problem.slowness[index_of(places_->npus[rank])]);
    }
  }
}

/// Of the ranks that start a fast domain, the one whose groups the boundary cuts most evenly.
Rank PipelineReplica::most_divided_rank() const {
  constexpr std::uint32_t kBoundariesTried = 9;
  const std::uint32_t run = problem_.packed ? problem_.placer.key(plan_) : 0;
  Rank worst = 0;
  double most = 0;
  for (Rank rank = run; rank > 0 && rank < std::min(plan_.ranks(), kBoundariesTried * run);
       rank += run) {
    double divided = 0;
    for (const workloads::Partner role : kTightGroups) {
      const std::uint32_t span = layout_.span(role);
      if (span < run) divided += 1.0 * std::min(rank % span, span - (rank % span)) / span;
    }
    if (divided > most) worst = rank;
    most = std::max(most, divided);
  }
  return worst;
}

double PipelineReplica::slowness(std::uint32_t stage) const {
  if (pick_ == Pick::best) return problem_.least_slowness;
  const double own = problem_.slowness[index_of(places_->npus[layout_.in_stage(anchor_, stage)])];
  const double most = problem_.slowness[index_of(places_->npus[places_->weakest])];
  if (own == most || own == problem_.least_slowness) return own;
  const double steps = std::ceil(std::log(most / own) / std::log(kSlownessRatio));
  return std::max(most / std::pow(kSlownessRatio, steps), problem_.least_slowness);
}

double PipelineReplica::most_slowness(std::uint32_t stage) const {
  return most_slowness_.empty() ? slowness(stage) : most_slowness_[stage];
}

workloads::Peer PipelineReplica::peer(std::uint32_t stage, Role role) const {
  const workloads::Peer other = layout_.peer(layout_.in_stage(anchor_, stage), role);
  return {layout_.stage(other.rank), other.tag};
}

bool PipelineReplica::has_estimates() const { return !runs_in_step() || stages_share_links_; }

RankInRole PipelineReplica::member(std::uint32_t stage, Role role, Outlook outlook) const {
  // Stages reduce their gradients at much the same time, though not in step.
  const bool is_data = workloads::is_group_of_replicas(role.partner);
  return {.plan = plan_,
          .layout = layout_,
          .npus = places_->npus,
          .rank = layout_.in_stage(anchor_, stage),
          .role = role,
          .all_stages = outlook == Outlook::likely && stages_share_links_ && is_data};
}

std::uint64_t PipelineReplica::fingerprint_of(const RankInRole& member) {
  const auto [entry, is_new] =
      fingerprints_.try_emplace({member.rank, member.role, member.all_stages});
  if (is_new) entry->second = sibling_times_.fingerprint(member);
  return entry->second;
}

std::uint64_t PipelineReplica::fingerprint(std::uint32_t stage, Role role, Outlook outlook) {
  const bool is_contended = outlook == Outlook::likely || runs_in_step();
  return mix(fingerprint_of(member(stage, role, outlook)), is_contended ? 1 : 0);
}

double PipelineReplica::seconds(std::uint32_t stage, Role role,
                                const collectives::CollectiveRequest& request, Outlook outlook) {
  if (workloads::kind_of(role.partner) == workloads::OpKind::copy) {
    const Bandwidth link = problem_.machine.npu.host_bandwidth;
    return link == Bandwidth{} ? 0 : to_seconds(request.size / link);
  }
  const bool is_contended = outlook == Outlook::likely || runs_in_step();
  // Message by message, a late member may find that all it needs has arrived.
  if (!is_contended && !has_phases_ &&
      workloads::kind_of(role.partner) == workloads::OpKind::collective)
    return 0;
  const RankInRole own = member(stage, role, outlook);
  const CommSeconds times = sibling_times_.seconds(own, fingerprint_of(own), request);
  return is_contended ? times.contended : times.alone;
}

}  // namespace astra::simulation::parallelism
