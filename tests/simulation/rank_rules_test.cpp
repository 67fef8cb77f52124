#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/simulation/setups.hpp"
#include "tests/support/refusal.hpp"

namespace astra::testing {

using namespace topologies;
using namespace workloads;
using namespace simulation;

namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum CollectiveKind;

Settings pair_of_npus() { return cluster_of({dimension(Shape::fully_connected, 2)}); }

std::vector<double> finishes_ns(const Result& result) {
  std::vector<double> times;
  for (const RankResult& rank : result.jobs[0].ranks) times.push_back(to_nanoseconds(rank.finish));
  return times;
}

TEST(Slots, TakeTheReadyNodeWithTheLowestId) {
  // Node 1 is ready at 10 ns, when node 0 ends. It goes before node 2, which has been ready all
  // along, so the wait behind it ends at 10 + 20 + 1000.
  const Workload workload = workload_of(1, {}, [](ProgramBuilder& rank, Rank) {
    const auto second = rank.compute("second", 20ns, {rank.compute("first", 10ns)});
    rank.compute("third", 300ns);
    rank.add({.kind = OpKind::wait, .duration = 1000ns}, "after", {second});
  });
  EXPECT_EQ(time_ns(pair_of_npus(), workload), 1030);
}

TEST(Slots, HostAndDeviceWorkSideBySide) {
  const Result result = run(pair_of_npus(), workload_of(1, {}, [](ProgramBuilder& rank, Rank) {
                              rank.compute("device", 30ns);
                              rank.add({.kind = OpKind::host, .duration = 20ns}, "host");
                              rank.add({.kind = OpKind::host, .duration = 20ns}, "host");
                            }));
  const RankResult& rank = result.jobs[0].ranks[0];
  EXPECT_EQ(rank.compute, 30ns);
  EXPECT_EQ(rank.host, 10ns);
  EXPECT_EQ(rank.idle, 0ns);
}

TEST(Streams, DecideHowManyCollectivesRunAtOnce) {
  // Each all-gather of 2,000 bytes sends 1,000 along a dimension of its own.
  Settings settings = cluster_of({dimension(Shape::ring, 2), dimension(Shape::ring, 2)});
  const Workload workload =
      workload_of(4, {{0, 1}, {2, 3}, {0, 2}, {1, 3}}, [](ProgramBuilder& rank, Rank index) {
        rank.collective("row", all_gather, 2000_B, 1 + (index / 2));
        rank.collective("column", all_gather, 2000_B, 3 + (index % 2));
      });
  for (const auto& [streams, expected] : {std::pair{1U, 2000}, {2U, 1000}, {0U, 1000}}) {
    settings.cluster.streams = streams;
    EXPECT_EQ(time_ns(settings, workload), expected) << streams << " streams";
  }
}

TEST(Sends, AreEagerAndHoldTheirStreamUntilTheyArrive) {
  const Settings settings = cluster_of({dimension(Shape::fully_connected, 2, 1_GBps, 50ns)});
  const Workload workload = workload_of(2, {}, [](ProgramBuilder& rank, Rank index) {
    const auto busy = index == 1 ? rank.compute("busy", 5us) : kNone;
    for (int tag = 0; tag < 2; ++tag) {
      index == 0 ? rank.send("out", {1, tag}, 100_B) : rank.receive("in", {0, tag}, 100_B, {busy});
    }
  });
  EXPECT_THAT(finishes_ns(run(settings, workload)), ElementsAre(300, 5000));
}

TEST(Breakdown, CountsWaitingForAStragglerAsIdle) {
  Settings settings = pair_of_npus();
  settings.grain = Grain::phases;
  const Result result = run(settings, workload_of(2, {}, [](ProgramBuilder& rank, Rank index) {
                              const auto work = rank.compute("work", index == 0 ? 100ns : 700ns);
                              rank.collective("sync", all_gather, 2000_B, 0, {work});
                            }));
  const RankResult& early = result.jobs[0].ranks[0];
  EXPECT_EQ(early.compute, 100ns);
  EXPECT_EQ(early.idle, 600ns);
  EXPECT_EQ(early.exposed_communication, 1000ns);
}

TEST(Breakdown, CountsAPostedReceiveAsTimeInACall) {
  // Rank 1 posts its receive at once and computes until 300 ns. The message leaves at 500 ns and
  // has arrived at 600.
  const Result result = run(
      pair_of_npus(), workload_of(2, {}, [](ProgramBuilder& rank, Rank index) {
        const auto work = rank.compute("work", index == 0 ? 500ns : 300ns);
        index == 0 ? rank.send("out", {1, 0}, 100_B, {work}) : rank.receive("in", {0, 0}, 100_B);
      }));
  const std::vector<RankResult>& ranks = result.jobs[0].ranks;
  EXPECT_EQ(ranks[0].in_calls, 100ns);
  EXPECT_EQ(ranks[0].computing_in_calls, 0ns);
  EXPECT_EQ(ranks[1].in_calls, 600ns);
  EXPECT_EQ(ranks[1].computing_in_calls, 300ns);
}

TEST(Compute, LosesItsStatedShareOfSpeedBesideACollective) {
  // 800 ns of work get done in the collective's 1,000 ns; the other 1,200 run at full speed.
  Settings settings = pair_of_npus();
  settings.cluster.npu.overlap_loss = 0.2;
  const Result result = run(settings, workload_of(2, {}, [](ProgramBuilder& rank, Rank) {
                              rank.compute("work", 2000ns);
                              rank.collective("sync", all_gather, 2000_B, 0);
                            }));
  EXPECT_EQ(result.jobs[0].time(), 2200ns);
  EXPECT_EQ(result.jobs[0].last.hidden[index_of(ParallelAxis::unknown)], 1000ns);
}

TEST(Compute, TakesTheRooflinesTimeOnlyWhereItCountsItsWork) {
  Settings settings = pair_of_npus();
  settings.cluster.npu.peak_bf16 = 1e12;
  settings.cluster.npu.memory_bandwidth = 10_GBps;
  const Workload workload = workload_of(1, {}, [](ProgramBuilder& rank, Rank) {
    rank.add({.duration = 7ns, .flops = 1e6, .size = 100_B}, "1,000 ns of arithmetic");
    rank.add({.flops = 1e3, .size = 2000_B}, "200 ns of memory");
    rank.compute("recorded", 30ns);
  });
  for (const auto& [timing, expected] :
       {std::pair{Timing::roofline, 1230}, {Timing::automatic, 237}, {Timing::recorded, 38}}) {
    settings.jobs[0].timing = timing;
    EXPECT_EQ(time_ns(settings, workload), expected);
    EXPECT_EQ(run(settings, workload).warnings.list().size(), timing == Timing::recorded ? 1 : 0);
  }
}

TEST(Replay, GivesCommunicationItsRecordedTime) {
  Settings settings = pair_of_npus();
  settings.jobs[0].timing = Timing::replay;
  const Result result = run(settings, workload_of(2, {}, [](ProgramBuilder& rank, Rank) {
                              rank.op(rank.collective("sync", all_reduce, 1_GiB, 0)).duration = 9us;
                            }));
  EXPECT_EQ(result.jobs[0].ranks[0].exposed_communication, 9us);
}

TEST(RemoteMemory, ServesOneRequestAtATimeInOrderOfArrival) {
  Settings settings = cluster_of({dimension(Shape::ring, 4)});
  const Workload workload = workload_of(4, {}, [](ProgramBuilder& rank, Rank) {
    rank.add({.kind = OpKind::load, .size = 90_B}, "load");
  });
  const auto finishes = [&](MemorySharing sharing) {
    settings.cluster.remote_memory = {sharing, 2, 10ns, 1_GBps};
    return finishes_ns(run(settings, workload));
  };
  for (const Grain grain : {Grain::messages, Grain::phases}) {
    settings.grain = grain;
    EXPECT_THAT(finishes(MemorySharing::per_npu), ElementsAre(100, 100, 100, 100));
    EXPECT_THAT(finishes(MemorySharing::per_node), ElementsAre(100, 200, 100, 200));
    EXPECT_THAT(finishes(MemorySharing::pool), ElementsAre(100, 200, 300, 400));
  }
  EXPECT_THAT(refusal([&] { return finishes(MemorySharing::none); }), HasSubstr("--remote-memory"));
}

TEST(Groups, OfOneRankTakeNoTime) {
  EXPECT_EQ(time_ns(pair_of_npus(), lone_collective(all_reduce, 1_GiB, 1)), 0);
}

TEST(Stalls, NameTheSendThatNobodyReceives) {
  const Workload workload = workload_of(2, {}, [](ProgramBuilder& rank, Rank index) {
    index == 0 ? rank.send("activations", {1}, 8_B) : rank.compute("work", 1us);
  });
  EXPECT_THAT(refusal([&] { return run(pair_of_npus(), workload); }), HasSubstr("activations"));
}

TEST(Stalls, NameABroadcastThatAReceiverSkipsThoughItsRootFinishes) {
  const Workload workload = workload_of(2, {}, [](ProgramBuilder& rank, Rank index) {
    index == 0 ? rank.collective("weights", broadcast, 8_B, 0) : rank.compute("work", 1us);
  });
  Settings settings = pair_of_npus();
  for (const Grain grain : {Grain::messages, Grain::phases}) {
    settings.grain = grain;
    EXPECT_THAT(refusal([&] { return run(settings, workload); }), HasSubstr("weights"));
  }
}

TEST(Stalls, SayWhoHoldsTheOnlyStreamForWhom) {
  const Workload workload = workload_of(2, {{0, 1}}, [](ProgramBuilder& rank, Rank index) {
    rank.collective(index == 0 ? "a" : "b", all_reduce, 8_B, index);
    rank.collective(index == 0 ? "b" : "a", all_reduce, 8_B, 1 - index);
  });
  Settings settings = pair_of_npus();
  EXPECT_THAT(refusal([&] { return run(settings, workload); }),
              AllOf(HasSubstr("rank 0 waits in \"a\""), HasSubstr("rank 1 waits in \"b\""),
                    HasSubstr("--streams")));
  settings.cluster.streams = 2;
  EXPECT_EQ(time_ns(settings, workload), 16);
}

TEST(Stalls, NameCollectivesThatTimingPutsInDifferentOrders) {
  const Workload workload = workload_of(2, {}, [](ProgramBuilder& rank, Rank index) {
    const auto pause = [&](Time time) {
      return rank.add({.kind = OpKind::wait, .duration = time}, "pause");
    };
    rank.collective("small", all_reduce, 8_B, 0, {pause(index == 0 ? 1us : 3us)});
    rank.collective("large", all_reduce, 800_B, 0, {pause(2us)});
  });
  EXPECT_THAT(refusal([&] { return run(pair_of_npus(), workload); }),
              AllOf(HasSubstr("\"small\""), HasSubstr("\"large\"")));
}

TEST(ARunOfTooManyNodes, IsRefusedUnlessItFolds) {
  // A million rounds of 1 ns, and as many ends of a round, on each of 20,000 ranks.
  const auto workload_with = [](std::uint32_t rounds) {
    Workload workload = workload_of(1, {}, [&](ProgramBuilder& rank, Rank) {
      const std::uint32_t work = rank.compute("work", 1ns);
      rank.close_loop(work, rounds, {work});
    });
    workload.ranks.resize(20'000);
    return workload;
  };
  Settings settings = cluster_of({dimension(Shape::ring, 20'000)});
  EXPECT_THAT(refusal([&] { return run(settings, workload_with(1'000'000)); }),
              ::testing::AllOf(HasSubstr("4e+10 operations"), HasSubstr("--grain phases")));
  settings.grain = Grain::phases;
  EXPECT_EQ(time_ns(settings, workload_with(21'000)), 21'000);
}

TEST(Time, PastItsLimitIsRefusedAndNeverWraps) {
  const Workload workload = workload_of(1, {}, [](ProgramBuilder& rank, Rank) {
    for (int node = 0; node < 2; ++node) rank.compute("long", 24h * 60);
  });
  EXPECT_THAT(refusal([&] { return run(pair_of_npus(), workload); }), HasSubstr("106 days"));
}

}  // namespace
}  // namespace astra::testing
