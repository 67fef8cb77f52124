#include "collectives/schedule.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "astra_core/hash.hpp"
#include "collectives/custom.hpp"
#include "collectives/verifier.hpp"
#include "tests/support/refusal.hpp"
#include "workloads/program_builder.hpp"

namespace astra {

using namespace workloads;
using namespace collectives;

namespace {

using ::testing::HasSubstr;
using ::testing::Optional;

constexpr auto kEveryAlgorithm = std::to_array<Algorithm>({{Pattern::ring},
                                                           {Pattern::one_way_ring},
                                                           {Pattern::direct},
                                                           {Pattern::direct, 2},
                                                           {Pattern::halving_doubling},
                                                           {Pattern::tree}});

Schedule one_side(CollectiveKind kind, Algorithm algorithm, std::uint32_t members) {
  return make_schedule(kind, 1_MiB, {{members}}, 0, {{{algorithm}}});
}

std::vector<Round> all_rounds(const Rounds& pattern) {
  std::vector<Round> rounds(pattern.rounds.count);
  for (std::uint32_t index = 0; index < rounds.size(); ++index)
    rounds[index] = pattern.rounds.at(index);
  return rounds;
}

/// A schedule of one explicit phase: a pattern that has been tampered with.
Schedule tampered(CollectiveKind kind, Algorithm algorithm, const auto& change) {
  Rounds pattern = expand({kind, algorithm, 4});
  std::vector<Round> rounds = all_rounds(pattern);
  change(rounds);
  pattern.rounds = {size32(rounds), [&](std::uint32_t index) { return rounds[index]; }};
  return make_schedule(kind, 1_MiB, std::make_shared<const StepGraph>(to_steps(pattern)));
}

std::int64_t blocks_sent_by(const Rounds& pattern, std::uint32_t member) {
  std::int64_t blocks = 0;
  for (const Round& round : all_rounds(pattern)) {
    for (const Message& message : round.messages) {
      if (message.from == member) blocks += round.repeat * message.blocks.count;
    }
  }
  return blocks;
}

TEST(Patterns, EveryAlgorithmDoesEveryCollectiveOnAnyNumberOfRanks) {
  for (const auto& [name, kind] : kCollectiveKinds) {
    for (const Algorithm& algorithm : kEveryAlgorithm) {
      for (const std::uint32_t members : {2U, 3U, 4U, 5U, 6U, 7U, 8U, 11U, 16U}) {
        // Two chunks, so that the second tree and the other direction are there too.
        const Choice choice{
            .sides = {{algorithm, 1 + (members % 3)}}, .chunks = 2, .alternate_directions = true};
        const std::uint32_t root = has_root(kind) ? members / 2 : 0;
        EXPECT_EQ(find_fault(make_schedule(kind, 1_MB, {{members}}, root, choice)), std::nullopt)
            << name << " by " << to_string(algorithm) << " on " << members;
      }
    }
  }
}

TEST(Schedules, PhasesOverAnyGridAddUpToTheCollective) {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    std::uint64_t draws = 0;
    const auto below = [&](std::size_t limit) {
      return static_cast<std::uint32_t>(mix(seed, ++draws) % limit);
    };
    Grid grid;
    Choice choice{.chunks = 1 + below(3), .hierarchy = kHierarchies[below(3)].value};
    for (std::uint32_t sides = 2 + below(2); sides > 0; --sides) {
      grid.sides.push_back(2 + below(2));
      choice.sides.push_back({kEveryAlgorithm[below(6)], 1 + below(3), 1.0 + below(4)});
    }
    const CollectiveKind kind = kCollectiveKinds[seed % kCollectiveKinds.size()].value;
    const std::uint32_t root = has_root(kind) ? below(grid.members()) : 0;
    EXPECT_EQ(find_fault(make_schedule(kind, {below(100'000)}, grid, root, choice)), std::nullopt)
        << "seed " << seed;
  }
}

TEST(Patterns, HalvingDoublingSendsNoMoreThanARingOnAnyNumberOfRanks) {
  const Rounds pattern = expand({CollectiveKind::all_reduce, {Pattern::halving_doubling}, 13});
  EXPECT_EQ(pattern.rounds.count, 8);  // Twice the 4 bits of 13.
  EXPECT_EQ(blocks_sent_by(pattern, 5), 2 * 12);
}

TEST(Patterns, HalvingDoublingSendsItsLongestMessagesTheShortestWay) {
  // Among 13, the rounds go 8, 4, 2 and 1 members on, with 1, 2, 3 and 6 of the 12 blocks.
  std::vector<std::pair<std::uint32_t, std::int64_t>> first;
  for (const Round& round :
       all_rounds(expand({CollectiveKind::all_gather, {Pattern::halving_doubling}, 13}))) {
    first.emplace_back(round.messages[0].to, round.messages[0].blocks.count);
  }
  using ::testing::Pair;
  EXPECT_THAT(first, ::testing::ElementsAre(Pair(8, 1), Pair(4, 2), Pair(2, 3), Pair(1, 6)));
}

TEST(Patterns, ALeafOfOneTreeIsAnInnerMemberOfTheOther) {
  const Rounds first = expand({CollectiveKind::all_reduce, {Pattern::tree}, 16});
  const Rounds second = expand({CollectiveKind::all_reduce, {Pattern::tree}, 16, 0, true});
  for (std::uint32_t member = 0; member < 16; ++member) {
    // Once up as a leaf; once up and twice down as an inner member.
    EXPECT_LE(blocks_sent_by(first, member) + blocks_sent_by(second, member), 4);
  }
}

TEST(Patterns, RefusesAnAllToAllThatWouldNotFitInMemory) {
  EXPECT_THAT(testing::refusal(
                  [] { return expand({CollectiveKind::all_to_all, {Pattern::direct}, 100'000}); }),
              HasSubstr("100,000 ranks"));
}

TEST(Algorithms, DirectTakesAWindow) {
  KindPolicy kind;
  add_algorithm(kind, {"Direct4", "algorithm"});
  EXPECT_EQ(kind.algorithms, (std::vector{Algorithm{Pattern::direct, 4}}));
  EXPECT_THAT(testing::refusal([&] { add_algorithm(kind, {"ring4", "algorithm"}); }),
              HasSubstr("ring4"));
}

TEST(Algorithms, NcclAndSynthesisAreSourcesAndNoPatterns) {
  KindPolicy kind;
  for (const char* name : {"NCCL", "synthesized"}) add_algorithm(kind, {name, "algorithm"});
  EXPECT_TRUE(kind.by_nccl && kind.synthesized && kind.algorithms.empty());
  EXPECT_EQ(algorithm_names(kind), (std::vector<std::string>{"synthesized", "nccl"}));
  EXPECT_THAT(testing::refusal([&] { add_algorithm(kind, {"synthesizd", "algorithm"}); }),
              HasSubstr("did you mean \"synthesized\""));
}

TEST(Verifier, FindsARingThatStopsOneStepShort) {
  EXPECT_THAT(find_fault(tampered(CollectiveKind::all_gather, {Pattern::ring},
                                  [](auto& rounds) { --rounds[0].repeat; })),
              Optional(HasSubstr("wrong data")));
}

TEST(Verifier, FindsABlockThatIsSentBeforeItHasArrived) {
  EXPECT_THAT(find_fault(tampered(CollectiveKind::broadcast, {Pattern::ring},
                                  [](auto& rounds) { std::swap(rounds[0], rounds[1]); })),
              Optional(HasSubstr("without holding")));
}

TEST(Verifier, FindsDataThatIsReducedTwice) {
  EXPECT_THAT(find_fault(tampered(CollectiveKind::reduce_scatter, {Pattern::direct},
                                  [](auto& rounds) { rounds.push_back(Round{rounds[0]}); })),
              Optional(HasSubstr("twice")));
}

TEST(Verifier, FindsALaneThatSkipsADimension) {
  Schedule schedule = make_schedule(CollectiveKind::all_gather, 1_MiB, {{2, 3}}, 0,
                                    {{{{Pattern::direct}}, {{Pattern::direct}}}});
  schedule.lanes[0].phases.pop_back();
  EXPECT_THAT(find_fault(schedule), Optional(HasSubstr("wrong data")));
}

TEST(Verifier, FindsBytesThatGoMissing) {
  Schedule small_phase = one_side(CollectiveKind::all_reduce, {Pattern::direct}, 4);
  small_phase.phases[0].size = 1_KiB;
  EXPECT_THAT(find_fault(small_phase), Optional(HasSubstr("too small")));

  Schedule lost_lane = one_side(CollectiveKind::all_reduce, {Pattern::ring}, 4);
  lost_lane.lanes.pop_back();
  EXPECT_THAT(find_fault(lost_lane), Optional(HasSubstr("do not cover")));
}

TEST(Verifier, FindsAnImportInWhichBothRanksReceiveFirst) {
  Workload custom;
  for (const Rank other : {1U, 0U}) {
    ProgramBuilder rank;
    rank.send("out", {other}, 1_KiB, {rank.receive("in", {other}, 1_KiB)});
    rank.add_rank_to(custom);
  }
  const auto steps =
      std::make_shared<const StepGraph>(custom_steps(custom, CollectiveKind::all_reduce));
  EXPECT_THAT(find_fault(make_schedule(CollectiveKind::all_reduce, 1_KiB, steps)),
              Optional(HasSubstr("never sent")));
}

}  // namespace
}  // namespace astra
