#include "workloads/transformer/step/partner.hpp"

#include <algorithm>
#include <array>

namespace astra::workloads {
namespace {

constexpr PartnerTraits group_along(ParallelAxis axis, std::string_view name) {
  return {OpKind::collective, axis, name};
}

/// Indexed by `Partner`.
constexpr auto kPartnerTraits = std::to_array<PartnerTraits>({
    group_along(ParallelAxis::tensor, "tensor"),
    group_along(ParallelAxis::context, "context"),
    group_along(ParallelAxis::expert, "expert"),
    group_along(ParallelAxis::expert, "expert-node"),
    group_along(ParallelAxis::expert, "expert-tensor"),
    group_along(ParallelAxis::data, "data"),
    group_along(ParallelAxis::data, "expert-data"),
    group_along(ParallelAxis::data, "copy"),
    group_along(ParallelAxis::data, "expert-copy"),
    group_along(ParallelAxis::data, "replica"),
    group_along(ParallelAxis::data, "expert-replica"),
    group_along(ParallelAxis::data, "site"),
    group_along(ParallelAxis::data, "expert-site"),
    group_along(ParallelAxis::pipeline, "embedding"),
    group_along(ParallelAxis::pipeline, "mirror"),
    {OpKind::send, ParallelAxis::pipeline},
    {OpKind::receive, ParallelAxis::pipeline},
    {OpKind::send, ParallelAxis::pipeline},
    {OpKind::receive, ParallelAxis::pipeline},
    {OpKind::send, ParallelAxis::context},
    {OpKind::receive, ParallelAxis::context},
    {OpKind::copy, ParallelAxis::unknown},
    {OpKind::copy, ParallelAxis::unknown},
});
static_assert(kPartnerTraits.size() == index_of(Partner::from_host) + 1);

}  // namespace

const PartnerTraits& traits_of(Partner partner) { return kPartnerTraits[index_of(partner)]; }

ReplicaRun replica_run(Partner group_of_replicas, const Plan& plan) {
  const bool experts = is_of_experts(group_of_replicas);
  const std::uint32_t all = experts ? plan.expert_replicas() : plan.replicas();
  const std::uint32_t at_a_site = std::max(all / plan.sites, 1U);
  const std::uint32_t shards = experts ? plan.expert_shards() : plan.shards();
  switch (static_cast<Partner>(index_of(group_of_replicas) - (experts ? 1 : 0))) {
    case Partner::data_group:
      return {.size = shards};
    case Partner::copy_group:
      return {.size = std::max(at_a_site / shards, 1U), .stride = shards};
    case Partner::replica_group:
      return {.size = at_a_site};
    default:
      return {.size = plan.sites, .stride = at_a_site};
  }
}

std::uint32_t member_count(Partner partner, const Plan& plan) {
  if (is_group_of_replicas(partner)) return replica_run(partner, plan).size;
  switch (partner) {
    case Partner::tensor_group:
      return plan.tp;
    case Partner::context_group:
    case Partner::ring_to:
    case Partner::ring_from:
      return plan.cp;
    case Partner::expert_group:
      return plan.ep;
    case Partner::expert_node_group:
      return plan.expert_node_size();
    case Partner::expert_tensor_group:
      return plan.etp;
    case Partner::to_host:
    case Partner::from_host:
      return 2;
    default:
      return std::min(plan.pp, 2U);
  }
}

}  // namespace astra::workloads
