#include <cstdint>
#include <vector>

#include <benchmark/benchmark.h>

#include "astra_core/engine/event_queue.hpp"
#include "astra_core/hash.hpp"

namespace astra {
namespace {

/// 4,096 ranks, each with one event pending. `spread` is how many different delays they draw from.
void event_queue(benchmark::State& state, std::uint64_t spread) {
  EventQueue<std::uint32_t> queue;
  for (std::uint32_t rank = 0; rank < 4096; ++rank) queue.push(Time{}, rank);
  std::vector<std::uint32_t> due;
  std::int64_t events = 0;
  while (state.KeepRunning()) {
    const Time now = queue.next_time();
    queue.pop_instant(due);
    for (const std::uint32_t rank : due) {
      const std::uint64_t jitter = mix(0, static_cast<std::uint64_t>(events++)) & (spread - 1);
      queue.push(now + 1us + Time{jitter}, rank);
    }
  }
  state.SetItemsProcessed(events);
}

BENCHMARK_CAPTURE(event_queue, in_lockstep, 1);
BENCHMARK_CAPTURE(event_queue, out_of_step, 1U << 24U);

}  // namespace
}  // namespace astra
