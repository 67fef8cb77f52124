#include "collectives/synthesis/search/list_schedule.hpp"

#include <functional>
#include <queue>
#include <utility>

#include "astra_core/engine/event_queue.hpp"

namespace astra::synthesis {

std::vector<Move> list_schedule(const LinkModel& model, std::span<const Move> moves,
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

  std::vector<Move> timed;
  timed.reserve(moves.size());
  EventQueue<std::uint32_t> endings;
  std::vector<std::uint32_t> ended;
  for (Time now{};;) {
    for (const std::uint32_t link : changed) {
      LinkQueue& queue = queues[link];
      if (queue.busy || queue.ready.empty()) continue;
      const std::uint32_t move = queue.ready.top().second;
      queue.ready.pop();
      queue.busy = true;
      timed.emplace_back(moves[move]).start = now;
      endings.push(checked_sum(now, model.links[link].duration), move);
    }
    changed.clear();
    if (endings.empty()) return timed;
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

}  // namespace astra::synthesis
