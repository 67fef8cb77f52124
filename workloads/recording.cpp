#include "workloads/recording.hpp"

#include <set>

namespace astra::workloads {

std::vector<MeasuredCollective> measured_collectives(const Workload& workload) {
  // Copies of a recorded group have the same program and number on their first members.
  std::set<std::pair<std::uint32_t, std::uint32_t>> seen;
  const bool is_whole = workload.recording->ranks.size() == workload.recording->job_ranks;
  std::vector<MeasuredCollective> measured;
  std::vector<bool> leads;
  for (Rank rank = 0; rank < workload.ranks.size(); ++rank) {
    const RankBinding& binding = workload.ranks[rank];
    leads.assign(binding.groups.size(), false);
    bool leads_any = false;
    for (std::uint32_t number = 0; number < binding.groups.size(); ++number) {
      // Where only some ranks were recorded, they all stand for the same collectives.
      leads[number] = workload.groups[binding.groups[number]].ranks.front() == rank &&
                      seen.emplace(is_whole ? binding.program : 0, number).second;
      leads_any = leads_any || leads[number];
    }
    if (!leads_any) continue;
    const std::vector<Operation>& ops = workload.programs[binding.program]->ops;
    for (std::uint32_t index = 0; index < ops.size(); ++index) {
      const Operation& op = ops[index];
      if (op.kind == OpKind::collective && op.replay == Replay::after_last_rank &&
          leads[op.partner]) {
        measured.push_back({rank, index, binding.groups[op.partner]});
      }
    }
  }
  return measured;
}

}  // namespace astra::workloads
