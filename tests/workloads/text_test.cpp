#include <algorithm>
#include <deque>
#include <map>

#include <gmock/gmock.h>

#include "tests/support/refusal.hpp"
#include "tests/support/scratch.hpp"
#include "tests/workloads/describe.hpp"
#include "workloads/census.hpp"
#include "workloads/read_workload.hpp"

namespace astra {

using namespace workloads;

namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::work_of;

/// When the last rank ends, if each collective takes `collective`, messages take nothing, and
/// nothing queues. Each round settles at least one more node, so the times end up settled.
Time longest_path_ending(const Workload& workload, Time collective = {}) {
  std::vector<std::vector<Time>> starts;
  starts.reserve(workload.ranks.size());
  for (Rank rank = 0; rank < workload.ranks.size(); ++rank) {
    starts.emplace_back(work_of(workload, rank).ops.size());
  }
  Time last{};
  for (bool changed = true; std::exchange(changed, false);) {
    const auto raise = [&](Time& time, Time least) {
      changed = changed || time < least;
      time = std::max(time, least);
    };
    std::map<std::pair<Rank, Rank>, std::deque<Time>> sent;
    for (const bool receives_are_due : {false, true}) {
      for (Rank rank = 0; rank < starts.size(); ++rank) {
        const Program& program = work_of(workload, rank);
        for (std::uint32_t index = 0; index < program.ops.size(); ++index) {
          const Operation& op = program.ops[index];
          Time& start = starts[rank][index];
          if (op.kind == OpKind::send && !receives_are_due) {
            sent[{rank, workload.ranks[rank].peers[op.partner].rank}].push_back(start);
          } else if (op.kind == OpKind::receive && receives_are_due) {
            auto& queue = sent[{workload.ranks[rank].peers[op.partner].rank, rank}];
            raise(start, queue.at(0));
            queue.pop_front();
          }
          const Time end = start + (op.kind == OpKind::collective ? collective : op.duration);
          raise(last, end);
          for (const auto next : program.dependencies.successors(index))
            raise(starts[rank][next], end);
        }
      }
    }
  }
  return last;
}

std::string repeated_rows(const std::string& row, int count) {
  std::string text = "\n" + std::to_string(count) + "\n";
  for (int layer = 0; layer < count; ++layer)
    text += "L" + std::to_string(layer) + " -1 " + row + "\n";
  return text;
}

const std::string silent_rows = repeated_rows("1000 NONE 0 200 NONE 0 30 NONE 0 0", 3);
const std::string talking_rows =
    repeated_rows("1000 ALLGATHER 8 200 ALLTOALL 16 30 ALLREDUCE 32 0", 3);

class TextReader : public ::testing::Test {
 protected:
  Workload read(const std::string& text) {
    files.path = scratch.write("layers.txt", text);
    warnings = {};
    return read_workload(files, grid, 1, warnings);
  }
  std::string refusal(const std::string& text) {
    return testing::refusal([&] { return read(text); });
  }
  /// The names of rank 0's collectives, without their kind, the most urgent first.
  std::vector<std::string> queue_of(const std::string& text) {
    const Workload workload = read(text);
    std::vector<std::string> names;
    for (const Operation& op : work_of(workload).ops) {
      const std::string& name = work_of(workload).names[op.name];
      if (op.kind == OpKind::collective) names.push_back(name.substr(0, 4));
    }
    return names;
  }
  /// The first of a rank's collectives of this kind: its size, and its group.
  static std::pair<Bytes, std::vector<Rank>> first(const Workload& workload, Rank rank,
                                                   CollectiveKind kind) {
    const auto& ops = work_of(workload, rank).ops;
    for (std::size_t index = 0; index < ops.size(); ++index) {
      if (ops[index].kind == OpKind::collective && ops[index].collective == kind) {
        return {ops[index].size, testing::group_at(workload, rank, index).ranks};
      }
    }
    return {};
  }
  static auto is(Bytes size, const std::vector<Rank>& ranks) {
    return ::testing::Pair(size, ranks);
  }

  testing::Scratch scratch;
  WorkloadFiles files;
  RankGrid grid{8, {2, 4}};
  Warnings warnings;
};

TEST_F(TextReader, RunsAicbsInferenceForwardOnly) {
  const std::string header =
      "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 4 pp: 2 ga: 1 pp_comm: 8 mode: ";
  // Two stages of three layers, and for training their 230 ns each on the way back.
  EXPECT_EQ(longest_path_ending(read(header + "0" + silent_rows)), 7380ns);
  const Workload inference = read(header + "1" + silent_rows);
  EXPECT_THAT(warnings.list(), IsEmpty());
  EXPECT_EQ(longest_path_ending(inference), 6000ns);
  EXPECT_EQ(work_of(inference, 0).ops.size(), 4);  // It sends, and waits for no gradient.
  EXPECT_THAT(refusal(header + "2" + silent_rows), HasSubstr("mode"));
}

TEST_F(TextReader, TakesAicbsOlderNameForTheExpertGroup) {
  const Workload workload =
      read("HYBRID_TRANSFORMER model_parallel_NPU_group: 2 expert_parallel_npu_group: 2" +
           repeated_rows("1 ALLTOALL_EP 8 0 NONE 0 0 NONE 0 0", 1));
  EXPECT_THAT(first(workload, 0, CollectiveKind::all_to_all), is(8_B, {0, 2}));
}

TEST_F(TextReader, ComputesForAsLongAsAstraSimOneDoesInEachType) {
  const std::vector<std::pair<std::string, Time>> measured{
      {"DATA", 3490ns},
      {"HYBRID_DLRM 1", 3490ns},
      {"MODEL", 3690ns},
      {"HYBRID_DATA_MODEL", 3690ns},
      {"HYBRID_TRANSFORMER model_parallel_NPU_group: 2", 3690ns},
      {"HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 2 checkpoints: 1 0 "
       "checkpoint_initiates: 1 2",
       5690ns},
      {"DISTRIBUTED_INFERENCE", 3000ns}};
  for (const auto& [header, time] : measured) {
    EXPECT_EQ(longest_path_ending(read(header + silent_rows)), time) << header;
  }
  files.passes = 2;
  EXPECT_EQ(longest_path_ending(read("DATA" + silent_rows)), 6980ns);
}

TEST_F(TextReader, ExposesTheCollectivesThatEachLoopWaitsFor) {
  const auto time_of = [&](const std::string& header) {
    return longest_path_ending(read(header + talking_rows), 10us);
  };
  // Only layer 0's weight gradient is left when compute ends.
  EXPECT_EQ(time_of("DATA"), 3490ns + 10us);
  // Three forward collectives, and two input gradients that each hide 30 ns of compute.
  EXPECT_EQ(time_of("MODEL"), 3690ns + 50us - 60ns);
  EXPECT_EQ(time_of("HYBRID_DATA_MODEL"), 3690ns + 60us - 60ns);
  // Layer 0's input gradient starts 30 ns before its weight gradient, and runs beside it.
  EXPECT_EQ(time_of("HYBRID_TRANSFORMER model_parallel_NPU_group: 2"), 3690ns + 60us - 60ns);
  // SimAI waits for each input gradient at once.
  EXPECT_EQ(time_of("HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 2 ga: 1"),
            3690ns + 70us);
  // The forward exchange hides layer 1's 1000 ns.
  EXPECT_EQ(time_of("HYBRID_DLRM 1"), 3490ns + 20us - 1000ns);
  EXPECT_EQ(time_of("DISTRIBUTED_INFERENCE"), 3000ns + 30us);
}

TEST_F(TextReader, StartsALayersNextPassAfterItsUpdate) {
  files.passes = 2;
  const std::string rows = repeated_rows("1000 NONE 0 200 NONE 0 30 ALLREDUCE 8 7", 1);
  EXPECT_EQ(longest_path_ending(read("DATA" + rows), 10us), 2 * (1030ns + 10us + 7ns));
  // A collective that does not run has no update delay.
  grid = {1, {1}};
  EXPECT_EQ(longest_path_ending(read("DATA" + rows), 10us), 2 * 1030ns);
  EXPECT_THAT(warnings.list(), ElementsAre(HasSubstr("single rank")));
}

TEST_F(TextReader, OrdersWaitingCollectivesByTheTypesQueueRules) {
  EXPECT_THAT(queue_of("DATA" + talking_rows), ElementsAre("L0 w", "L1 w", "L2 w"));
  EXPECT_THAT(queue_of("HYBRID_DLRM 1" + talking_rows),
              ElementsAre("L0 f", "L0 i", "L0 w", "L1 w", "L2 w"));
  files.last_in_first_out = false;
  EXPECT_THAT(queue_of("DATA" + talking_rows), ElementsAre("L2 w", "L1 w", "L0 w"));
  EXPECT_THAT(queue_of("HYBRID_DATA_MODEL" + talking_rows),
              ElementsAre("L1 i", "L2 i", "L0 f", "L1 f", "L2 f", "L2 w", "L1 w", "L0 w"));
  files.in_program_order = true;
  EXPECT_THAT(queue_of("HYBRID_DATA_MODEL" + talking_rows),
              ElementsAre("L0 f", "L1 f", "L2 f", "L2 i", "L2 w", "L1 i", "L1 w", "L0 w"));
}

TEST_F(TextReader, SpansTheDimensionsOfEachTypeAndGathersShards) {
  using enum CollectiveKind;
  Workload workload = read("HYBRID_DATA_MODEL" + talking_rows);
  EXPECT_EQ(workload.programs.size(), 1U);
  EXPECT_THAT(first(workload, 5, all_gather), is(16_B, {4, 5}));
  EXPECT_THAT(first(workload, 5, all_reduce), is(32_B, {1, 3, 5, 7}));
  workload = read("HYBRID_MODEL_DATA" + talking_rows);
  EXPECT_THAT(first(workload, 5, all_gather), is(32_B, {1, 3, 5, 7}));
  EXPECT_THAT(first(workload, 5, all_reduce), is(32_B, {4, 5}));
  workload = read("HYBRID_TRANSFORMER model_parallel_NPU_group: 4" + talking_rows);
  EXPECT_THAT(first(workload, 5, all_gather), is(32_B, {4, 5, 6, 7}));
  EXPECT_THAT(first(workload, 5, all_reduce), is(32_B, {1, 5}));
  workload = read(
      "HYBRID_CUSTOMIZED\n2\na -1 1 ALLGATHER 1 1 NONE 0 1 ALLTOALL 4 0 MODEL\n"
      "b -1 1 ALLTOALL 4 1 NONE 0 1 ALLREDUCE 4 0 HYBRID_MODEL_DATA\n");
  EXPECT_THAT(first(workload, 5, all_gather), is(8_B, {0, 1, 2, 3, 4, 5, 6, 7}));
  EXPECT_THAT(first(workload, 5, all_to_all), is(4_B, {1, 3, 5, 7}));
  EXPECT_THAT(warnings.list(), ElementsAre(HasSubstr("does not run"))) << "layer a's W";
}

TEST_F(TextReader, GivesSimAiFilesTheirOwnRanksGroupsAndAllGatherSize) {
  using enum CollectiveKind;
  const Workload workload = read(
      "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 2 ep: 2 pp: 1 ga: 1 all_gpus: 16 "
      "checkpoints: 0 checkpoint_initiates: 0 pp_comm 64.0\n2\n"
      "a -1 1 ALLGATHER 64 1 ALLTOALL_EP 8 1 ALLREDUCE 8 0\n"
      "b -1 1 NONE 0 1 NONE 0 1 REDUCESCATTER_DP_EP 8 0\n");
  EXPECT_THAT(first(workload, 7, all_gather), is(64_B, {6, 7}));
  EXPECT_THAT(first(workload, 7, all_to_all), is(8_B, {5, 7}));
  EXPECT_THAT(first(workload, 7, all_reduce), is(8_B, {1, 3, 5, 7, 9, 11, 13, 15}));
  EXPECT_THAT(first(workload, 7, reduce_scatter), is(8_B, {3, 7, 11, 15}));
}

TEST_F(TextReader, RecognisesAicbUnderAPlainHeaderAndSaysSo) {
  grid = {2, {2}};
  const Workload sharded = read(
      "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 1 "
      "checkpoints: 0 checkpoint_initiates: 0" +
      talking_rows);
  EXPECT_THAT(first(sharded, 0, CollectiveKind::all_gather), is(8_B, {0, 1}));
  EXPECT_THAT(warnings.list().at(0), HasSubstr("gathered total"));
  EXPECT_EQ(queue_of("MICRO" + talking_rows).size(), 3U);
}

TEST_F(TextReader, RunsAPipelineInTheTimeOfItsMicroBatchesAndOneBubble) {
  for (const int stages : {2, 3, 5}) {
    for (const int batches : {1, 2, 3, 7}) {
      std::string text =
          "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 2 pp_comm: 64 pp: " +
          std::to_string(stages) + " ga: " + std::to_string(batches) +
          " all_gpus: " + std::to_string(2 * stages) + "\n" + std::to_string((2 * batches) + 2) +
          "\ngrad -1 0 NONE 0 7 NONE 0 0 NONE 0 0\n";
      for (int batch = 0; batch < batches; ++batch) {
        text +=
            "attention -1 60 ALLREDUCE 8 100 NONE 0 0 NONE 0 0\nmlp -1 40 NONE 0 50 NONE 0 50 NONE "
            "0 0\n";
      }
      const Workload workload = read(text + "optimizer -1 4 NONE 0 0 NONE 0 0 NONE 0 0\n");
      EXPECT_EQ(longest_path_ending(workload), (batches + stages - 1) * 300ns + 11ns) << text;
      EXPECT_EQ(take_census(workload).sent, 64_B * (4LL * (stages - 1) * batches));
      EXPECT_EQ(workload.ranks[1].peers.at(0).rank, 3U);
      EXPECT_NO_THROW(check_matching(workload));
    }
  }
}

TEST_F(TextReader, InterleavesByVppUnlessThatIsAicbsCountOfLayers) {
  const auto step_with = [&](int vpp) {
    std::string text =
        "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 1 pp_comm: 64 pp: 3 ga: 6 "
        "all_gpus: 3 vpp: " +
        std::to_string(vpp) + "\n48\n";
    for (int layer = 0; layer < 6 * 4; ++layer) {
      text +=
          "attention -1 10 NONE 0 20 NONE 0 0 NONE 0 0\nmlp -1 15 NONE 0 30 NONE 0 0 NONE 0 0\n";
    }
    return read(text);
  };
  // A micro-batch takes 300 ns in a stage of four layers.
  const Workload interleaved = step_with(2);
  EXPECT_THAT(warnings.list(), IsEmpty());
  EXPECT_EQ(longest_path_ending(interleaved), (6 * 300ns) + (2 * 300ns / 2));
  EXPECT_EQ(take_census(interleaved).sent, 64_B * (2LL * 5 * 6));
  EXPECT_EQ(longest_path_ending(step_with(4)), (6 + 2) * 300ns);
  EXPECT_THAT(warnings.list(), ElementsAre(HasSubstr("vpp 4 is not applied")));
}

TEST_F(TextReader, GivesAnUntidyFileTheCleanOnesResult) {
  const Workload clean = read("DATA\n1\nconv -1 10 NONE 0 20 NONE 0 30 ALLREDUCE 64 5\n");
  const Workload untidy = read(
      "\xef\xbb\xbf\r\n data\t\t\r\n1;;\r\n\r\nconv;-1;10;none;0 20\tNone 0 30  AllReduce 64.0 5");
  EXPECT_EQ(work_of(untidy), work_of(clean));
}

TEST_F(TextReader, RefusesAFaultWithItsLine) {
  const std::string row = "a -1 1 NONE 0 1 NONE 0 1 ALLREDUCE 8 0\n";
  EXPECT_THAT(refusal("DATA\n839\n" + row), HasSubstr("layers.txt:2: the file declares 839"));
  EXPECT_THAT(refusal("DATA\n1\n" + row + row), HasSubstr("and has 2"));
  EXPECT_THAT(refusal("DATA\n1\n\na -1 1 NONE 0 1 NONE 0 1 ALLREDUSE 8 0"),
              AllOf(HasSubstr("layers.txt:4"), HasSubstr("ALLREDUSE"), HasSubstr("ALLREDUCE")));
  EXPECT_THAT(refusal("DATA\n1\na -1 -5 NONE 0 1 NONE 0 1 NONE 0 0"), HasSubstr("compute time"));
  EXPECT_THAT(refusal("DATA\n1\na -1 1 NONE 0"), HasSubstr("5 columns, not 12"));
  EXPECT_THAT(refusal("DATTA" + silent_rows), HasSubstr("DATTA"));
  EXPECT_THAT(refusal("HYBRID_DLRM" + silent_rows), HasSubstr("DLRM_LAST_BOTTOM_LAYER"));
  EXPECT_THAT(refusal("HYBRID_DLRM 2" + silent_rows), HasSubstr("no top layer"));
  EXPECT_THAT(refusal("HYBRID_TRANSFORMER model_parallel_NPU_group: 3" + silent_rows),
              HasSubstr("of 3 does not divide 8 ranks"));
  EXPECT_THAT(refusal("HYBRID_TRANSFORMER model_paralel_NPU_group: 2" + silent_rows),
              HasSubstr("did you mean"));
  EXPECT_THAT(
      refusal("HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 2 checkpoints: 1 2 "
              "checkpoint_initiates: 1 1" +
              silent_rows),
      HasSubstr("no checkpoint"));
  files.passes = 1'000'000'000;
  EXPECT_THAT(refusal("DATA" + silent_rows), HasSubstr("limit"));
}

}  // namespace
}  // namespace astra
