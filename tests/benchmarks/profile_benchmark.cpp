#include <benchmark/benchmark.h>

#include "tests/support/scratch.hpp"
#include "tests/workloads/profile_text.hpp"
#include "workloads/read_workload.hpp"

namespace astra {

using namespace workloads;

namespace {

/// One rank with three operators and two flow events to a kernel, as real profiles have.
void read_profile_file(benchmark::State& state) {
  constexpr std::string_view kShapes =
      R"("External id": 2099, "Sequence number": 512, "Fwd thread id": 0, "Ev Idx": 50, )"
      R"("Input Dims": [[4096, 4096], [4096, 14336]], "Input type": ["c10::BFloat16", "float"])";
  constexpr std::string_view kLaunch =
      R"("registers per thread": 96, "shared memory": 87568, "blocks per SM": 0.074074, )"
      R"("grid": [8, 1, 1], "block": [544, 1, 1], "est. achieved occupancy %": 12)";
  testing::ProfileText profile{0, 8};
  for (std::int64_t kernel = 0; kernel < state.range(0); ++kernel) {
    const double at = 50.0 * static_cast<double>(kernel);
    profile.op("aten::linear", at, at + 40, kShapes).op("aten::matmul", at + 2, at + 38, kShapes);
    profile.op("aten::mm", at + 4, at + 36, kShapes);
    profile.event("ac2g", "ac2g", 1, at, at).event("ac2g", "ac2g", 7, at, at);
    if (kernel % 50 == 0) {
      profile.nccl(at + 20, 20, at + 32, at + 900,
                   testing::comm_args("allreduce", 1 << 20, 1 << 20, "0", "[]", 8));
    } else {
      profile.kernel(at + 20, 7, at + 32, at + 70, "sm90_xmma_gemm_bf16bf16_bf16f32", kLaunch);
    }
  }
  const testing::Scratch scratch;
  const std::string text = profile.text();
  const WorkloadFiles files{scratch.write("rank0.json", text)};
  for ([[maybe_unused]] const auto iteration : state) {
    Warnings warnings;
    benchmark::DoNotOptimize(read_workload(files, {}, 1, warnings));
  }
  state.SetBytesProcessed(state.iterations() * std::ssize(text));
}
BENCHMARK(read_profile_file)
    ->ArgName("kernels")
    ->Arg(1000)
    ->Arg(100'000)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace astra
