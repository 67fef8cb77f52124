#include "workloads/census.hpp"

#include <map>
#include <utility>

#include "workloads/loops.hpp"

namespace astra::workloads {

Census take_census(const Workload& workload) {
  Census census{.ranks = size32(workload.ranks), .programs = size32(workload.programs)};
  std::vector<std::int64_t> users(workload.programs.size());
  for (const RankBinding& rank : workload.ranks) ++users[rank.program];

  // Each program's tallies go by its own number for the group.
  using Tallies = std::map<std::pair<std::uint32_t, CollectiveKind>, CollectiveTally>;
  std::vector<Tallies> of_program(workload.programs.size());
  for (std::size_t program = 0; program < workload.programs.size(); ++program) {
    const Program& work = *workload.programs[program];
    for (std::uint32_t index = 0; index < work.ops.size(); ++index) {
      const Operation& op = work.ops[index];
      const std::int64_t runs = runs_of(work, index);
      census.ops[index_of(op.kind)] += runs * users[program];
      if (op.kind == OpKind::send) census.sent = census.sent + op.size * runs * users[program];
      if (op.kind != OpKind::collective) continue;
      CollectiveTally& tally = of_program[program][{op.partner, op.collective}];
      tally.count += runs;
      tally.size = tally.size + op.size * runs;
    }
  }

  // A group's collectives are counted on the first of its members that has any.
  std::vector<Rank> counted_on(workload.groups.size(), kNone);
  Tallies of_group;
  for (Rank rank = 0; rank < census.ranks; ++rank) {
    const RankBinding& binding = workload.ranks[rank];
    for (const auto& [key, own] : of_program[binding.program]) {
      const std::uint32_t group = binding.groups[key.first];
      if (counted_on[group] < rank) continue;
      counted_on[group] = rank;
      CollectiveTally& tally = of_group[{group, key.second}];
      tally = {group, key.second, tally.count + own.count, tally.size + own.size};
    }
  }
  for (const auto& [key, tally] : of_group) census.collectives.push_back(tally);
  return census;
}

}  // namespace astra::workloads
