#include <string_view>

#include <benchmark/benchmark.h>

#include "simulation/storage/files/scenario_file.hpp"
#include "simulation/storage/simulate.hpp"

namespace astra {
namespace {

constexpr std::string_view kStorageSmallRequests = R"(
dataset: {files: 2048, file_size: 100 MiB, size_deviation: 5 MiB, samples_per_file: 1440}
reader: {request_size: 256 KiB, threads: 10, read_ahead: 4, shuffle: global}
training: {epochs: 3, batch: 256, compute_per_batch: 40 ms}
tiers:
  - {name: ssd, quota: 110 GiB, read_bandwidth: 2 GB/s, write_bandwidth: 1 GB/s, latency: 100 us}
  - {name: pfs, read_bandwidth: 400 MB/s, latency: 2 ms, metadata_latency: 2 ms}
page_cache: {size: 16 GiB}
other_jobs: {load: 30%, deviation: 15%}
)";

/// Sizes differ and files are dealt anew, so no two nodes are in step and every read is copied.
constexpr std::string_view kStorageManyNodes = R"(
dataset: {files: 1280000, file_size: 110 kB, size_deviation: 80 kB, size_distribution: lognormal}
reader: {threads: 8, read_ahead: 2, shuffle: global}
training: {epochs: 3, nodes: 1024, batch: 32, compute_per_batch: 30 ms}
tiers:
  - {name: ssd, quota: 1 GB, read_bandwidth: 2 GB/s, write_bandwidth: 1 GB/s, latency: 100 us}
  - {name: pfs, read_bandwidth: 100 GB/s, node_bandwidth: 1 GB/s, latency: 1 ms, metadata_latency: 200 us}
)";

void storage_epochs(benchmark::State& state, std::string_view text) {
  simulation::storage::Scenario scenario = simulation::storage::parse_scenario(text, "benchmark");
  simulation::storage::complete(scenario);
  std::int64_t reads = 0;
  while (state.KeepRunning()) {
    const simulation::storage::StorageResult result = simulation::storage::simulate(scenario);
    for (const simulation::storage::TierUse& tier : result.total.tiers) reads += tier.reads;
  }
  state.SetItemsProcessed(reads);
}

BENCHMARK_CAPTURE(storage_epochs, small_requests, kStorageSmallRequests)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(storage_epochs, many_nodes, kStorageManyNodes)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace astra
