#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <gmock/gmock.h>

#include "tests/support/refusal.hpp"
#include "workloads/pipeline/schedules.hpp"
#include "workloads/pipeline/table_file.hpp"

namespace astra::testing {

using namespace workloads;

namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Of a chunk. `paired` is a forward and a whole backward pass in one slot.
struct SlotTimes {
  double forward = 1;
  double input = 1;
  double weight = 1;
  double paired = forward + input + weight;
};

struct StageTimes {
  double start = 0;
  double end = 0;
  double busy = 0;
};

/// Plays the lists with free messages, by sweeping over the stages until none can go on.
std::vector<StageTimes> play_lists(const PipelineTable& table, const SlotTimes& times) {
  const std::array costs{times.forward, times.input + times.weight, times.input, times.weight};
  std::map<std::tuple<std::uint32_t, std::uint32_t, bool>, double> sent;
  std::vector<StageTimes> stages(table.passes.size());
  std::vector<std::size_t> next(stages.size());
  const auto run_slot = [&](std::size_t stage) {
    if (next[stage] == table.passes[stage].size()) return false;
    const PipelinePass* first = &table.passes[stage][next[stage]];
    const std::vector<PipelinePass> slot(first, first + (first->with_next ? 2 : 1));
    double start = stages[stage].end;
    for (const PipelinePass& pass : slot) {
      const std::uint32_t source = table.layout.source_of(pass);
      if (source == kNone) continue;
      const auto input = sent.find({source, pass.micro_batch, pass.kind == PassKind::forward});
      if (input == sent.end()) return false;
      start = std::max(start, input->second);
    }
    const double cost = first->with_next ? times.paired : costs[index_of(first->kind)];
    stages[stage] = {next[stage] == 0 ? start : stages[stage].start, start + cost,
                     stages[stage].busy + cost};
    for (const PipelinePass& pass : slot) {
      sent.try_emplace({pass.chunk, pass.micro_batch, pass.kind == PassKind::forward},
                       start + cost);
    }
    next[stage] += slot.size();
    return true;
  };
  for (bool moved = true; moved;) {
    moved = false;
    for (std::size_t stage = 0; stage < stages.size(); ++stage) {
      while (run_slot(stage)) moved = true;
    }
  }
  return stages;
}

/// The longest that a stage idles between its own first and last pass, as the papers count it.
double bubble_within(const PipelineTable& table, const SlotTimes& times) {
  double most = 0;
  for (const auto& [start, end, busy] : play_lists(table, times)) {
    most = std::max(most, end - start - busy);
  }
  return most;
}

/// The same over the whole step.
double bubble_of_step(const PipelineTable& table, const SlotTimes& times) {
  const std::vector<StageTimes> stages = play_lists(table, times);
  return std::ranges::max(stages, {}, &StageTimes::end).end -
         std::ranges::min(stages, {}, &StageTimes::busy).busy;
}

std::vector<double> peaks_of(const PipelineTable& table, HeldBytes held) {
  std::vector<double> peaks(table.passes.size());
  for (std::uint32_t stage = 0; stage < peaks.size(); ++stage) {
    peaks[stage] = peak_held(table, stage, std::vector(table.layout.model_chunks, held));
  }
  return peaks;
}

// Table 2 of "Zero Bubble Pipeline Parallelism", with its profile of a 1.5B model in milliseconds.
constexpr SlotTimes kProfiled{18.5, 18.1, 9.3};
constexpr PipelineShape kEightStages{.stages = 8, .micro_batches = 24};

TEST(PipelineBubbles, OfOneForwardOneBackwardAndGpipeAreAMicroBatchForEachOtherStage) {
  const double micro_batch = 18.5 + 18.1 + 9.3;
  EXPECT_NEAR(bubble_within(one_forward_one_backward(kEightStages), kProfiled), 7 * micro_batch,
              1e-9);
  EXPECT_NEAR(bubble_within(gpipe(kEightStages), kProfiled), 7 * micro_batch, 1e-9);
  // The same number of chunks, each a third as long.
  const PipelineTable interleaved =
      one_forward_one_backward({.stages = 8, .micro_batches = 24, .chunks_a_stage = 3});
  EXPECT_NEAR(bubble_within(interleaved, kProfiled), 7 * micro_batch, 1e-9);
}

TEST(PipelineBubbles, OfTheZeroBubbleSchedulesAreThePapers) {
  EXPECT_NEAR(bubble_within(zero_bubble_1p(kEightStages), kProfiled), 7 * (18.5 + 18.1 - 9.3),
              1e-9);
  // Suited to equal costs, ZB-2p is the paper's ZB-H2.
  EXPECT_NEAR(bubble_within(zero_bubble_2p(kEightStages), kProfiled), 7 * (18.5 + 18.1 - (2 * 9.3)),
              1e-9);
  EXPECT_EQ(bubble_within(zero_bubble_2p(kEightStages), {}), 0);
  EXPECT_EQ(bubble_within(zero_bubble_v(kEightStages), {}), 0);
}

TEST(PipelineBubbles, OfZb2pIsBelowThePapersFourPercentAtItsProfiledCosts) {
  // Table 5 has 4.33% for ZB-2p, with messages of 0.6 ms, and 10.83% for ZB-H2. A layer holds
  // 34 + 5 a s / h bytes for each element until its input gradient, and 32 after.
  PipelineShape shape = kEightStages;
  shape.costs = {18.5, 18.1, 9.3, {34 + (5.0 * 24 * 1024 / 2304), 32}};
  const PipelineTable table = zero_bubble_2p(shape);
  const double bubble = bubble_within(table, kProfiled);
  EXPECT_LT(bubble / (bubble + (24 * (18.5 + 18.1 + 9.3))), 0.0433);
  EXPECT_LE(std::ranges::max(peaks_of(table, shape.costs.held)), 16 * shape.costs.held.saved);
}

TEST(PipelineBubbles, OfDualPipeIsDeepSeeks) {
  // (PP / 2 - 1) (F&B + B - 3 W), where B is a whole backward pass. DualPipeV's PP counts chunks.
  for (const SlotTimes& times : {SlotTimes{}, SlotTimes{4, 4, 3, 9}}) {
    const double each = times.paired + (times.input + times.weight) - (3 * times.weight);
    EXPECT_EQ(bubble_of_step(dualpipe({.stages = 8, .micro_batches = 20}), times), 3 * each);
    EXPECT_EQ(bubble_of_step(dualpipe_v({.stages = 4, .micro_batches = 10}), times), 3 * each);
  }
}

TEST(PipelineMemory, IsThePapersCountOfMicroBatchesInFlight) {
  const PipelineShape shape{.stages = 4, .micro_batches = 16};
  EXPECT_THAT(peaks_of(one_forward_one_backward(shape), {1, 1}), ElementsAre(4, 3, 2, 1));
  EXPECT_THAT(peaks_of(gpipe(shape), {1, 1}), ElementsAre(16, 16, 16, 16));
  // Stage i from 1 has (p - i + 1) M_B + (i - 1) M_W, and (2p - 2i + 1) M_B + (2i - 2) M_W.
  EXPECT_THAT(peaks_of(zero_bubble_1p(shape), {10, 1}), ElementsAre(40, 31, 22, 13));
  EXPECT_THAT(peaks_of(zero_bubble_2p(shape), {10, 1}), ElementsAre(70, 52, 34, 16));
  // A chunk of a V is half a stage.
  EXPECT_THAT(peaks_of(zero_bubble_v(shape), {0.5, 0.5}), ElementsAre(4, 4, 4, 4));
  EXPECT_THAT(peaks_of(dualpipe(shape), {1, 1}), ElementsAre(5, 5, 5, 5));
  EXPECT_THAT(peaks_of(dualpipe_v(shape), {1, 1}), ElementsAre(9, 9, 9, 9));
}

TEST(PipelineMemory, OfZb1pDefersFewerWeightGradientsWhereTheyHoldMore) {
  PipelineShape shape{.stages = 4, .micro_batches = 16};
  shape.costs.held = {1, 3};
  // While one weight gradient is due, a stage holds 2 more than it did for that micro-batch.
  EXPECT_THAT(peaks_of(zero_bubble_1p(shape), {1, 3}), ElementsAre(6, 5, 4, 6));
}

TEST(PipelineSchedules, HaveNoFaultAtAnySize) {
  for (const std::uint32_t stages : {1U, 2U, 3U, 6U}) {
    for (std::uint32_t batches = 1; batches <= (2 * stages) + 3; ++batches) {
      PipelineShape shape{.stages = stages, .micro_batches = batches, .costs = {3, 2, 1, {2, 1}}};
      std::vector tables{zero_bubble_1p(shape), zero_bubble_2p(shape), zero_bubble_v(shape),
                         dualpipe_v(shape)};
      if (stages % 2 == 0) tables.push_back(dualpipe(shape));
      shape.chunks_a_stage = 1 + (batches % 3);
      tables.insert(tables.end(), {gpipe(shape), one_forward_one_backward(shape)});
      shape.paired = true;
      tables.push_back(one_forward_one_backward(shape));
      for (const PipelineTable& table : tables) {
        SCOPED_TRACE(::testing::Message()
                     << stages << " x " << batches << ", " << &table - tables.data());
        EXPECT_EQ(find_fault(table).value_or(ScheduleFault{}).problem, "");
        if (stages == 1) continue;
        // No pass overtakes another's message.
        PipelineTable counted = table;
        count_receives(counted);
        EXPECT_TRUE(counted.passes == table.passes);
      }
    }
  }
}

TEST(PipelineSchedules, InterleaveInTheLeastRoundThatMegatronAccepts) {
  EXPECT_EQ(interleaving_round(4, 8), 4);
  EXPECT_EQ(interleaving_round(4, 7), 7);
  EXPECT_EQ(interleaving_round(4, 9), 5);   // 5 + 4
  EXPECT_EQ(interleaving_round(4, 13), 7);  // 5 and 6 would leave 3 and 1.
}

TEST(ScheduleFile, GivesTheSameListsHoweverItIsSaved) {
  const PipelineTable expected = one_forward_one_backward({.stages = 2, .micro_batches = 2});
  for (const char* text :
       {"0F0,0F1,,,0B0,,0B1\n,1F0,1B0,1F1,1B1\n", "\r\n0f0;0f1;0b0;0b1\r\n;;;\r\n1f0;1b0;1f1;1b1",
        "# two stages\n\"0F0\"\t0SEND_F0\t0F1\t0B0\t0B1\n1UNSHARD, 1F0, 1B0, 1F1, 1B1, "
        "1REDUCE_GRAD"}) {
    const PipelineTable table = parse_pipeline_table(text, "own.csv");
    EXPECT_TRUE(table.passes == expected.passes) << text;
    EXPECT_THAT(table.layout.stage_of, ElementsAre(0, 1));
    EXPECT_EQ(table.micro_batches, 2);
  }
}

TEST(ScheduleFile, HasPairsAndPassesThatOvertakeOthers) {
  const PipelineTable table =
      parse_pipeline_table("0F0,0F1,0B1,0I0,0W0\n1F1,(1B1;1F0)OVERLAP_F_B,1B0", "own.csv");
  // 1F1 needs the second message, and so takes the first with it.
  EXPECT_TRUE(table.passes[1] == (std::vector<PipelinePass>{{PassKind::forward, false, 1, 1, 2},
                                                            {PassKind::forward, true, 1, 0, 0},
                                                            {PassKind::backward, false, 1, 1},
                                                            {PassKind::backward, false, 1, 0}}));
}

TEST(ScheduleFile, IsRefusedWithTheRowAndThePassAtFault) {
  const auto refused = [](const char* text) {
    return refusal([&] { return parse_pipeline_table(text, "own.csv"); });
  };
  EXPECT_THAT(refused("0F0,0B0\n\n1F0"),
              AllOf(HasSubstr("own.csv:3"), HasSubstr("1B0 is missing")));
  EXPECT_THAT(refused("0F0,0I0"), HasSubstr("0W0 is missing"));
  EXPECT_THAT(refused("0F0,0B0,0W0"), HasSubstr("0W0 repeats"));
  EXPECT_THAT(refused("0F0,0B0\n0F1,0B1"), HasSubstr("0F1 is of a chunk that another stage holds"));
  EXPECT_THAT(refused("0F0,0B0\n2F0,2B0"), HasSubstr("no row has a pass of chunk 1"));
  EXPECT_THAT(refused("0F0,0W0,0I0"), HasSubstr("0W0 waits for ever"));
  EXPECT_THAT(refused("0F0,0B0,0F1,0B1\n1F0,1F1,1B0,1B1"),
              HasSubstr("0B0 waits for ever for the gradient of micro-batch 0 in chunk 1"));
  EXPECT_THAT(refused("(0F0;0B0)"), HasSubstr("waits for ever"));
  EXPECT_THAT(refused("(0F0;0F1),0B0,0B1"), HasSubstr("shares a slot"));
  EXPECT_THAT(refused("(0F0,0B0"), HasSubstr("not closed"));
  EXPECT_THAT(refused("stage,0F0"), HasSubstr("\"stage\" is no pass"));
  EXPECT_THAT(refused("0F99999999999"), HasSubstr("micro-batch"));
  EXPECT_THAT(refused(",,\n"), HasSubstr("no row"));
}

}  // namespace
}  // namespace astra::testing
