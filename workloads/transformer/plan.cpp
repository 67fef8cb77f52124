#include "workloads/transformer/plan.hpp"

#include <algorithm>
#include <numeric>

namespace astra::workloads {

std::uint32_t Plan::expert_shards() const {
  // The ranks of one sharded copy, tensor groups included, hold whole groups of experts.
  const std::uint32_t ranks = shards() * tp;
  return std::gcd(ranks / std::gcd(ranks, ep * etp), std::max(expert_replicas() / sites, 1U));
}

}  // namespace astra::workloads
