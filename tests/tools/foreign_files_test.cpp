// What ASTRA-sim's and SimAI's files mean beside astra's own flags.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "astra_core/io/file.hpp"
#include "tests/tools/run_astra.hpp"
#include "workloads/chakra/writer.hpp"
#include "workloads/program_builder.hpp"

namespace astra::testing {

using namespace workloads;

namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

class ForeignFiles : public BesideExamples {
 protected:
  ForeignFiles() {
    scratch_.write(
        "net.yml",
        "topology: [Switch, Switch]\nnpus_count: [2, 2]\nbandwidth: [1, 1]\nlatency: [0, 0]");
  }

  /// Two ranks, each with a node of 10^9 operations that was recorded as 1 us, and an all-reduce.
  static void write_pair(const std::string& prefix) {
    Workload workload;
    const std::uint32_t all = add_group_of_all(workload, 2);
    for (int rank = 0; rank < 2; ++rank) {
      ProgramBuilder builder;
      builder.collective("sum", CollectiveKind::all_reduce, 8_B, all,
                         {builder.add({.duration = 1us, .flops = 1e9}, "work")});
      builder.add_rank_to(workload);
    }
    write_chakra(workload, prefix);
  }
};

TEST_F(ForeignFiles, NcclTakesALinkListsFirstSideForAServer) {
  // Two servers of four GPUs, with 100 GB/s inside and a NIC of 10 GB/s for each GPU.
  std::string links = "src,dst,bandwidth_GBps,latency_ns\n";
  for (int npu = 0; npu < 8; ++npu) {
    links += fmt::format("{0},nv{1},100,0\nnv{1},{0},100,0\n{0},rail{2},10,0\nrail{2},{0},10,0\n",
                         npu, npu / 4, npu % 4);
  }
  scratch_.write("links.csv", links);
  scratch_.write("dims.json", R"({"logical-dims": ["4", "2"]})");
  const std::string line = "all-reduce --size 1GB --algorithm nccl --network links.csv";

  // A server takes in the buffer at least once: 25 ms on four NICs, and 100 ms on one.
  const double time = first_time_ns(line + " --logical-dims dims.json");
  EXPECT_GT(time, 25e6);
  EXPECT_LT(time, 60e6);
  // The links alone show the same servers.
  EXPECT_EQ(first_time_ns(line), time);
  EXPECT_THAT(astra("collective " + line).err, IsEmpty());
  // The input pipeline finds the same two servers.
  EXPECT_THAT(astra("storage mlperf-bert-v100 --set training.accelerators=auto --set "
                    "training.epochs=1 --set dataset.samples_per_file=1 "
                    "--workload examples/mlp.txt --network links.csv --logical-dims dims.json")
                  .out,
              HasSubstr("on 2 nodes"));
}

TEST_F(ForeignFiles, ARingOfVersionOneHasItsLinksOnceWhicheverWayItIsUsed) {
  scratch_.write("ring.json", R"({"topologies-per-dim": ["Ring"], "units-count": [4],
      "links-count": [2], "link-bandwidth": [50], "link-latency": [1]})");
  // Each NPU sends 2 x 3/4 GB over two links of 50 GiB/s.
  const std::string line = "all-reduce --size 1GB --network ring.json";
  for (const char* algorithm : {"auto", "ring", "one-way-ring"}) {
    EXPECT_NEAR(first_time_ns(line + " --algorithm " + algorithm), 13'969'839, 1000) << algorithm;
  }
  EXPECT_THAT(astra("collective " + line).err, IsEmpty());
}

TEST_F(ForeignFiles, TheSystemFilesTimingHoldsForEveryJob) {
  // 10^9 operations at 1 TFLOP/s take 1 ms.
  write_pair("pair");
  scratch_.write("sys.json", R"({"roofline-enabled": 1, "peak-perf": 1, "local-mem-bw": 1000})");
  scratch_.write("other.yml", "workload: pair\ngroups: pair.json");
  const Value result = json_of(
      "simulate --workload pair --groups pair.json --network net.yml --system sys.json --co-run "
      "other.yml");
  ASSERT_EQ(result.find("jobs")->children.size(), 2);
  for (const Value& job : result.find("jobs")->children) {
    EXPECT_NEAR(number(job, "time_ns"), 1e6, 100);
  }
}

TEST_F(ForeignFiles, ACollectiveIsTimedWhateverAWorkloadsTimingIs) {
  scratch_.write("replay.json", R"({"replay-only": 1})");
  scratch_.write("scaled.yml", "comm_scale: 4");
  const std::string line = "all-reduce --size 1GB --network net.yml";
  scratch_.write("plain.json", R"({"replay-only": 0})");
  EXPECT_EQ(first_time_ns(line + " --system replay.json"),
            first_time_ns(line + " --system plain.json"));
  EXPECT_EQ(first_time_ns(line + " --scenario scaled.yml"), first_time_ns(line));
  EXPECT_THAT(error_of("collective " + line + " --ranks 2 --placement spread"),
              HasSubstr("cannot go with --placement"));
}

TEST_F(ForeignFiles, WhatIsLeftOutOrReplacedIsSaid) {
  scratch_.write("data.txt", "DATA\n1\nconv -1 1 ALLREDUCE 64 1 NONE 0 1 ALLREDUCE 64 0\n");
  const std::string text = "simulate --workload data.txt --network net.yml";
  EXPECT_THAT(astra(text).err, HasSubstr("does not run are left out"));
  EXPECT_THAT(astra(text + " --timing replay").err, HasSubstr("no duration to replay"));

  Workload workload;
  workload.groups = {{"1", {0, 1}}, {"2", {2, 3}}};
  for (std::uint32_t rank = 0; rank < 4; ++rank) {
    ProgramBuilder builder;
    builder.collective("sum", CollectiveKind::all_reduce, 8_B, rank / 2);
    builder.add_rank_to(workload);
  }
  write_chakra(workload, "pairs");
  const std::string trace = "simulate --workload pairs --groups pairs.json --network net.yml";
  EXPECT_THAT(astra(trace + " --algorithm direct,direct").err, HasSubstr("runs one ring"));
  EXPECT_THAT(astra(trace + " --algorithm direct").err, IsEmpty());
}

TEST_F(ForeignFiles, TheStandInsLogNeverReplacesAnInput) {
  const std::string text = "DATA\n1\nconv -1 1 NONE 0 1 NONE 0 1 ALLREDUCE 64 0\n";
  scratch_.write("log.log", text);
  EXPECT_THAT(error_of("--workload-configuration=log.log --network net.yml --logging-folder=."),
              HasSubstr("would replace an input"));
  EXPECT_EQ(read_text("log.log"), text);
}

}  // namespace
}  // namespace astra::testing
