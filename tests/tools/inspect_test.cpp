#include <gmock/gmock.h>

#include "astra_core/io/document.hpp"
#include "tests/tools/run_astra.hpp"
#include "workloads/chakra/writer.hpp"
#include "workloads/program_builder.hpp"

namespace astra::testing {

using namespace workloads;

namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class Inspect : public BesideExamples {
 protected:
  Inspect() {
    scratch_.write("two.yml",
                   "network:\n"
                   "  - {name: node, size: 2, bandwidth: 100 GB/s}\n"
                   "  - {name: loop, topology: ring, size: 6, link_bandwidth: 80 Gb/s}\n");
  }

  static Value inspected(const std::string& flags) {
    const Finished run = astra("inspect --json " + flags);
    EXPECT_EQ(run.status, 0) << run.err;
    return parse_json(run.out, "output");
  }

  /// One layer, whose forward pass gathers 1,000 bytes among 4 ranks.
  Value gathering_job(const std::string& more_header) const {
    scratch_.write("w.txt", "HYBRID_TRANSFORMER model_parallel_NPU_group: 4 " + more_header +
                                "\n1\nlayer -1 5 ALLGATHER 1000 5 NONE 0 5 NONE 0 0\n");
    return inspected("--workload w.txt --cluster two.yml").find("jobs")->children.at(0);
  }
};

TEST_F(Inspect, AClusterHasItsSizeRatesAndDiameter) {
  const Value cluster = *inspected("--cluster two.yml").find("cluster");

  EXPECT_EQ(cluster.find("npus")->text, "12");
  // One link to the switch and two of the ring; two links through the switch and half the ring.
  EXPECT_EQ(std::stod(cluster.find("least_injection_GBps")->text), 100 + 10 + 10);
  EXPECT_EQ(cluster.find("diameter_links")->text, "5");
  EXPECT_THAT(astra("inspect --cluster two.yml").out,
              HasSubstr("120 GB/s = 960 Gb/s = 111.76 GiB/s"));
}

TEST_F(Inspect, AListOfLinksIsReadWithoutAWarning) {
  scratch_.write("links.txt", "3 1 2\n2\n0 2 400Gbps 1us 0\n1 2 80Gbps 1us 0\n");
  const Finished run = astra("inspect --network links.txt");

  EXPECT_THAT(run.out, AllOf(HasSubstr("10 GB/s = 80 Gb/s"), HasSubstr("50 GB/s = 400 Gb/s")));
  EXPECT_EQ(run.err, "");
}

TEST_F(Inspect, AWorkloadHasItsNodesAndACollectiveCountsOnceForEachGroup) {
  const Value job = gathering_job("");

  EXPECT_EQ(job.find("ranks")->text, "12");
  EXPECT_EQ(job.find("programs")->text, "1");
  EXPECT_EQ(job.find("program_nodes")->find("compute")->text, "36");
  EXPECT_EQ(job.find("collectives")->children.size(), 3);
  EXPECT_THAT(astra("inspect --workload w.txt --cluster two.yml").out, HasSubstr("3 groups"));
}

TEST_F(Inspect, SaysWhatTheFileMeansByTheSizeOfAnAllGather) {
  const Value astra_sim = gathering_job("");
  EXPECT_EQ(astra_sim.find("all_gather_size_in_file")->text, "shard");
  EXPECT_EQ(astra_sim.find("collectives")->children.at(0).find("total_bytes")->text, "4000");

  const Value simai = gathering_job("ga: 1");
  EXPECT_EQ(simai.find("all_gather_size_in_file")->text, "total");
  EXPECT_EQ(simai.find("collectives")->children.at(0).find("total_bytes")->text, "1000");
}

TEST_F(Inspect, AWorkloadNeedsNoClusterAndSaysIfOneWasAssumed) {
  const Finished trace =
      astra("inspect --workload examples/trace/step --groups examples/trace/step.json");
  EXPECT_THAT(trace.out, HasSubstr("a Chakra trace"));
  EXPECT_EQ(trace.err, "");
  EXPECT_THAT(astra("inspect --workload examples/mlp.txt --npus 16").err,
              AllOf(HasSubstr("no cluster is given"), HasSubstr("16 NPUs")));
  EXPECT_THAT(astra("inspect --workload llama3-8b --npus 16 --tp 2").out, HasSubstr("TP 2"));
}

TEST_F(Inspect, MembersThatDisagreeAreAnErrorWithoutAResult) {
  Workload workload;
  const std::uint32_t all = add_group_of_all(workload, 2);
  for (const Bytes size : {1_MB, 2_MB}) {
    ProgramBuilder builder;
    builder.collective("sum", CollectiveKind::all_reduce, size, all, {});
    builder.add_rank_to(workload);
  }
  write_chakra(workload, "odd");

  const Finished run = astra("inspect --workload odd --groups odd.json");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, AllOf(HasSubstr("1,000,000 bytes"), HasSubstr("2,000,000 bytes")));
  EXPECT_EQ(run.out, "");
}

TEST_F(Inspect, AWorkloadMustFitTheClusterThatIsGiven) {
  scratch_.write("pair.yml", "network: [{size: 2}]");
  EXPECT_THAT(astra("inspect --workload examples/trace/step --groups examples/trace/step.json "
                    "--cluster pair.yml")
                  .err,
              HasSubstr("4 ranks, and the network has 2"));
}

TEST(Resizing, KeepsATorussNumberOfSides) {
  for (const std::string flag : {"--npus 64", "--set cluster.network.ici.size=64"}) {
    EXPECT_THAT(astra("inspect --cluster tpu-v3-32 " + flag).out,
                ::testing::HasSubstr("torus of 8x8"));
  }
  EXPECT_THAT(astra("inspect --cluster tpu-v4 --npus 4").out,
              ::testing::HasSubstr("torus of 2x2,"));
}

}  // namespace
}  // namespace astra::testing
