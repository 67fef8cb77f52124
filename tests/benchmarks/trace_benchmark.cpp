#include <string>

#include <benchmark/benchmark.h>

#include "tests/support/scratch.hpp"
#include "tests/workloads/trace_bytes.hpp"
#include "workloads/read_workload.hpp"

namespace astra {

using namespace workloads;

namespace {

/// Each rank computes and all-reduces by turns, in a group of eight neighbours.
void read_trace(benchmark::State& state) {
  namespace wire = testing::wire;
  const std::int64_t ranks = state.range(0);
  const std::int64_t nodes = state.range(1);
  const testing::Scratch scratch;
  std::string groups;
  for (std::int64_t rank = 0; rank < ranks; ++rank) {
    const std::string group = std::to_string(1 + (rank / 8));
    groups += rank % 8 != 0 ? ", " : (rank == 0 ? "{\"" : "], \"") + group + "\": [";
    groups += std::to_string(rank);
    std::string bytes =
        wire::header() + wire::collective(0, wire::kAllReduce, 8, wire::on_group(group));
    for (std::int64_t id = 1; id < nodes; ++id) {
      const auto before = static_cast<std::uint64_t>(id - 1);
      bytes += id % 2 == 1
                   ? wire::compute(id, "layer " + std::to_string(id), 400, {before})
                   : wire::collective(id, wire::kAllReduce, id, wire::on_group(group), {before});
    }
    scratch.write("w." + std::to_string(rank) + ".et", bytes);
  }
  const WorkloadFiles files{scratch.path("w"), scratch.write("w.json", groups + "]}")};

  for ([[maybe_unused]] const auto iteration : state) {
    Warnings warnings;
    benchmark::DoNotOptimize(read_workload(files, {}, 1, warnings));
  }
  state.SetItemsProcessed(state.iterations() * ranks * nodes);
}

BENCHMARK(read_trace)
    ->ArgNames({"ranks", "nodes"})
    ->Args({4096, 1})
    ->Args({1024, 217})
    ->Args({1, 1'000'000})
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace astra
