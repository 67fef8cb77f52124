#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/simulation/setups.hpp"

namespace astra::testing {

using namespace topologies;
using namespace workloads;
using namespace collectives;
using namespace simulation;

namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using Cause = Bottleneck::Cause;
using enum CollectiveKind;

/// Every rank computes for `work`, and then all-reduces `size`.
Workload step_of(std::uint32_t ranks, Time work, Bytes size) {
  return workload_of(ranks, {}, [&](ProgramBuilder& rank, Rank) {
    rank.collective("gradients", all_reduce, size, 0, {rank.compute("backward", work)});
  });
}

/// Four stages, which take 1 us for each micro-batch and pass on 10 bytes.
Workload pipeline_of(int micro_batches) {
  return workload_of(4, {}, [&](ProgramBuilder& rank, Rank stage) {
    for (int batch = 0; batch < micro_batches; ++batch) {
      const auto input = stage == 0 ? kNone : rank.receive("in", {stage - 1}, 10_B);
      const auto output = rank.compute("stage", 1us, {input});
      if (stage < 3) rank.send("out", {stage + 1}, 10_B, {output});
    }
  });
}

TEST(Bottleneck, IsComputeWhereLittleElseTakesTime) {
  const Settings settings = cluster_of({dimension(Shape::ring, 8)});
  EXPECT_EQ(run(settings, step_of(8, 1ms, 8000_B)).explanation.bottleneck.cause, Cause::compute);
}

TEST(Bottleneck, IsComputeWhereItRunsBesideACollectiveThatIsBarelyLonger) {
  const auto cause_beside = [](Time work) {
    const Workload workload = workload_of(8, {}, [&](ProgramBuilder& rank, Rank) {
      rank.compute("backward", work);
      rank.collective("gradients", all_reduce, 8000_B, 0);  // 14 us
    });
    return run(cluster_of({dimension(Shape::switched, 8)}), workload).explanation.bottleneck.cause;
  };
  EXPECT_EQ(cause_beside(13us), Cause::compute);
  EXPECT_EQ(cause_beside(7us), Cause::dimension);
}

TEST(Bottleneck, GivesComputesShareOfTheStepWhereItOverlapsCommunicationOnThePath) {
  // The path has 186 us of compute and a 14 us all-reduce, beside which the rank computes for 12.
  const Workload workload = workload_of(8, {}, [](ProgramBuilder& rank, Rank) {
    const auto forward = rank.compute("forward", 186us);
    rank.compute("backward", 12us, {forward});
    rank.collective("gradients", all_reduce, 8000_B, 0, {forward});
  });
  EXPECT_THAT(
      run(cluster_of({dimension(Shape::switched, 8)}), workload).explanation.bottleneck.sentence,
      ::testing::StartsWith("Compute fills 99% of the step"));
}

TEST(Bottleneck, NamesOneSlowLink) {
  Settings settings = cluster_of({dimension(Shape::ring, 8)});
  settings.cluster.network.faults = {{"2", "3", 0.25}};
  for (const Grain grain : {Grain::messages, Grain::phases}) {
    settings.grain = grain;
    EXPECT_THAT(run(settings, step_of(8, 1us, 8000_B)).explanation.bottleneck,
                FieldsAre(Cause::link, HasSubstr("2 -> 3")));
  }
}

TEST(Bottleneck, NamesOneSlowNpuAndKeepsItsDelayApartFromCommunication) {
  Settings settings = cluster_of({dimension(Shape::switched, 8)});
  settings.grain = Grain::phases;
  settings.slow_npus = {{NpuId{5}, 0.5}};
  const Explanation why = run(settings, step_of(8, 100us, 8000_B)).explanation;
  EXPECT_THAT(why.bottleneck, FieldsAre(Cause::straggler, HasSubstr("NPU 5")));
  EXPECT_EQ(why.critical_path.compute, 100us);
  EXPECT_EQ(why.critical_path.straggler, 100us);
  EXPECT_EQ(why.critical_path.communication, 14us);
  EXPECT_EQ(why.lower_bound, 200us);
}

TEST(Bottleneck, NamesAThinDimension) {
  // The inner dimension takes 12,000 bytes at 100 a nanosecond, and the outer 3,000 at 1.
  const Settings settings =
      cluster_of({dimension(Shape::switched, 4, 100_GBps), dimension(Shape::switched, 4)});
  const Explanation why = run(settings, step_of(16, 1us, 8000_B), {.what_ifs = true}).explanation;
  EXPECT_THAT(why.bottleneck, FieldsAre(Cause::dimension, HasSubstr("dim1")));
  EXPECT_THAT(why.critical_path.by_dimension,
              ElementsAre(FieldsAre("dim1", 3us), FieldsAre("dim0", 120ns)));
  EXPECT_THAT(why.what_ifs, ElementsAre(FieldsAre("a free network", 1000ns),
                                        FieldsAre("twice the bandwidth on dim1", 2620ns),
                                        FieldsAre("compute twice as fast", 3620ns),
                                        FieldsAre("twice the bandwidth on dim0", 4060ns),
                                        FieldsAre("no latency", 4120ns)));
}

TEST(Bottleneck, NamesTooFewMicroBatches) {
  const Settings settings = cluster_of({dimension(Shape::ring, 4)});
  const Explanation why = run(settings, pipeline_of(2)).explanation;
  EXPECT_EQ(why.bottleneck.cause, Cause::bubble);
  EXPECT_EQ(why.critical_path.compute, 2us);
  EXPECT_EQ(why.critical_path.pipeline_bubble, 3us);
  EXPECT_EQ(why.critical_path.communication, 30ns);
  EXPECT_EQ(run(settings, pipeline_of(64)).explanation.bottleneck.cause, Cause::compute);
}

TEST(PipelineBubble, TakesOnlyItsShareOfComputeWhereCollectivesFillMostOfIt) {
  // Two stages of two ranks each compute for 1 us and all-reduce for 9, one stage after the other.
  const Workload workload = workload_of(4, {{0, 1}, {2, 3}}, [](ProgramBuilder& rank, Rank index) {
    const auto input = index < 2 ? kNone : rank.receive("in", {index - 2}, 0_B);
    const auto output = rank.collective("tensor", all_reduce, 9000_B, 1 + (index / 2),
                                        {rank.compute("layer", 1us, {input})});
    if (index < 2) rank.send("out", {index + 2}, 0_B, {output});
  });
  const CriticalPath path =
      run(cluster_of({dimension(Shape::fully_connected, 4)}), workload).explanation.critical_path;
  EXPECT_EQ(path.compute, 1us);
  EXPECT_EQ(path.pipeline_bubble, 1us);
}

TEST(Bottleneck, TellsLatencyFromBandwidth) {
  const Settings settings = cluster_of({dimension(Shape::ring, 8, 1_GBps, 1us)});
  EXPECT_EQ(run(settings, step_of(8, 1us, 8_B)).explanation.bottleneck.cause, Cause::latency);
}

TEST(Bottleneck, IsBandwidthForATreeThatTakesItsLinksInTurn) {
  const Settings settings =
      cluster_of({dimension(Shape::fully_connected, 8, 1_GBps, 1us)}, {Pattern::tree});
  EXPECT_EQ(run(settings, step_of(8, 1us, 8_MB)).explanation.bottleneck.cause, Cause::dimension);
}

TEST(Bottleneck, IsNotALateReceiverThatNobodyWaitsFor) {
  // The broadcast takes three hops of 1 us to reach rank 3, which is there after 2.5 us.
  const Workload workload = workload_of(4, {}, [](ProgramBuilder& rank, Rank index) {
    rank.collective("it", broadcast, 1000_B, 0,
                    {index == 3 ? rank.compute("late", 2500ns) : kNone});
  });
  const Result result = run(cluster_of({dimension(Shape::ring, 4)}), workload);
  EXPECT_EQ(result.jobs[0].time(), 3us);
  EXPECT_EQ(result.explanation.critical_path.straggler, 0us);
}

TEST(WhatIfs, OfAFreeNetworkStillTellMessagesApartByTheirSize) {
  // If the large receive took the small message, nothing would ever let the large one be sent.
  const Workload workload = workload_of(2, {}, [](ProgramBuilder& rank, Rank index) {
    if (index == 0) {
      rank.send("small", {1}, 10_B);
      rank.send("large", {1}, 20_B, {rank.receive("go", {1}, 5_B)});
    } else {
      rank.receive("large", {0}, 20_B);
      rank.send("go", {0}, 5_B, {rank.receive("small", {0}, 10_B)});
    }
  });
  const Result result = run(cluster_of({dimension(Shape::ring, 2)}), workload, {.what_ifs = true});
  EXPECT_THAT(result.explanation.what_ifs[0], FieldsAre("a free network", 0ns));
}

TEST(WhatIfs, LeaveOutAChangeThatPutsTheRanksOutOfOrder) {
  // With compute twice as fast, rank 0 reaches the large collective before the small one.
  const Workload workload = workload_of(2, {}, [](ProgramBuilder& rank, Rank index) {
    rank.collective("small", all_reduce, 8_B, 0,
                    {rank.add({.kind = OpKind::wait, .duration = 3us}, "pause")});
    rank.collective("large", all_reduce, 80_B, 0, {rank.compute("work", index == 0 ? 4us : 8us)});
  });
  const Result result = run(cluster_of({dimension(Shape::ring, 2)}), workload, {.what_ifs = true});
  EXPECT_EQ(result.jobs[0].time(), 8080ns);
  EXPECT_THAT(result.warnings.list(), ElementsAre(HasSubstr("compute twice as fast")));
}

TEST(Tables, ShowContentionWithOrWithoutFolding) {
  // Four pairs each exchange 1,000 bytes across the one uplink of their nodes.
  DimensionSpec uplink = dimension(Shape::switched, 2);
  uplink.bandwidth_of = BandwidthOf::group;
  Settings settings = cluster_of({dimension(Shape::switched, 4), uplink});
  settings.grain = Grain::phases;
  const Workload workload =
      workload_of(8, {{0, 4}, {1, 5}, {2, 6}, {3, 7}}, [](ProgramBuilder& rank, Rank index) {
        rank.collective("pair", all_gather, 2000_B, 1 + (index % 4));
      });
  for (const bool shortcuts : {true, false}) {
    settings.shortcuts = shortcuts;
    const Result result =
        run(settings, workload, {.links = true, .collectives = true, .timeline = true});
    EXPECT_EQ(result.simulated_ranks, shortcuts ? 1 : 8);
    const Explanation& why = result.explanation;
    ASSERT_EQ(why.collectives.size(), 4);
    EXPECT_EQ(why.collectives[3].group, "4");
    EXPECT_EQ(why.collectives[3].mean_time, 4us);
    EXPECT_EQ(why.collectives[3].time_alone, 1us);
    EXPECT_EQ(std::ranges::max(why.links, {}, &LinkRow::bytes).bytes, 4000);
    EXPECT_EQ(why.lower_bound, 4us);
    EXPECT_TRUE(why.timeline->complete);
  }
}

TEST(Timeline, JoinsEachSendToItsReceive) {
  const Settings settings = cluster_of({dimension(Shape::ring, 4)});
  const Timeline timeline =
      *run(settings, pipeline_of(2), {.timeline = true, .ranks = {1, 2}}).explanation.timeline;
  EXPECT_FALSE(timeline.complete);
  ASSERT_EQ(timeline.arrows.size(), 2);
  const Arrow& arrow = timeline.arrows[0];
  EXPECT_EQ(timeline.ranks[arrow.from_rank].rank, 1);
  EXPECT_EQ(timeline.ranks[arrow.from_rank].spans[arrow.from_span].start, 2010ns);
  EXPECT_EQ(timeline.ranks[arrow.to_rank].spans[arrow.to_span].end, 2020ns);
  EXPECT_THAT(timeline.ranks[0].tracks,
              ElementsAre("compute", "stream 1", "receive 1", "receive 2"));
}

}  // namespace
}  // namespace astra::testing
