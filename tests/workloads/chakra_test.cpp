#include <filesystem>
#include <functional>

#include <gmock/gmock.h>
#include <zlib.h>

#include "astra_core/hash.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/scratch.hpp"
#include "tests/workloads/describe.hpp"
#include "tests/workloads/trace_bytes.hpp"
#include "workloads/census.hpp"
#include "workloads/chakra/custom_collective.hpp"
#include "workloads/read_workload.hpp"

namespace astra {

using namespace workloads;

namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using testing::group_at;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::work_of;
namespace wire = testing::wire;

class ChakraReader : public ::testing::Test {
 protected:
  /// Writes w.RANK.et: a header, and then each rank's records.
  void write(Rank ranks, const std::function<std::string(Rank)>& records) const {
    for (Rank rank = 0; rank < ranks; ++rank) {
      replace("w." + std::to_string(rank) + ".et", wire::header() + records(rank));
    }
  }
  /// Truncating a file makes some file systems wait for the disk.
  void replace(const std::string& name, const std::string& bytes) const {
    std::filesystem::remove(scratch.path(name));
    scratch.write(name, bytes);
  }
  void write(Rank ranks, const std::string& records) const {
    write(ranks, [&](Rank) { return records; });
  }
  void define(std::string_view json) { files.groups = scratch.write("groups.json", json); }
  Workload read(unsigned threads = 1) {
    warnings = {};
    return read_workload(files, grid, threads, warnings);
  }
  std::string refusal(unsigned threads = 1) {
    return testing::refusal([&] { return read(threads); });
  }

  testing::Scratch scratch;
  WorkloadFiles files{scratch.path("w")};
  RankGrid grid;
  Warnings warnings;
};

TEST_F(ChakraReader, ReadsComputeAndCollectivesAndStoresEqualRanksOnce) {
  write(4, wire::compute(1, "c", 300) + wire::collective(2, wire::kAllReduce, 1 << 20, "", {1}));
  const Workload workload = read();

  ASSERT_EQ(workload.ranks.size(), 4U);
  ASSERT_EQ(workload.programs.size(), 1U);
  const Program& program = work_of(workload);
  EXPECT_EQ(program.ops[0].duration, 300us);
  EXPECT_EQ(program.ops[1].size, 1_MiB);
  EXPECT_THAT(program.dependencies.successors(0), ElementsAre(1));
  EXPECT_THAT(group_at(workload, 3, 1).ranks, ElementsAre(0, 1, 2, 3));
  EXPECT_TRUE(group_at(workload, 3, 1).follows_dimensions);
  EXPECT_THAT(warnings.list(), IsEmpty());
}

TEST_F(ChakraReader, OrdersNodesByIdAndNamesTheNameless) {
  write(1, wire::compute(90, "late", 1, {17}) + wire::compute(17, "", 2));
  const Workload workload = read();
  const Program& program = work_of(workload);
  EXPECT_EQ(program.names[program.ops[0].name], "node 17");
  EXPECT_EQ(program.names[program.ops[1].name], "late");
  EXPECT_THAT(program.dependencies.successors(0), ElementsAre(1));
}

TEST_F(ChakraReader, TakesAnyIntegerTypeTheFirstOfTwoAndFieldsInAnyOrder) {
  write(1,
        wire::node(1, "a", wire::kCompute, {}, wire::attribute("is_cpu_op", wire::number(7, 1))) +
            wire::node(2, "b", wire::kCompute, {},
                       wire::attribute("tensor_size", "") +
                           wire::attribute("num_ops", wire::number(17, 14)) +  // zigzag for 7
                           wire::integer("num_ops", 8) + wire::number(7, 5) + wire::number(5, 1)) +
            wire::node(3, "c", wire::kLoad, {},
                       wire::attribute("tensor_size", wire::number(13, 1LL << 33))));
  const Workload workload = read();
  const Program& program = work_of(workload);
  EXPECT_EQ(program.ops[0].kind, OpKind::host);
  EXPECT_EQ(program.ops[1].flops, 7);
  EXPECT_EQ(program.ops[1].duration, 5us);
  EXPECT_THAT(program.dependencies.successors(0), ElementsAre(1));
  EXPECT_EQ(program.ops[2].size, 8_GiB);
}

TEST_F(ChakraReader, ReadsGzipAndTracesWithoutAHeader) {
  const std::string bytes = wire::collective(1, wire::kBarrier, 0);
  gzFile file = gzopen(scratch.path("w.0.et").c_str(), "wb");
  gzwrite(file, bytes.data(), size32(bytes));
  gzclose(file);
  EXPECT_EQ(work_of(read()).ops.at(0).collective, CollectiveKind::barrier);
}

TEST_F(ChakraReader, ReadsTheFirstLayoutWithItsOwnNumbers) {
  // There, type 3 is compute in nanoseconds, type 6 a collective, and kind 3 an all-gather.
  const std::string bytes =
      wire::framed(wire::number(1, 1) + wire::number(3, 3) + wire::number(7, 250)) +
      wire::framed(wire::number(1, 2) + wire::number(3, 6) + wire::number(4, 1) +
                   wire::number(13, 3) + wire::number(18, 100));
  scratch.write("w.0.eg", bytes);
  scratch.write("w.1.eg", bytes);
  const Workload workload = read();
  EXPECT_EQ(work_of(workload).ops[0].duration, 250ns);
  EXPECT_EQ(work_of(workload).ops[1].collective, CollectiveKind::all_gather);
  EXPECT_EQ(work_of(workload).ops[1].size, 200_B);
  EXPECT_THAT(work_of(workload).dependencies.successors(0), ElementsAre(1));
}

TEST_F(ChakraReader, NamesFilesOfAnotherKind) {
  const auto refusal_of = [&](std::string_view content) {
    files.path = scratch.write("input", content);
    return refusal();
  };
  EXPECT_THAT(refusal_of(wire::node(1, "a", 3, {}, wire::text(11, wire::text(1, "runtime")))),
              HasSubstr("0.0.2 or 0.0.3"));
  EXPECT_THAT(refusal_of(wire::framed(wire::text(1, wire::text(1, "schema")))),
              HasSubstr("0.0.2 or 0.0.3"));
  EXPECT_THAT(refusal_of(R"({"schemaVersion": 1, "traceEvents": []})"),
              HasSubstr("no work on a CUDA or ROCm device"));
  EXPECT_THAT(refusal_of(R"({"1": [0, 1]})"), HasSubstr("not a workload"));
}

TEST_F(ChakraReader, RefusesDamageWithItsPlace) {
  const auto refusal_of = [&](const std::string& records) {
    write(1, records);
    return refusal();
  };
  const std::string one = wire::compute(1, "a", 1);
  EXPECT_THAT(refusal_of(one.substr(0, 4)), HasSubstr("w.0.et, byte 8: the file ends"));
  EXPECT_THAT(refusal_of(wire::varint(1U << 30U)), HasSubstr("limit"));
  EXPECT_THAT(refusal_of(""), HasSubstr("no nodes"));
  EXPECT_THAT(refusal_of(one + wire::compute(1, "b", 1)), HasSubstr("both have id 1"));
  EXPECT_THAT(refusal_of(wire::compute(1, "a", 1, {98})), HasSubstr("depends on node 98"));
  EXPECT_THAT(refusal_of(wire::compute(1, "a", 1, {2}) + wire::compute(2, "b", 1, {1})),
              AllOf(HasSubstr("cycle"), HasSubstr("\"a\""), HasSubstr("\"b\"")));
  EXPECT_THAT(refusal_of(wire::node(1, "a", 8)), HasSubstr("the type is 8"));
  EXPECT_THAT(refusal_of(wire::compute(1, "a", -1)), HasSubstr("the duration"));
  EXPECT_THAT(refusal_of(wire::collective(1, 10, 4)), HasSubstr("comm_type is 10"));
  EXPECT_THAT(refusal_of(wire::collective(5, 0, -4)),
              HasSubstr("node 5 \"sync\": comm_size is -4"));
  EXPECT_THAT(refusal_of(wire::node(1, "a", wire::kCollective)), HasSubstr("no comm_type"));
}

TEST_F(ChakraReader, KeepsOnlyTheUsableControlEdgesAndCountsTheRest) {
  // Node 2 keeps its edge from 1. Absent 99, itself, and 3, which waits for it, are unusable.
  write(2, wire::compute(1, "a", 1) +
               wire::node(2, "b", wire::kCompute, {}, wire::packed(4, {1, 99, 2, 3})) +
               wire::compute(3, "c", 1, {2}));
  const Workload workload = read();
  EXPECT_THAT(work_of(workload).dependencies.waits(), ElementsAre(0, 1, 1));
  EXPECT_THAT(warnings.list(), ElementsAre(AllOf(HasSubstr("ctrl_deps"), HasSubstr("6 times"))));
}

TEST_F(ChakraReader, TakesALaunchAsCpuWorkAndNoticesThatNothingAwaitsCollectives) {
  write(1, wire::node(1, "launch", wire::kCollective, {}, wire::integer("is_cpu_op", 1)) +
               wire::collective(2, wire::kAllReduce, 8) + wire::compute(3, "c", 1));
  EXPECT_EQ(work_of(read()).ops[0].kind, OpKind::host);
  EXPECT_THAT(warnings.list(), ElementsAre(HasSubstr("CPU work"), HasSubstr("no node waits")));
}

TEST_F(ChakraReader, FindsATraceByFolderOrByOneOfItsFiles) {
  write(3, wire::compute(1, "a", 1));
  for (const std::string& path : {scratch.folder(), scratch.path("w."), scratch.path("w.1.et")}) {
    files.path = path;
    EXPECT_EQ(read().ranks.size(), 3U) << path;
  }
  std::filesystem::remove(scratch.path("w.1.et"));
  EXPECT_THAT(refusal(), HasSubstr("no such file"));
  files.path = scratch.folder();
  EXPECT_THAT(refusal(), HasSubstr("w.1.et: the file of rank 1 is missing"));
  scratch.write("other.0.et", wire::header());
  EXPECT_THAT(refusal(), HasSubstr("holds 2 traces"));
}

TEST_F(ChakraReader, SizesAnAllGatherByItsGroupAndKeepsRingOrder) {
  write(5, [](Rank rank) {
    return wire::collective(1, wire::kAllGather, 10, wire::on_group(rank < 2 ? "0" : "pp_1"));
  });
  define(R"({"0": [0, 1], "pp_1": [4, 2, 3]})");
  const Workload workload = read();
  EXPECT_EQ(workload.programs.size(), 2U);
  EXPECT_EQ(work_of(workload, 1).ops[0].size, 20_B);
  EXPECT_EQ(work_of(workload, 2).ops[0].size, 30_B);
  EXPECT_THAT(group_at(workload, 2, 0).ranks, ElementsAre(4, 2, 3));
  EXPECT_FALSE(group_at(workload, 2, 0).follows_dimensions);
}

TEST_F(ChakraReader, MakesOneGroupOfEveryWayToSayAllRanks) {
  grid.sides = {2, 1, 2};
  write(4, wire::collective(1, 0, 8) + wire::collective(2, 0, 8, wire::on_group("0")) +
               wire::collective(3, 0, 8, wire::involving({1})) +
               wire::collective(4, 0, 8, wire::involving({1, 0, 1})));
  const Workload workload = read();
  EXPECT_EQ(workload.groups.size(), 1U);
  EXPECT_THAT(workload.ranks[2].groups, ElementsAre(0));
  EXPECT_THAT(warnings.list(), ElementsAre(HasSubstr("involved too")));
}

TEST_F(ChakraReader, GroupsTheRanksThatDifferOnlyInInvolvedDimensions) {
  grid.sides = {2, 3, 2};
  write(12, wire::collective(1, 0, 8, wire::involving({0, 1, 0})) +
                wire::collective(2, 0, 8, wire::involving({1, 0, 1})));
  const Workload workload = read();
  EXPECT_THAT(group_at(workload, 9, 0).ranks, ElementsAre(7, 9, 11));
  EXPECT_THAT(group_at(workload, 9, 1).ranks, ElementsAre(2, 3, 8, 9));
  EXPECT_EQ(workload.groups.size(), 4U + 3U);
  EXPECT_EQ(workload.programs.size(), 1U);
}

TEST_F(ChakraReader, RefusesGroupsThatDoNotFitTheTrace) {
  write(3, wire::collective(1, 0, 8, wire::on_group("77")));
  EXPECT_THAT(refusal(), AllOf(HasSubstr("\"77\""), HasSubstr("--groups")));
  define(R"({"77": [0, 1, 19]})");
  EXPECT_THAT(refusal(), HasSubstr("groups.json:1: group \"77\" lists rank 19"));
  define(R"({"77": [0, 1, 1]})");
  EXPECT_THAT(refusal(), HasSubstr("rank 1 twice"));
  define(R"({"77": [0, 1]})");
  EXPECT_THAT(refusal(), HasSubstr("does not list rank 2"));
}

std::string recorded_groups(std::string_view json) {
  return wire::node(0, "## process_group:init ##", wire::kMetadata, {},
                    wire::text(8, wire::text(1, "['" + std::string{json} + "']")));
}

TEST_F(ChakraReader, TakesGroupsFromPyTorchMetadataUnlessTheUserListsThem) {
  write(4, [](Rank rank) {
    return recorded_groups(R"([{"pg_name": "0", "ranks": []}, {"pg_name": "1", "ranks": [0, 2]},
                               {"pg_name": "2", "ranks": [1, 3]}])") +
           wire::collective(1, 0, 8, wire::on_group("0")) +
           wire::collective(2, 0, 8, wire::on_group(rank % 2 == 0 ? "1" : "2"));
  });
  EXPECT_THAT(group_at(read(), 3, 1).ranks, ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(group_at(read(), 3, 2).ranks, ElementsAre(1, 3));
  define(R"({"2": [3, 1]})");
  EXPECT_THAT(group_at(read(), 3, 2).ranks, ElementsAre(3, 1));
}

TEST_F(ChakraReader, ReplicatesOneRankAndRepeatsItsGroups) {
  write(1, recorded_groups(R"([{"pg_name": "1", "ranks": [0, 2]},
                               {"pg_name": "2", "ranks": [0, 1, 2, 3]}])") +
               wire::collective(1, 0, 8, wire::on_group("1")) +
               wire::collective(2, wire::kAllGather, 8, wire::on_group("2")));
  EXPECT_THAT(refusal(), HasSubstr("--replicate"));
  files.replicate = 8;
  const Workload workload = read();
  EXPECT_EQ(workload.programs.size(), 1U);
  EXPECT_THAT(group_at(workload, 7, 1).ranks, ElementsAre(5, 7));
  // Four shards were gathered, and a larger job has smaller ones.
  EXPECT_EQ(work_of(workload, 7).ops[2].size, 32_B);
  EXPECT_THAT(warnings.list(), ::testing::Contains(HasSubstr("replicated over 8")));
  files.replicate = 6;
  EXPECT_THAT(refusal(), HasSubstr("cannot be repeated over 6 ranks"));
}

std::string pass_round_a_ring(Rank rank, Rank ranks) {
  const std::string terms = wire::integer("comm_size", 8) + wire::integer("comm_tag", 5);
  return wire::node(1, "out", wire::kSend, {},
                    terms + wire::integer("comm_dst", (rank + 1) % ranks)) +
         wire::node(2, "in", wire::kReceive, {},
                    terms + wire::integer("comm_src", (rank + ranks - 1) % ranks));
}

TEST_F(ChakraReader, SharesAProgramAmongRanksThatDifferOnlyInPeers) {
  write(4, [](Rank rank) { return pass_round_a_ring(rank, 4); });
  const Workload workload = read_custom_collective(files.path);
  EXPECT_EQ(workload.programs.size(), 1U);
  EXPECT_THAT(workload.ranks[3].peers,
              ElementsAre(::testing::FieldsAre(0, 5), ::testing::FieldsAre(2, 5)));
  write(4, [](Rank rank) { return pass_round_a_ring(rank, 5); });
  EXPECT_THAT(refusal(), HasSubstr("talks to rank 4"));
  write(4, wire::collective(1, 0, 8));
  EXPECT_THAT(testing::refusal([&] { return read_custom_collective(files.path); }),
              HasSubstr("cannot be a step"));
}

TEST_F(ChakraReader, FindsAMissingPeerInAGroupOfTwoAndOtherwiseReplaysTheNode) {
  write(4, [](Rank rank) {
    const std::string rest = wire::number(7, 40) + wire::integer("comm_size", 8);
    const int type = rank < 2 ? wire::kSend : wire::kReceive;
    return wire::node(1, "pair", type, {}, rest + wire::on_group(rank % 2 == 0 ? "1" : "2")) +
           wire::node(2, "unknown", type, {}, rest);
  });
  define(R"({"1": [0, 2], "2": [1, 3]})");
  const Workload workload = read();
  EXPECT_EQ(workload.ranks[1].peers.at(0).rank, 3U);
  EXPECT_EQ(work_of(workload, 1).ops[1].kind, OpKind::transfer);
  EXPECT_EQ(work_of(workload, 1).ops[1].duration, 40us);
  EXPECT_THAT(warnings.list(), ElementsAre(HasSubstr("4 times"), HasSubstr("4 times")));
}

// With a thread for each file, none is compared with another: that is the slow twin.
TEST_F(ChakraReader, GivesTheSameWorkloadWhetherFilesAreComparedOrDecoded) {
  define(R"({"0": [0,1,2,3,4,5], "1": [0,1,2,3,4,5], "2": [0,1,2,3,4,5]})");
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    write(6, [&](Rank rank) {
      std::string records;
      for (std::int64_t id = 1; id <= 5; ++id) {
        // A rank mostly takes the common draw.
        const auto draw = [&](std::uint64_t what, std::uint64_t rarity) {
          const std::uint64_t common = mix(mix(seed, static_cast<std::uint64_t>(id)), what);
          const std::uint64_t own = mix(common, rank);
          return static_cast<std::int64_t>((own % rarity == 0 ? own >> 8U : common) % 3);
        };
        const std::string size = wire::integer("comm_size", 8 + draw(0, 20));
        const std::string partner = wire::on_group(std::to_string(draw(1, 3)));
        const std::string late = draw(2, 30) == 0 ? wire::number(7, draw(3, 10)) : "";
        const std::string start = draw(5, 2) == 0 ? "" : wire::number(6, 100 * draw(6, 2));
        const std::string time = draw(7, 2) == 0 ? "" : wire::number(7, 100 * draw(8, 2));
        const std::string times = draw(9, 30) == 0 ? time + start : start + time;
        records += id % 2 == 1 ? wire::collective(id, 2, 8 + draw(0, 20), partner + late)
                               : wire::node(id, "out", wire::kSend, {},
                                            times + size + wire::integer("comm_dst", draw(4, 3)));
      }
      return records;
    });
    const Workload compared = read(1);
    const Workload decoded = read(6);
    ASSERT_EQ(compared.programs.size(), decoded.programs.size()) << seed;
    for (Rank rank = 0; rank < 6; ++rank) {
      ASSERT_EQ(compared.ranks[rank].program, decoded.ranks[rank].program) << seed;
      const std::uint32_t program = compared.ranks[rank].program;
      ASSERT_TRUE(*compared.programs[program] == *decoded.programs[program]) << seed;
      ASSERT_EQ(compared.ranks[rank].groups, decoded.ranks[rank].groups) << seed;
      ASSERT_EQ(testing::spelled_out(compared, rank), testing::spelled_out(decoded, rank)) << seed;
    }
  }
}

TEST_F(ChakraReader, GivesEachRankItsOwnDurationsWhenNothingElseDiffers) {
  // The encodings take no, one, two and three bytes.
  constexpr std::array<std::int64_t, 5> kMicros{7, 0, 300, 70'000, 7};
  for (const std::int64_t first_id : {1, 9}) {
    write(5, [&](Rank rank) {
      const std::string duration = kMicros[rank] == 0 ? "" : wire::number(7, kMicros[rank]);
      const std::string exact = wire::integer("astra_duration_ps", 5);
      return wire::node(first_id, "own", wire::kCompute, {},
                        wire::number(6, 100L * rank) + duration) +
             wire::node(2, "exact", wire::kCompute, {}, wire::number(7, 3) + exact) +
             wire::node(3, "out", wire::kSend, {},
                        duration + wire::text(8, wire::text(1, "inputs")) +
                            wire::integer("comm_size", 8) +
                            wire::integer("comm_dst", (rank + 1) % 5));
    });
    const Workload workload = read();
    const std::size_t own = first_id == 1 ? 0 : 2;
    const std::size_t exact = first_id == 1 ? 1 : 0;
    for (Rank rank = 0; rank < 5; ++rank) {
      const Program& program = *workload.programs[workload.ranks[rank].program];
      EXPECT_EQ(program.ops[own].duration, 1us * kMicros[rank]);
      EXPECT_EQ(program.ops[exact].duration, Time{5});
      EXPECT_EQ(program.ops[exact + 1].duration, 1us * kMicros[rank]);
      EXPECT_EQ(workload.ranks[rank].peers[0].rank, (rank + 1) % 5);
    }
    EXPECT_EQ(workload.programs.size(), 4U);
  }
}

TEST_F(ChakraReader, AnswersAnyDamagedByteWithOneVerdictWhateverTheThreads) {
  const auto records = [](Rank rank) {
    return recorded_groups(R"([{"pg_name":"1","ranks":[0,1]}])") + pass_round_a_ring(rank, 2) +
           wire::compute(3, "c", 9, {2}) + wire::collective(4, 2, 8, wire::on_group("1"), {3}) +
           wire::collective(5, 0, 8, wire::involving({1, 0}));
  };
  write(2, records);
  const std::string whole = wire::header() + records(1);
  for (std::size_t at = 0; at < 3 * whole.size(); ++at) {
    std::string damaged = whole;
    damaged[at / 3] = static_cast<char>(mix(1, at));
    replace("w.1.et", damaged);
    const auto verdict = [&](unsigned threads) {
      return testing::refusal([&] { check_matching(read(threads)); });
    };
    ASSERT_EQ(verdict(1), verdict(2)) << "byte " << at / 3;
  }
}

}  // namespace
}  // namespace astra
