#include "workloads/census.hpp"

#include <filesystem>
#include <functional>

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "astra_core/hash.hpp"
#include "astra_core/io/file.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/scratch.hpp"
#include "tests/workloads/describe.hpp"
#include "workloads/chakra/writer.hpp"
#include "workloads/program_builder.hpp"
#include "workloads/read_workload.hpp"

// The builder, and what takes its workloads: the census, the matching check and the writer.

namespace astra {

using namespace workloads;

namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;

/// Group 0 is all ranks, and the `listed` ones follow.
Workload built_by(Rank ranks, const std::function<void(ProgramBuilder&, Rank)>& build,
                  const std::vector<Group>& listed = {}) {
  Workload workload{.source = "job"};
  add_group_of_all(workload, ranks);
  workload.groups.insert(workload.groups.end(), listed.begin(), listed.end());
  for (Rank rank = 0; rank < ranks; ++rank) {
    ProgramBuilder builder;
    build(builder, rank);
    builder.add_rank_to(workload);
  }
  return workload;
}

std::string matching_verdict(const Workload& workload) {
  return testing::refusal([&] { check_matching(workload); });
}

const std::vector<Group> two_pair_groups{{"low", {0, 1}}, {"high", {3, 2}}};

void step_in_pairs(ProgramBuilder& builder, Rank rank) {
  const auto work = builder.compute("work", 1500ns, {kNone});
  builder.collective("gather", CollectiveKind::all_gather, 8_B, 1 + (rank / 2), {work});
  builder.collective("again", CollectiveKind::all_gather, 4_B, 1 + (rank / 2), {work});
  builder.send("out", {(rank + 1) % 4, 7}, 100_B, {work});
  builder.receive("in", {(rank + 3) % 4, 7}, 100_B);
}

TEST(ProgramBuilder, NumbersPartnersByFirstAppearanceSoThatRanksShareAProgram) {
  const Workload workload = built_by(4, step_in_pairs, two_pair_groups);
  EXPECT_EQ(workload.programs.size(), 1U);
  EXPECT_THAT(workload.ranks[3].groups, ElementsAre(2));
  EXPECT_THAT(workload.ranks[3].peers, ElementsAre(FieldsAre(0, 7), FieldsAre(2, 7)));
  EXPECT_THAT(workload.programs[0]->dependencies.waits(), ElementsAre(0, 1, 1, 1, 0));
}

TEST(Census, CountsNodesOnAllRanksAndACollectiveOnceForItsGroup) {
  const Census census = take_census(built_by(4, step_in_pairs, two_pair_groups));
  EXPECT_THAT(census.ops, ElementsAre(4, 0, 8, 4, 4, 0, 0, 0, 0, 0));
  EXPECT_EQ(census.sent, 400_B);
  EXPECT_THAT(census.collectives, ElementsAre(FieldsAre(1, CollectiveKind::all_gather, 2, 12_B),
                                              FieldsAre(2, CollectiveKind::all_gather, 2, 12_B)));
}

TEST(Matching, NamesASendOrAReceiveWithoutAPartner) {
  const auto verdict = [](Bytes sent, Bytes expected) {
    return matching_verdict(built_by(2, [&](ProgramBuilder& builder, Rank rank) {
      if (rank == 0 && sent > 0_B) builder.send("out", {1, 5}, sent);
      if (rank == 1 && expected > 0_B) builder.receive("in", {0, 5}, expected);
    }));
  };
  EXPECT_EQ(verdict(8_B, 8_B), "accepted");
  EXPECT_THAT(verdict(8_B, 0_B),
              AllOf(HasSubstr("rank 0 sends \"out\""), HasSubstr("rank 1 never")));
  EXPECT_THAT(verdict(0_B, 8_B),
              AllOf(HasSubstr("rank 1 waits in \"in\""), HasSubstr("rank 0 never")));
  EXPECT_THAT(verdict(8_B, 9_B),
              HasSubstr("rank 1 has \"in\" (9 bytes from rank 0, tag 5) instead"));
}

TEST(Matching, FindsTheOneRankAmongManyThatDisagreesOrSkips) {
  const auto verdict = [](Bytes odd) {
    return matching_verdict(built_by(100, [&](ProgramBuilder& builder, Rank rank) {
      const Bytes size = rank == 61 ? odd : 8_B;
      if (size > 0_B) builder.collective("sync", CollectiveKind::all_reduce, size, 0);
    }));
  };
  EXPECT_THAT(verdict(16_B),
              AllOf(HasSubstr("rank 61"), HasSubstr("16 bytes"), HasSubstr("8 bytes")));
  EXPECT_THAT(verdict(0_B), HasSubstr("rank 61 never issues it"));
}

TEST(Matching, FollowsADeadlockRoundItsRanksThoughTheyShareAProgram) {
  const Workload ring = built_by(3, [](ProgramBuilder& builder, Rank rank) {
    builder.send("out", {(rank + 1) % 3}, 8_B, {builder.receive("in", {(rank + 2) % 3}, 8_B)});
  });
  EXPECT_THAT(matching_verdict(ring),
              AllOf(HasSubstr("deadlock"),
                    HasSubstr("rank 0 waits in \"in\" (8 bytes from rank 2, tag 0) for rank 2"),
                    HasSubstr("rank 1 waits"), HasSubstr("rank 2 waits")));
}

TEST(Matching, FindsRanksThatTakeTwoGroupsInOppositeOrders) {
  const Workload workload =
      built_by(2,
               [](ProgramBuilder& builder, Rank rank) {
                 const auto one = builder.collective("one", CollectiveKind::barrier, 0_B, rank);
                 builder.collective("two", CollectiveKind::barrier, 0_B, 1 - rank, {one});
               },
               {{"pair", {0, 1}}});
  ASSERT_EQ(workload.programs.size(), 1U);
  EXPECT_THAT(matching_verdict(workload), HasSubstr("deadlock"));
}

TEST(Matching, AcceptsAChainTooLongToSortIntoClasses) {
  const Workload chain = built_by(200, [](ProgramBuilder& builder, Rank rank) {
    const auto in = rank > 0 ? builder.receive("in", {rank - 1}, 8_B) : kNone;
    if (rank < 199) builder.send("out", {rank + 1}, 8_B, {in});
  });
  EXPECT_EQ(matching_verdict(chain), "accepted");
}

/// Rank 0 sends in a loop within a loop, and does not wait for its sends. Rank 1 receives so many
/// `times` in one loop, and then answers.
Workload looped_messages(std::uint32_t times) {
  return built_by(2, [&](ProgramBuilder& builder, Rank rank) {
    const auto start = builder.compute("start", 1us);
    if (rank == 1) {
      const auto end = builder.close_loop(start, times, {builder.receive("in", {0}, 8_B, {start})});
      builder.send("answer", {0, 1}, 8_B, {end});
      return;
    }
    const auto work = builder.compute("work", 1us, {start});
    const auto out = builder.send("out", {1}, 8_B, {work});
    const auto end = builder.close_loop(start, 2, {builder.close_loop(work, 3, {work})});
    builder.receive("answer", {1, 1}, 8_B, {end, out});
  });
}

TEST(Matching, CountsEveryRoundOfALoop) {
  EXPECT_EQ(matching_verdict(looped_messages(6)), "accepted");
  EXPECT_THAT(matching_verdict(looped_messages(5)), HasSubstr("rank 1 never receives it"));
  EXPECT_THAT(matching_verdict(looped_messages(7)), HasSubstr("rank 0 never sends it"));
}

TEST(Matching, FollowsADeadlockIntoALaterRoundOfALoop) {
  // Rank 0 asks twice before it takes the answer, which rank 1 gives only after a third question.
  const Workload workload = built_by(2, [](ProgramBuilder& builder, Rank rank) {
    const auto start = builder.compute("start", 1us);
    if (rank == 1) {
      const auto end = builder.close_loop(start, 3, {builder.receive("in", {0}, 8_B, {start})});
      builder.send("answer", {0, 1}, 8_B, {end});
      return;
    }
    const auto end = builder.close_loop(start, 2, {builder.send("out", {1}, 8_B, {start})});
    builder.send("out", {1}, 8_B, {builder.receive("answer", {1, 1}, 8_B, {end})});
  });
  EXPECT_THAT(matching_verdict(workload),
              AllOf(HasSubstr("deadlock"), HasSubstr("rank 0 waits in \"answer\""),
                    HasSubstr("rank 1 waits in \"in\"")));
}

/// Four ranks take their parts of one global sequence of events. Rank 0 skips the `skipped` one.
Workload drawn_job(const std::vector<std::uint32_t>& events, std::size_t skipped = SIZE_MAX) {
  return built_by(
      4,
      [&](ProgramBuilder& builder, Rank rank) {
        std::uint32_t last = builder.add({.kind = OpKind::wait}, "start");
        for (std::size_t event = 0; event < events.size(); ++event) {
          const auto draw = [&](std::uint64_t what, std::uint32_t count) {
            return static_cast<std::uint32_t>(mix(events[event], what) % count);
          };
          Operation op{.axis = static_cast<ParallelAxis>(draw(0, 6)),
                       .duration = Time{draw(1, 3'000'000)},
                       .size = 4_B * draw(2, 3)};
          constexpr std::array kLocal{OpKind::compute, OpKind::host, OpKind::wait};
          last = builder.add(
              {.kind = kLocal[draw(3, 3)], .duration = op.duration, .flops = draw(4, 9) / 4.0},
              "work", {last});
          if (rank == 0 && event == skipped) continue;
          const Rank other = 1 + draw(5, 3);
          if (draw(6, 2) == 0) {
            op.kind = OpKind::collective;
            op.collective = static_cast<CollectiveKind>(draw(7, 8));
            op.root = has_root(op.collective) ? draw(8, 2) : 0;
            op.partner = builder.group(draw(9, 2) == 0 ? 0 : 1 + (rank / 2));
          } else if (rank == 0 || rank == other) {
            op.kind = (rank == 0) == (draw(10, 2) == 0) ? OpKind::send : OpKind::receive;
            op.partner = builder.peer({other - rank, draw(11, 2)});
          } else {
            op.kind = rank == 1 ? OpKind::load : OpKind::store;
          }
          last = builder.add(op, "event", {last});
        }
      },
      two_pair_groups);
}

TEST(Matching, AcceptsAnyJobWithOneGlobalOrderAndMissesNoSkippedEvent) {
  EXPECT_TRUE(rc::check([](const std::vector<std::uint32_t>& events) {
    RC_ASSERT(matching_verdict(drawn_job(events)) == "accepted");
    if (events.empty()) return;
    const auto skipped = *rc::gen::inRange<std::size_t>(0, events.size());
    RC_ASSERT(matching_verdict(drawn_job(events, skipped)) != "accepted");
  }));
}

Workload written_and_read(const Workload& workload, const std::string& prefix) {
  write_chakra(workload, prefix);
  Warnings warnings;
  return read_workload({prefix, prefix + ".json"}, {}, 1, warnings);
}

TEST(ChakraWriter, WritesWhatTheReaderGivesBack) {
  EXPECT_TRUE(rc::check([](const std::vector<std::uint32_t>& events) {
    const testing::Scratch scratch;
    const Workload workload = drawn_job(events);
    const Workload back = written_and_read(workload, scratch.path("w"));
    for (Rank rank = 0; rank < 4; ++rank) {
      RC_ASSERT(testing::spelled_out(back, rank) == testing::spelled_out(workload, rank));
    }
  }));
}

TEST(ChakraWriter, WritesShardsMicrosecondsAndNoGroupOfOne) {
  const testing::Scratch scratch;
  const Workload workload =
      built_by(2,
               [](ProgramBuilder& builder, Rank rank) {
                 builder.compute("c", 2600ns);
                 builder.collective("g", CollectiveKind::all_gather, 100_B, 0);
                 builder.collective("alone", CollectiveKind::all_reduce, 8_B, 1 + rank);
               },
               {{"a", {0}}, {"b", {1}}});
  EXPECT_EQ(testing::work_of(written_and_read(workload, scratch.path("w"))).ops[2].kind,
            OpKind::wait);
  EXPECT_EQ(read_text(scratch.path("w.json")), "{\n  \"1\": [0, 1]\n}\n");
  std::string bytes;
  read_bytes(scratch.path("w.1.et"), bytes);
  // Field 3 is type 4, and field 7 is 3 us. Field 9 of the attribute is 50.
  EXPECT_THAT(bytes, AllOf(HasSubstr("c\x18\x04\x38\x03"), HasSubstr("comm_size\x48\x32")));
}

TEST(ChakraWriter, ReplacesALargerTraceWhollyAndLeavesNothingIfItFails) {
  const testing::Scratch scratch;
  const auto idle = [](ProgramBuilder& builder, Rank) { builder.compute("c", 1us); };
  write_chakra(built_by(5, idle), scratch.path("w"));
  EXPECT_EQ(written_and_read(built_by(2, idle), scratch.path("w")).ranks.size(), 2U);

  std::filesystem::create_directory(scratch.path("v.1.et"));
  EXPECT_THAT(testing::refusal([&] { write_chakra(built_by(3, idle), scratch.path("v")); }),
              HasSubstr("v.1.et"));
  EXPECT_FALSE(std::filesystem::exists(scratch.path("v.2.et")));
  EXPECT_FALSE(std::filesystem::exists(scratch.path("v.json")));
}

}  // namespace
}  // namespace astra
