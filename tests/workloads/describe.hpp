#pragma once

#include <set>
#include <string>
#include <vector>

#include "workloads/workload.hpp"

namespace astra::testing {

using namespace workloads;

[[nodiscard]] inline const Program& work_of(const Workload& workload, Rank rank = 0) {
  return *workload.programs[workload.ranks[rank].program];
}

[[nodiscard]] inline const Group& group_at(const Workload& workload, Rank rank, std::size_t node) {
  return workload.groups[workload.ranks[rank].groups[work_of(workload, rank).ops[node].partner]];
}

/// All that a rank does, a line for each node, in terms that do not depend on any numbering of
/// names, groups or peers.
[[nodiscard]] inline std::vector<std::string> spelled_out(const Workload& workload, Rank rank) {
  const Program& program = work_of(workload, rank);
  std::vector<std::string> lines;
  for (std::uint32_t index = 0; index < program.ops.size(); ++index) {
    const Operation& op = program.ops[index];
    std::string& line = lines.emplace_back(program.names[op.name]);
    const auto put = [&](auto... values) { ((line += " " + std::to_string(values)), ...); };
    put(index_of(op.kind), index_of(op.collective), index_of(op.axis), op.root, op.duration.count(),
        op.flops, op.size.count);
    if (op.kind == OpKind::collective) {
      for (const Rank member : group_at(workload, rank, index).ranks) put(member);
      line += group_at(workload, rank, index).follows_dimensions ? " by dimension" : " listed";
    } else if (has_partner(op)) {
      const Peer peer = workload.ranks[rank].peers[op.partner];
      put(peer.rank, peer.tag);
    }
    line += " then";
    const auto successors = program.dependencies.successors(index);
    for (const auto next : std::set(successors.begin(), successors.end())) put(next);
  }
  return lines;
}

}  // namespace astra::testing
