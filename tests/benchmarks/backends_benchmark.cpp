#include <array>
#include <cstdint>
#include <vector>

#include <benchmark/benchmark.h>

#include "astra_core/hash.hpp"
#include "backends/backend.hpp"

namespace astra {

using namespace backends;

namespace {

/// Starts the transfers together and plays them out. Gives the time of the last event.
Time play_burst(Network& network, Time now, const std::vector<Transfer>& transfers) {
  for (const Transfer& transfer : transfers) network.start(now, transfer);
  for (Time next = network.next_event(); next != kNoEvent; next = network.next_event()) {
    now = next;
    benchmark::DoNotOptimize(network.advance_to(now));
  }
  return now;
}

void time_bursts(benchmark::State& state, Backend backend, const Fabric& fabric,
                 const std::vector<Transfer>& transfers) {
  const std::unique_ptr<Network> network = make_network(backend, fabric);
  Time now{};
  while (state.KeepRunning()) now = play_burst(*network, now, transfers);
  state.SetItemsProcessed(state.iterations() * std::ssize(transfers));
}

/// NPUs on one switch. NPU n sends on resource 2n and receives on the next.
Fabric one_switch(std::uint32_t npus) {
  Fabric fabric;
  for (std::uint32_t link = 0; link < 2 * npus; ++link) fabric.add_resource({50_GBps, 500ns});
  return fabric;
}

Transfer across_switch(Fabric& fabric, std::uint32_t from, std::uint32_t to, Bytes size) {
  const std::array<Load, 2> loads{{{ResourceId{2 * from}}, {ResourceId{(2 * to) + 1}}}};
  return {{0, from, to}, fabric.add_footprint(loads, 1us), size};
}

/// One step of a ring of 1,024: no two messages meet.
void ring_step(benchmark::State& state, Backend backend) {
  constexpr std::uint32_t kNpus = 1024;
  Fabric fabric = one_switch(kNpus);
  std::vector<Transfer> transfers;
  transfers.reserve(kNpus);
  for (std::uint32_t npu = 0; npu < kNpus; ++npu) {
    transfers.push_back(across_switch(fabric, npu, (npu + 1) % kNpus, 1_MiB));
  }
  time_bursts(state, backend, fabric, transfers);
}

/// 64 NPUs and no two sizes alike: every finish moves many rates.
void uneven_all_to_all(benchmark::State& state, Backend backend) {
  constexpr std::uint32_t kNpus = 64;
  Fabric fabric = one_switch(kNpus);
  std::vector<Transfer> transfers;
  for (std::uint32_t from = 0; from < kNpus; ++from) {
    for (std::uint32_t offset = 1; offset < kNpus; ++offset) {
      const Bytes size{static_cast<std::int64_t>(mix(from, offset) % 1'000'000)};
      transfers.push_back(across_switch(fabric, from, (from + offset) % kNpus, size));
    }
  }
  time_bursts(state, backend, fabric, transfers);
}

BENCHMARK_CAPTURE(ring_step, analytical, Backend::analytical);
BENCHMARK_CAPTURE(ring_step, queueing, Backend::queueing);
BENCHMARK_CAPTURE(ring_step, flow, Backend::flow);
BENCHMARK_CAPTURE(uneven_all_to_all, analytical, Backend::analytical);
BENCHMARK_CAPTURE(uneven_all_to_all, queueing, Backend::queueing);
BENCHMARK_CAPTURE(uneven_all_to_all, flow, Backend::flow);

}  // namespace
}  // namespace astra
