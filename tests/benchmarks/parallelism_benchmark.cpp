#include <array>

#include <benchmark/benchmark.h>

#include "search/parallelism/search.hpp"
#include "simulation/settings/resolve.hpp"

namespace astra {
namespace {

/// The five best plans on DGX H100 nodes, on all cores.
void plan_search(benchmark::State& state, const char* model, const char* npus) {
  const Settings settings = resolve_settings(
      std::to_array<Option>({{"workload", model}, {"cluster", "dgx-h100"}, {"npus", npus}}));
  while (state.KeepRunning()) {
    const parallelism::Found found = parallelism::find_plans(settings, {});
    state.counters["plans"] = static_cast<double>(found.plans);
    state.counters["simulated"] = static_cast<double>(found.contenders.size());
  }
}

BENCHMARK_CAPTURE(plan_search, gpt3_175b_on_4096, "gpt3-175b", "4096")
    ->Unit(benchmark::kSecond)
    ->MeasureProcessCPUTime()
    ->UseRealTime();

}  // namespace
}  // namespace astra
