#pragma once

#include <compare>
#include <cstdint>
#include <string_view>

#include "workloads/transformer/plan.hpp"
#include "workloads/workload.hpp"

namespace astra::workloads {

/// Whom a rank talks to. The groups come first.
enum class Partner : std::uint8_t {
  tensor_group,
  context_group,
  expert_group,
  expert_node_group,  ///< The members of the expert group that share the rank's fast domain.
  expert_tensor_group,
  // Groups of replicas. Each is followed by the same group among the replicas of the experts.
  data_group,  ///< The replicas that share one sharded copy.
  expert_data_group,
  copy_group,  ///< The replicas that hold the same shard of each of a site's copies.
  expert_copy_group,
  replica_group,  ///< All the replicas of a site, where it has several copies.
  expert_replica_group,
  site_group,  ///< The replicas that hold the same shard at each site.
  expert_site_group,

  embedding_group,  ///< The stages of the first and the last chunk, which hold tied embeddings.
  mirror_group,     ///< The two stages that hold the same chunks of a mirrored layout.
  activations_to,
  activations_from,
  gradients_to,
  gradients_from,
  ring_to,
  ring_from,
  to_host,
  from_host,
};

/// A partner, and for one in a pipeline how many stages further round it is.
struct Role {
  Role(Partner whom = {}, std::uint32_t stages = 0) : partner{whom}, ahead{stages} {}

  Partner partner;
  std::uint32_t ahead;
  friend auto operator<=>(const Role&, const Role&) = default;
};

/// The kind of operation that goes to a partner, and how results name it.
struct PartnerTraits {
  OpKind kind{};
  ParallelAxis axis{};
  std::string_view group_name;
};
[[nodiscard]] const PartnerTraits& traits_of(Partner partner);
[[nodiscard]] inline OpKind kind_of(Partner partner) { return traits_of(partner).kind; }

[[nodiscard]] constexpr bool is_group_of_replicas(Partner partner) {
  return partner >= Partner::data_group && partner <= Partner::expert_site_group;
}
[[nodiscard]] constexpr bool is_of_experts(Partner group_of_replicas) {
  return (index_of(group_of_replicas) - index_of(Partner::data_group)) % 2 == 1;
}
/// The group that corresponds, among the experts' replicas, to a group of replicas.
[[nodiscard]] constexpr Partner of_experts(Partner group) {
  return static_cast<Partner>(index_of(group) + 1);
}

/// The replicas of some weights are numbered in the order of their ranks. A group of them is `size`
/// of those numbers, `stride` apart.
struct ReplicaRun {
  std::uint32_t size = 1;
  std::uint32_t stride = 1;
};
[[nodiscard]] ReplicaRun replica_run(Partner group_of_replicas, const Plan& plan);

/// The ranks that take part, the rank itself included. With one, there is nothing to communicate.
[[nodiscard]] std::uint32_t member_count(Partner partner, const Plan& plan);

}  // namespace astra::workloads
