#include "workloads/chakra/all_to_all.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <queue>

#include "workloads/splits.hpp"

namespace astra::workloads {
namespace {

/// A program's all-to-alls, by its number for their group.
using AllToAlls = std::map<std::uint32_t, std::vector<std::uint32_t>>;
/// The splits that each of one rank's operations is to have.
using SplitsByOp = std::map<std::uint32_t, std::shared_ptr<const Splits>>;

bool is_all_to_all(const Operation& op) {
  return op.kind == OpKind::collective && op.collective == CollectiveKind::all_to_all;
}

/// Lists the all-to-alls in the order in which a rank comes to them: by their dependencies, and
/// then by id.
AllToAlls all_to_alls_of(const Program& program) {
  AllToAlls found;
  if (std::ranges::none_of(program.ops, is_all_to_all)) return found;
  const auto counts = program.dependencies.waits();
  std::vector<std::uint32_t> waits{counts.begin(), counts.end()};
  std::priority_queue<std::uint32_t, std::vector<std::uint32_t>, std::greater<>> ready;
  for (std::uint32_t op = 0; op < waits.size(); ++op) {
    if (waits[op] == 0) ready.push(op);
  }
  while (!ready.empty()) {
    const std::uint32_t op = ready.top();
    ready.pop();
    if (is_all_to_all(program.ops[op])) found[program.ops[op].partner].push_back(op);
    for (const std::uint32_t next : program.dependencies.successors(op)) {
      if (--waits[next] == 0) ready.push(next);
    }
  }
  return found;
}

/// One member's all-to-alls on a group.
struct AllToAllMember {
  const Program* program = nullptr;
  const std::vector<std::uint32_t>* ops = nullptr;
  friend bool operator==(const AllToAllMember&, const AllToAllMember&) = default;

  [[nodiscard]] Splits::Member sent(std::size_t index, std::size_t members) const {
    const Operation& op = program->ops[(*ops)[index]];
    if (op.splits == kNone) return {op.size};
    const Splits::Member& own = program->splits[op.splits]->members.front();
    return own.parts.size() == members ? Splits::Member{op.size, own.parts}
                                       : Splits::Member{op.size};
  }
};

/// Members that disagree in their number of calls are left for the check of matching to name.
void compare_members(const Group& group, const std::vector<AllToAllMember>& members,
                     std::vector<SplitsByOp>& by_rank) {
  const AllToAllMember& lead = members.front();
  const auto is_like_lead = [&](const AllToAllMember& member) { return member == lead; };
  const auto has_as_many = [&](const AllToAllMember& member) {
    return member.ops != nullptr && member.ops->size() == lead.ops->size();
  };
  if (lead.ops == nullptr || !std::ranges::all_of(members, has_as_many) ||
      (lead.program->splits.empty() && std::ranges::all_of(members, is_like_lead))) {
    return;
  }
  for (std::size_t index = 0; index < lead.ops->size(); ++index) {
    Splits splits;
    splits.members.reserve(members.size());
    for (const AllToAllMember& member : members) {
      splits.members.push_back(member.sent(index, members.size()));
    }
    if (splits.is_even()) continue;
    const auto shared = std::make_shared<const Splits>(std::move(splits));
    for (std::size_t group_rank = 0; group_rank < members.size(); ++group_rank) {
      by_rank[group.ranks[group_rank]][(*members[group_rank].ops)[index]] = shared;
    }
  }
}

Program with_splits(Program program, const SplitsByOp& splits) {
  program.splits.clear();
  for (Operation& op : program.ops) op.splits = kNone;
  for (const auto& [index, shared] : splits) {
    program.ops[index].size = shared->largest();
    program.ops[index].splits = size32(program.splits);
    program.splits.push_back(shared);
  }
  return program;
}

}  // namespace

void join_uneven_all_to_alls(Workload& workload) {
  const auto has_splits = [](const auto& program) { return !program->splits.empty(); };
  const bool any_has_splits = std::ranges::any_of(workload.programs, has_splits);
  if (workload.programs.size() == 1 && !any_has_splits) return;
  std::vector<AllToAlls> of_program;
  of_program.reserve(workload.programs.size());
  for (const auto& program : workload.programs) of_program.push_back(all_to_alls_of(*program));

  std::map<std::uint32_t, std::map<Rank, AllToAllMember>> by_group;
  for (Rank rank = 0; rank < workload.ranks.size(); ++rank) {
    const RankBinding& binding = workload.ranks[rank];
    for (const auto& [number, ops] : of_program[binding.program]) {
      by_group[binding.groups[number]][rank] = {workload.programs[binding.program].get(), &ops};
    }
  }
  std::vector<SplitsByOp> by_rank(workload.ranks.size());
  for (auto& [index, callers] : by_group) {
    const Group& group = workload.groups[index];
    std::vector<AllToAllMember> members;
    members.reserve(group.ranks.size());
    for (const Rank rank : group.ranks) members.push_back(callers[rank]);
    compare_members(group, members, by_rank);
  }
  if (!any_has_splits && std::ranges::all_of(by_rank, std::ranges::empty)) return;

  std::map<std::pair<std::uint32_t, SplitsByOp>, std::uint32_t> numbers;
  std::vector<std::shared_ptr<const Program>> programs;
  for (Rank rank = 0; rank < workload.ranks.size(); ++rank) {
    std::uint32_t& number = workload.ranks[rank].program;
    const auto& old = workload.programs[number];
    const auto [entry, is_new] = numbers.try_emplace({number, by_rank[rank]}, size32(programs));
    if (is_new) {
      programs.push_back(by_rank[rank].empty() && !has_splits(old)
                             ? old
                             : std::make_shared<const Program>(with_splits(*old, by_rank[rank])));
    }
    number = entry->second;
  }
  workload.programs = std::move(programs);
}

}  // namespace astra::workloads
