#include "simulation/model_step.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace astra {

AxisSpans axis_spans(const Workload& workload, Rank rank, std::span<const NpuId> npus,
                     std::span<const Axis> axes) {
  const RankBinding& binding = workload.ranks[rank];
  std::map<ParallelAxis, std::vector<Rank>> partners;
  std::set<std::pair<ParallelAxis, std::uint32_t>> seen_groups;
  for (const Node& node : workload.programs[binding.program]->nodes) {
    if (!has_partner(node)) continue;
    std::vector<Rank>& ranks = partners[node.axis];
    if (node.kind != NodeKind::collective) {
      ranks.push_back(binding.peers[node.partner].rank);
    } else if (seen_groups.insert({node.axis, node.partner}).second) {
      const std::vector<Rank>& members = workload.groups[binding.groups[node.partner]].ranks;
      ranks.insert(ranks.end(), members.begin(), members.end());
    }
  }

  AxisSpans spans;
  for (const Axis& axis : axes) {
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

}  // namespace astra
