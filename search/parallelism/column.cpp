#include "search/parallelism/column.hpp"

#include <algorithm>

#include "simulation/lowering/tasks.hpp"

namespace astra::parallelism {

Column::Column(const Problem& problem, const Plan& plan, ExchangeBounds& exchanges)
    : problem_{problem},
      plan_{plan},
      exchanges_{exchanges},
      layout_{plan},
      anchor_{problem.slowest[plan.ranks() - 1]},
      groups_(plan.pp) {
  if (busiest_expert_load(problem.model, plan) > 1) {
    anchor_ = layout_.leader(anchor_, Partner::expert_group);
  }
  for (auto& groups : groups_) groups.fill(kNone);
}

std::pair<std::uint32_t, std::int64_t> Column::peer(std::uint32_t stage, Partner role) const {
  const Peer other = layout_.peer(layout_.in_stage(anchor_, stage), role);
  return {layout_.stage(other.rank), other.tag};
}

double Column::exchange(std::uint32_t stage, Partner role, const CollectiveRequest& request) {
  const Rank rank = layout_.in_stage(anchor_, stage);
  const NodeKind kind = kind_of(role);
  // Its sender may be far ahead.
  if (kind == NodeKind::receive) return 0;
  if (kind == NodeKind::send) {
    const Rank receiver = layout_.peer(rank, role).rank;
    return exchanges_.send(problem_.npus[rank], problem_.npus[receiver], request.size,
                           plan_.ranks());
  }
  std::uint32_t& group = groups_[stage][index_of(role)];
  if (group == kNone) {
    const std::vector<Rank> members = layout_.members(rank, role);
    std::vector<NpuId> npus(members.size());
    std::ranges::transform(members, npus.begin(), [&](Rank one) { return problem_.npus[one]; });
    group = exchanges_.group(std::move(npus), members.size() < plan_.ranks());
  }
  return exchanges_.collective(group, request);
}

double Column::least_time(std::uint32_t stage, const Script& script) {
  using Kind = Script::Action::Kind;
  const double slow = slowness(stage);
  double now = 0;
  // Of the exchanges since the last finish.
  double last_end = 0;
  double longest_collective = 0;
  for (const Script::Action& action : script.actions()) {
    if (action.kind == Kind::compute) {
      now += action.work.seconds * slow;
    } else if (action.kind == Kind::finish) {
      // For as long as a collective runs, the device loses a share of its speed, or waits.
      const double lost = problem_.machine.npu.overlap_loss * longest_collective;
      now = std::max(now + lost, last_end);
      longest_collective = 0;
    } else if (action.exchange.bytes > 0) {
      const Exchange& started = action.exchange;
      const Node node{.kind = kind_of(started.partner),
                      .collective = started.collective,
                      .size = whole_bytes(started.bytes)};
      const double time = exchange(stage, started.partner,
                                   {node.collective, communicated_size(node, problem_.job())});
      last_end = std::max(last_end, now + time);
      if (node.kind == NodeKind::collective)
        longest_collective = std::max(longest_collective, time);
    }
  }
  return now;
}

double Column::busiest_link(const std::vector<std::vector<StageSends>>& sends) {
  std::vector<Messages> all;
  for (Rank rank = 0; rank < plan_.ranks(); ++rank) {
    for (const auto& [role, size, count] : sends[layout_.stage(rank)]) {
      all.push_back(
          {problem_.npus[rank], problem_.npus[layout_.peer(rank, role).rank], size, count});
    }
  }
  return exchanges_.busiest_link(all, plan_.ranks());
}

}  // namespace astra::parallelism
