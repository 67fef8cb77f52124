#include <map>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "collectives/synthesis/files/timetable_csv.hpp"
#include "collectives/synthesis/library.hpp"
#include "collectives/synthesis/search/list_schedule.hpp"
#include "collectives/synthesis/search/matching.hpp"
#include "tests/collectives/synthesis/graphs.hpp"
#include "tests/support/refusal.hpp"

namespace astra::collectives::synthesis::testing {

using namespace topologies;

namespace {

using enum CollectiveKind;
using ::astra::testing::refusal;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::Optional;

using Terms = std::multiset<std::uint32_t>;

/// Plays a timetable by its times, with real sets of terms. It shares nothing with the verifier.
void expect_sound(const Timetable& timetable) {
  const Task& task = timetable.task;
  const bool sums = task.kind == all_reduce || task.kind == reduce_scatter;
  const std::uint32_t chunks = task.blocks() * (task.kind == all_to_all ? task.members : 1);
  std::vector<std::vector<Terms>> held(chunks, std::vector<Terms>(task.members));
  for (std::uint32_t chunk = 0; chunk < chunks; ++chunk) {
    for (std::uint32_t member = 0; member < task.members; ++member) {
      if (sums || member == task.owner(chunk)) held[chunk][member] = {member};
    }
  }
  std::multimap<Time, std::pair<Move, Terms>> under_way;
  const auto land_until = [&](Time now) {
    for (; !under_way.empty() && under_way.begin()->first <= now;
         under_way.erase(under_way.begin())) {
      auto& [move, terms] = under_way.begin()->second;
      Terms& target = held[move.chunk][timetable.links[move.link].dst];
      if (move.reduces == 0) target.clear();
      target.merge(terms);
    }
  };
  std::vector<Time> free_at(timetable.links.size());
  for (const Move& move : timetable.moves) {
    land_until(move.start);
    ASSERT_GE(move.start, std::exchange(free_at[move.link], timetable.end(move)));
    under_way.insert(
        {timetable.end(move), {move, held[move.chunk][timetable.links[move.link].src]}});
  }
  land_until(Time::max());
  for (std::uint32_t chunk = 0; chunk < chunks; ++chunk) {
    Terms wanted;
    for (std::uint32_t member = 0; member < task.members; ++member) {
      if (sums || member == task.owner(chunk)) wanted.insert(member);
    }
    if (task.kind == all_to_all || task.kind == reduce_scatter) {
      ASSERT_EQ(held[chunk][chunk % task.blocks() / task.chunks_each], wanted);
    } else {
      ASSERT_THAT(held[chunk], Each(wanted));
    }
  }
}

TEST(Synthesis, EveryKindIsSoundOnRandomGraphsAndSurvivesItsFile) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    Random random{seed};
    const std::uint32_t npus = 2 + random.below(7);
    const Bench bench{random_graph(random, npus, random.below(3 * npus))};
    const auto& [name, kind] = kKinds[seed % kKinds.size()];
    SCOPED_TRACE(std::string{name} + ", seed " + std::to_string(seed));
    const std::uint32_t root = kind == broadcast ? random.below(npus) : 0;
    const Solution solution =
        bench.make(kind, 1 + random.below(3), {Effort::fast, seed}, root).solution;
    expect_sound(solution.timetable);
    EXPECT_LE(solution.bound.time, solution.time);

    const Timetable read = read_timetable(timetable_csv(solution.timetable), "schedule.csv");
    EXPECT_EQ(read.task.kind, kind);
    EXPECT_EQ(read.task.root, root);
    EXPECT_EQ(read.task.chunks_each, solution.timetable.task.chunks_each);
    EXPECT_EQ(to_explicit(read).fault(), std::nullopt);
  }
}

TEST(Synthesis, GivesTheTextbookTimesOnAOneWayRing) {
  // A step is 1 ms and 1 us. An all-to-all's chunks take 1 + 2 + 3 + 4 steps on each link, and the
  // third chunk of a broadcast leaves 2 steps late for its 4 hops.
  const Bench bench{one_way_ring(5, 1us)};
  for (const auto& [kind, chunks, steps] : {std::tuple{all_gather, 2U, 8},
                                            {reduce_scatter, 2U, 8},
                                            {all_reduce, 2U, 16},
                                            {all_to_all, 1U, 10},
                                            {broadcast, 3U, 6}}) {
    const Solution solution = bench.make(kind, chunks).solution;
    EXPECT_EQ(solution.time, steps * 1001us) << name_of(kind, kKinds);
    EXPECT_EQ(solution.bound.time, steps * 1001us) << name_of(kind, kKinds);
  }
}

TEST(Synthesis, StopsAtTheBoundThatTheCornerOfAMeshSets) {
  // 15 x 2 chunks come in over 2 links.
  const Solution solution =
      Bench{{{plain(Shape::mesh, 16, {4, 4})}}}.make(all_gather, 2, {}).solution;
  EXPECT_EQ(solution.time, 15ms);
  EXPECT_EQ(solution.passes, 1);
}

TEST(Synthesis, FindsTheBridgeBetweenTwoCliques) {
  LinkGraph graph{6, {}, {{0, 3, 1_GBps}, {3, 0, 1_GBps}}};
  for (std::uint32_t src = 0; src < 6; ++src) {
    for (std::uint32_t dst = 0; dst < 6; ++dst) {
      if (src != dst && src / 3 == dst / 3) graph.edges.push_back({src, dst, 10_GBps});
    }
  }
  const Bench bench{graph_network(graph)};
  // Three chunks cross in turn, and the last goes one fast hop further. An all-to-all has nine.
  EXPECT_EQ(bench.make(all_gather, 1).solution.bound.time, 3100us);
  EXPECT_EQ(bench.make(all_gather, 1).solution.time, 3100us);
  EXPECT_EQ(bench.make(all_to_all, 1).solution.bound.time, 9ms);
}

TEST(Synthesis, TheBoundOfAnAllReduceIsNotTwiceThatOfAnAllGather) {
  // In a line of three, the middle one gets both ends' terms of 3 chunks and returns each sum in
  // the next step: 4 steps. An all-gather alone takes 2, and with 4 chunks each 8, against 13.
  const Bench line{{{plain(Shape::mesh, 3, {3})}}};
  EXPECT_EQ(line.make(all_gather, 4).solution.bound.time, 8ms);
  const Solution solution = line.make(all_reduce, 4, {}).solution;
  EXPECT_LE(solution.bound.time, 13ms);
  EXPECT_LT(solution.time, 16ms) << "the halves should overlap";
}

TEST(Synthesis, AnAllReduceOnAMeshSparesItsCorners) {
  // 64 chunks make 30 hops each, on 48 links. One half after the other, a corner alone needs 60 ms.
  const Solution solution = Bench{{{plain(Shape::mesh, 16, {4, 4})}}}.make(all_reduce, 4).solution;
  expect_sound(solution.timetable);
  EXPECT_EQ(solution.bound.time, 40ms);
  EXPECT_LE(solution.time, 50ms);
}

TEST(ListSchedule, ASweepBackwardsPutsFirstWhatOthersWaitFor) {
  const LinkModel model{2, {{0, 1, 1ms}, {1, 0, 1ms}}};
  const Untimed work{{{{}, 0, 0}, {{}, 1, 0}, {{}, 1, 1}}, {{1, 2}}, {0, 1, 2}};
  const auto time_after = [&](std::uint32_t sweeps) {
    return Timetable{{}, model.links, list_schedule(model, work, sweeps)}.makespan();
  };
  EXPECT_EQ(time_after(1), 3ms);
  EXPECT_EQ(time_after(2), 2ms);
}

TEST(Library, GroupsWithEqualLinksShareAScheduleForEachKindAndSizeClass) {
  const auto topology =
      build_topology({{plain(Shape::torus, 12, {4, 3})}, Routing::spray, {{"8", "9"}}}, 1);
  const CollectivePolicy policy;
  Warnings warnings;
  Library library{*topology, policy, TreePlay::on_routes, 1, warnings};
  const auto of_row = [&](std::uint32_t row, Bytes size, CollectiveKind kind = all_gather) {
    const std::vector<NpuId> all = Bench::everyone(12);
    return &library.timetable(kind, size, 0, std::span{all}.subspan(std::size_t{4} * row, 4));
  };
  const ChunkSchedule* const first = of_row(0, 4_MiB);
  EXPECT_EQ(of_row(1, 7_MiB), first);
  EXPECT_NE(of_row(1, 8_MiB), first);
  EXPECT_NE(of_row(1, 4_MiB, all_reduce), first);
  EXPECT_NE(of_row(2, 4_MiB), first) << "that row has a failed link";
}

TEST(Synthesis, ThreadsChangeNothingAndTheSeedDoes) {
  Random random{7};
  const Bench bench{random_graph(random, 12, 30)};
  const auto file = [&](std::uint64_t seed, unsigned threads) {
    const Solution solution = bench.make(all_gather, 2, {Effort::normal, seed, threads}).solution;
    return std::to_string(solution.passes) + timetable_csv(solution.timetable);
  };
  EXPECT_EQ(file(1, 1), file(1, 3));
  EXPECT_NE(file(1, 1), file(2, 1));
}

TEST(Synthesis, ChoosesMoreChunksWhereOneWouldLeaveLinksIdle) {
  // Each of 4 NPUs takes in 3 shares of 4 MB over 2 links: 2 steps of 4 ms, or 3 steps of 2 ms.
  const Synthesized made = synthesize(Bench{{{plain(Shape::ring, 4)}}}.peers, {all_gather, 16_MB});
  EXPECT_EQ(made.solution.timetable.task.chunks_each, 2);
  EXPECT_EQ(made.solution.time, 6ms);
}

TEST(Synthesis, UnwindsASwitchFullyForSmallChunks) {
  DimensionSpec dimension = plain(Shape::switched, 8);
  dimension.latency = 5us;
  const Synthesized made = synthesize(Bench{{{dimension}}}.peers, {all_gather, 8000_B});
  // One step: two links' latency, and 1,000 bytes at a seventh of 1 GB/s.
  EXPECT_EQ(made.degree, 7);
  EXPECT_NEAR(to_nanoseconds(made.solution.time), 17'000, 0.01);
}

TEST(Synthesis, RefusesMoreTransfersThanItCanHold) {
  EXPECT_THAT(refusal([] { return Bench{one_way_ring(200)}.make(all_gather, 4096); }),
              HasSubstr("163,020,800 transfers"));
}

TEST(Peers, APortIsSharedByTheLinksUnwoundFromIt) {
  const std::vector<PeerLink> links = Bench{{{plain(Shape::switched, 5)}}}.peers.unwind(2);
  ASSERT_EQ(links.size(), 10);
  for (const PeerLink& link : links) {
    EXPECT_LE((link.dst + 5 - link.src) % 5, 2);
    EXPECT_EQ(link.bandwidth.bytes_per_second, 500'000'000);
  }
}

TEST(Peers, AFabricAboveServersJoinsEqualPlacesSoThatEveryPortIsUsed) {
  const Bench bench{{{plain(Shape::switched, 4), plain(Shape::fat_tree, 3)}}};
  const std::vector<PeerLink> links = bench.peers.unwind(1);
  ASSERT_EQ(links.size(), 24);
  for (const PeerLink& link : links) {
    EXPECT_TRUE(link.src / 4 == link.dst / 4 || link.src % 4 == link.dst % 4);
    EXPECT_EQ(link.bandwidth, 1_GBps);
  }
}

TEST(Peers, EveryShapeAndAnyGroupInItCanRunEveryKind) {
  DimensionSpec sites = plain(Shape::switched, 3);
  sites.bandwidth_of = BandwidthOf::group;
  const std::vector<NetworkSpec> networks{
      {{plain(Shape::torus, 12, {4, 3})}, Routing::spray, {{"0", "1"}, {"5", "9", 0.5}}},
      {{plain(Shape::dragonfly, 12, {2, 2, 3})}},
      {{plain(Shape::fully_connected, 4), plain(Shape::rail_only, 3)}, Routing::ecmp},
      {{plain(Shape::ring, 4), sites}}};
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Random random{seed};
    std::vector<NpuId> npus = Bench::everyone(12);
    random.shuffle(npus);
    npus.resize(seed < 4 ? 12 : 2 + random.below(8));
    const Bench bench{networks[seed % networks.size()], npus};
    SCOPED_TRACE(seed);
    expect_sound(bench.make(kKinds[seed % kKinds.size()].value, 1).solution.timetable);
  }
}

TEST(Peers, AFailedNpuTakesItsLinksAlong) {
  const NetworkSpec ring{{plain(Shape::ring, 6)}};
  EXPECT_EQ(Bench{without_npus(ring, std::array{NpuId{2}})}.peers.unwind(1).size(), 8);
  EXPECT_THAT(
      refusal([&] { return Bench{without_npus(ring, std::array{NpuId{1}, NpuId{4}})}.topology; }),
      HasSubstr("do not join all the NPUs"));
}

TEST(Matching, MovesAChunkToAnotherLinkToMakeRoom) {
  Matching matching;
  matching.add_link();
  for (const std::uint32_t chunk : {3U, 1U, 2U}) matching.offer(chunk, chunk);
  for (int link = 1; link <= 2; ++link) {
    matching.add_link();
    matching.offer(1, 1);
  }
  matching.solve();
  EXPECT_EQ(matching.chunk_of(0), 2);
  EXPECT_EQ(matching.chunk_of(1), 1);
  EXPECT_EQ(matching.chunk_of(2), kNone);
}

TEST(Timetables, TheVerifierFindsAChunkThatLeavesBeforeItHasArrived) {
  Timetable timetable = Bench{one_way_ring(4)}.make(all_gather, 1).solution.timetable;
  timetable.moves.back().start -= 1ns;
  sort_moves(timetable.moves);
  EXPECT_THAT(to_explicit(timetable).fault(), Optional(HasSubstr("without holding")));
}

TEST(Timetables, TheVerifierFindsAnyTransferThatIsLeftOut) {
  for (const auto& [name, kind] : kKinds) {
    const Timetable whole = Bench{one_way_ring(4)}.make(kind, 1).solution.timetable;
    for (std::ptrdiff_t index = 0; index < std::ssize(whole.moves); ++index) {
      Timetable broken = whole;
      broken.moves.erase(broken.moves.begin() + index);
      EXPECT_NE(to_explicit(broken).fault(), std::nullopt) << name << " without " << index;
    }
  }
}

}  // namespace
}  // namespace astra::collectives::synthesis::testing
