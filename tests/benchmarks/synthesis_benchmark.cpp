#include <cstdint>

#include <benchmark/benchmark.h>

#include "simulation/synthesis.hpp"

namespace astra {

using namespace topologies;
using namespace simulation;

namespace {

/// An all-gather on a 3D torus, from the settings to the verified schedule. N NPUs take
/// N (N - 1) transfers, so a steady rate of items is quadratic growth.
void synthesize_on_torus(benchmark::State& state) {
  Settings settings;
  settings.cluster.network.dimensions = {
      {.shape = Shape::torus, .size = static_cast<std::uint32_t>(state.range(0))}};
  const simulation::synthesis::Question question{
      .request = {.chunks_each = 1}, .chunk = 1_MiB, .compare = false};
  std::int64_t transfers = 0;
  while (state.KeepRunning()) {
    transfers += std::ssize(
        simulation::synthesis::synthesize_on(settings, question).made.solution.timetable.moves);
  }
  state.SetItemsProcessed(transfers);
}

BENCHMARK(synthesize_on_torus)->RangeMultiplier(2)->Range(256, 4096)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace astra
