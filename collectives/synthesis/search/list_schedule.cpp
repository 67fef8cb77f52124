#include "collectives/synthesis/search/list_schedule.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <queue>
#include <utility>

#include "astra_core/engine/event_queue.hpp"

namespace astra::collectives::synthesis {
namespace {

/// When each move ends.
std::vector<Time> sweep_links(const LinkModel& model, std::span<const Move> moves,
                              const Dependencies& order, std::span<const float> priorities) {
  using Ready = std::pair<float, std::uint32_t>;
  struct LinkQueue {
    std::priority_queue<Ready, std::vector<Ready>, std::greater<>> ready;
    bool busy = false;
  };
  std::vector<LinkQueue> queues(model.links.size());
  std::vector<std::uint32_t> changed;
  const auto release = [&](std::uint32_t move) {
    LinkQueue& queue = queues[moves[move].link];
    if (!queue.busy && queue.ready.empty()) changed.push_back(moves[move].link);
    queue.ready.emplace(priorities[move], move);
  };
  std::vector<std::uint32_t> waits{order.waits().begin(), order.waits().end()};
  for (std::uint32_t move = 0; move < moves.size(); ++move) {
    if (waits[move] == 0) release(move);
  }

  std::vector<Time> ends(moves.size());
  EventQueue<std::uint32_t> endings;
  std::vector<std::uint32_t> ended;
  for (Time now{};;) {
    for (const std::uint32_t link : changed) {
      LinkQueue& queue = queues[link];
      if (queue.busy || queue.ready.empty()) continue;
      const std::uint32_t move = queue.ready.top().second;
      queue.ready.pop();
      queue.busy = true;
      ends[move] = checked_sum(now, model.links[link].duration);
      endings.push(ends[move], move);
    }
    changed.clear();
    if (endings.empty()) return ends;
    now = endings.next_time();
    endings.pop_instant(ended);
    for (const std::uint32_t move : ended) {
      queues[moves[move].link].busy = false;
      changed.push_back(moves[move].link);
      for (const std::uint32_t next : order.successors(move)) {
        if (--waits[next] == 0) release(next);
      }
    }
  }
}

}  // namespace

std::vector<Move> list_schedule(const LinkModel& model, Untimed work, std::uint32_t sweeps) {
  auto& [moves, edges, priorities] = work;
  std::array<Dependencies, 2> orders;  // Forwards and backwards.
  Time shortest = Time::max();
  for (std::uint32_t sweep = 0; sweep < sweeps; ++sweep) {
    if (sweep < orders.size()) {
      orders[sweep] = {size32(moves), edges};
      for (Dependencies::Edge& edge : edges) std::swap(edge.before, edge.after);
    }
    const std::vector<Time> ends = sweep_links(model, moves, orders[sweep % 2], priorities);
    std::ranges::transform(ends, priorities.begin(),
                           [](Time end) { return static_cast<float>(-end.count()); });
    if (std::ranges::max(ends) >= shortest) continue;
    shortest = std::ranges::max(ends);
    for (std::size_t at = 0; at < moves.size(); ++at) {
      moves[at].start =
          sweep % 2 == 0 ? ends[at] - model.links[moves[at].link].duration : shortest - ends[at];
    }
  }
  sort_moves(moves);
  return std::move(moves);
}

}  // namespace astra::collectives::synthesis
