#include "simulation/model_step.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "workloads/transformer/step/rank_layout.hpp"

namespace astra::simulation {

AxisSpans axis_spans(const workloads::Workload& workload, const workloads::Plan& plan, Rank rank,
                     std::span<const NpuId> npus, std::span<const topologies::Axis> axes) {
  const workloads::RankBinding& binding = workload.ranks[rank];
  std::map<workloads::ParallelAxis, std::vector<Rank>> partners;
  std::set<std::pair<workloads::ParallelAxis, std::uint32_t>> seen_groups;
  for (const workloads::Operation& op : workload.programs[binding.program]->ops) {
    if (!workloads::has_partner(op)) continue;
    std::vector<Rank>& ranks = partners[op.axis];
    if (op.kind != workloads::OpKind::collective) {
      ranks.push_back(binding.peers[op.partner].rank);
    } else if (seen_groups.insert({op.axis, op.partner}).second) {
      const std::vector<Rank>& members = workload.groups[binding.groups[op.partner]].ranks;
      ranks.insert(ranks.end(), members.begin(), members.end());
    }
  }

  // The sites' exchange is in the step only as a wait, which names no partner.
  if (plan.sites > 1) {
    const std::vector<Rank> others =
        workloads::RankLayout{plan}.members(rank, workloads::Partner::site_group);
    std::vector<Rank>& ranks = partners[workloads::ParallelAxis::data];
    ranks.insert(ranks.end(), others.begin(), others.end());
  }

  AxisSpans spans;
  for (const topologies::Axis& axis : axes) {
    const auto position = [&](Rank of) { return index_of(npus[of]) / axis.stride % axis.size; };
    const auto is_apart = [&](Rank other) { return position(other) != position(rank); };
    for (const auto& [parallel, ranks] : partners) {
      if (std::ranges::none_of(ranks, is_apart)) continue;
      std::string& span = spans[index_of(parallel)];
      span.append(span.empty() ? "" : ", ").append(axis.name);
    }
  }
  return spans;
}

}  // namespace astra::simulation
