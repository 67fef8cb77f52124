// Random programs in order, whose communicators cut across one another, against the full run.

#include <array>

#include <gmock/gmock.h>

#include "astra_core/hash.hpp"
#include "tests/simulation/setups.hpp"

namespace astra::testing {
namespace {

/// A loop of compute and collectives on four ranks. A collective is of all four, of the neighbours
/// {0, 1} and {2, 3}, or of {0, 2} and {1, 3}. Some are open two at a time, or beside compute.
Workload crossing_collectives(std::uint64_t seed) {
  return workload_of(4, {{0, 1}, {2, 3}, {0, 2}, {1, 3}}, [&](ProgramBuilder& program, Rank rank) {
    std::uint64_t drawn = 0;
    const auto below = [&](std::uint32_t bound) {
      return static_cast<std::uint32_t>(mix(seed, drawn++) % bound);
    };
    const std::array<std::uint32_t, 3> groups{0, 1 + (rank / 2), 3 + (rank % 2)};
    const auto work = [&] { return (1 + below(8)) * Time{1us}; };
    const std::uint32_t first = program.compute("work", work());
    ProgramBuilder::After last{first};
    for (int step = 0; step < 5; ++step) {
      ProgramBuilder::After open;
      const std::uint32_t group = below(3);
      for (std::uint32_t count = 1 + (below(3) / 2); count > 0; --count) {
        open.push_back(program.collective("it", CollectiveKind::all_gather,
                                          Bytes{4000LL * (1 + below(3))},
                                          groups[(group + count) % 3], last));
      }
      if (below(3) == 0) open.push_back(program.compute("beside", work(), last));
      last = below(3) == 0 ? open : ProgramBuilder::After{program.compute("work", work(), open)};
    }
    program.compute("tail", 1us, {program.close_loop(first, 3, last)});
  });
}

// Nothing runs beside these regions, so even the overlap of compute and communication is exact.
TEST(SteppedRegions, GiveEachRankTheTimesOfTheFullRun) {
  for (std::uint64_t seed = 1; seed <= 120; ++seed) {
    SCOPED_TRACE(seed);
    Settings settings = cluster_of({dimension(Shape::fully_connected, 4, 1_GBps, 100ns)});
    settings.grain = Grain::phases;
    settings.cluster.streams = 0;
    // A slow link leaves the ranks one speed, so they go in lockstep, and part where they use it.
    settings.cluster.network.faults = {{"0", "1", seed % 2 == 0 ? 0.5 : 0.9}};
    if (seed % 3 == 0) settings.slow_npus = {{NpuId{3}, 0.5}};
    if (seed % 5 == 0) settings.backend = backends::Backend::analytical;
    const Workload workload = crossing_collectives(seed);

    const Result fast = run(settings, workload);
    settings.shortcuts = false;
    const Result full = run(settings, workload);

    EXPECT_LT(fast.simulated_ops, full.simulated_ops);
    for (std::size_t rank = 0; rank < 4; ++rank) {
      for (const auto time :
           {&RankResult::finish, &RankResult::compute, &RankResult::exposed_communication,
            &RankResult::in_calls, &RankResult::computing_in_calls}) {
        EXPECT_NEAR(to_nanoseconds(fast.jobs[0].ranks[rank].*time),
                    to_nanoseconds(full.jobs[0].ranks[rank].*time), 0.1);
      }
    }
    const CriticalPath& path = fast.explanation.critical_path;
    EXPECT_EQ(path.compute + path.communication + path.straggler, fast.jobs[0].time());
  }
}

}  // namespace
}  // namespace astra::testing
