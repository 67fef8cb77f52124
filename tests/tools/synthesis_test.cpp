#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/tools/run_astra.hpp"

namespace astra::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class Synthesize : public BesideExamples {
 protected:
  /// Chunks of 1 MB take 1 ms on a link, and 1 us more to arrive.
  Synthesize() {
    scratch_.write("ring.csv",
                   "src,dst,bandwidth_GBps,latency_ns\n"
                   "0,1,1,1000\n1,2,1,1000\n2,3,1,1000\n3,0,1,1000\n");
  }

  static double figure(const std::string& line, const std::string& key) {
    const Finished run = astra(line + " --json");
    EXPECT_EQ(run.status, 0) << run.err;
    return std::stod(run.out.substr(run.out.find('"' + key + "\":") + key.size() + 3));
  }

  static std::string error(const std::string& line, int status = 1) {
    const Finished run = astra(line);
    EXPECT_EQ(run.status, status) << line;
    return run.err;
  }

  const std::string on_ring_ = " --network ring.csv --set cluster.collectives.endpoint_delay=0ns";
  const std::string on_mesh_ = " --size 16MB --cluster examples/mesh.yml";
};

TEST_F(Synthesize, TheSimulatorHidesLatencyThatTheLinkModelPays) {
  scratch_.write("ring.csv", "src,dst,bandwidth_GBps,latency_ns\n0,1,1,1000\n1,0,1,1000\n");
  const std::string line = "synthesize all-gather --chunks-per-npu 6 --chunk-size 1MB" + on_ring_;
  EXPECT_EQ(figure(line, "time_ns"), 6 * 1'001'000);
  EXPECT_EQ(figure(line, "link_model_bound_ns"), 6 * 1'001'000);
  EXPECT_NEAR(figure(line, "network_bound_ns"), 6'000'000, 0.001);
  // The chunks pose the problem, so the bound is on their time in the link model.
  EXPECT_EQ(figure(line, "lower_bound_ns"), 6 * 1'001'000);
  EXPECT_NEAR(
      figure("synthesize all-gather --chunks-per-npu 6 --size 12MB" + on_ring_, "lower_bound_ns"),
      6'000'000, 0.001);
  // The next chunk is on the link while one is in flight, so only the last latency shows.
  EXPECT_EQ(figure(line, "simulated_time_ns"), 6'001'000);
}

TEST_F(Synthesize, EveryFileThatItWritesRunsAgain) {
  ASSERT_EQ(
      astra("synthesize all-reduce --size 4MB --chunks-per-npu 1 --output a.csv --output a.xml "
            "--output a.et" +
            on_ring_)
          .status,
      0);
  // Twice the size that it was made for: 6 steps of 2 MB.
  for (const std::string use : {"--collective-schedule a.csv", "--collective-schedule a.xml",
                                "--set cluster.collectives.all_reduce.custom=a"}) {
    EXPECT_EQ(figure("collective all-reduce --size 8MB" + on_ring_ + " " + use, "time_ns"),
              6 * 2'001'000)
        << use;
  }
}

TEST_F(Synthesize, TreesReachTheBoundAndRunAgainFromTheirFile) {
  // On one switch that sums, each GPU need only send its 450 MB once, at 450 GB/s.
  const std::string call = " all-reduce --size 450MB --cluster dgx-h100 --npus 4";
  const Value made = json_of("synthesize" + call + " --effort fast --output a.trees");
  EXPECT_NEAR(number(made, "lower_bound_ns"), 1e6, 0.01);
  EXPECT_NEAR(number(made, "simulated_time_ns"), 1.002e6, 0.002e6);
  const std::string run = "collective" + call + " --algorithm auto --collective-schedule a.trees";
  EXPECT_NEAR(figure(run, "time_ns"), number(made, "simulated_time_ns"), 1);
  EXPECT_THAT(error(run + " --backend queueing", 0), HasSubstr("names paths"));
  EXPECT_THAT(error(run + " --set cluster.network.nvlink.in_network_reduction=false"),
              AllOf(HasSubstr("a.trees:"), HasSubstr("another topology")));
  // A timetable has no switch that sums, and the time that is given is that of what is written.
  const Finished timetable = astra("synthesize" + call + " --effort fast --output a.csv --json");
  EXPECT_GT(number(json_of(timetable), "simulated_time_ns"), 1.5e6);
  EXPECT_THAT(timetable.out, HasSubstr("--output schedule.trees"));
}

TEST_F(Synthesize, TreesStreamWhereOtherCollectivesAreMessages) {
  // A link CSV is played message by message. Round the ring, 100 MB take 100 ms and three
  // latencies.
  const std::string line = "collective broadcast --size 100MB --algorithm synthesized" + on_ring_;
  EXPECT_NEAR(figure(line, "time_ns"), 100'003'000 + (2 * 512), 1);
  ASSERT_EQ(astra(line + " --timeline a.json").status, 0);
  EXPECT_THAT((std::ostringstream{} << std::ifstream{"a.json"}.rdbuf()).str(),
              HasSubstr("streams along trees"));
}

TEST_F(Synthesize, TheTwoLinksOfAFoldedRingShareOneRate) {
  scratch_.write("ring.json",
                 R"({"topology-name": "Hierarchical", "topologies-per-dim": ["Ring"],
                     "dimensions-count": 1, "units-count": [4], "links-count": [2],
                     "link-latency": [0], "link-bandwidth": [1]})");
  const std::string call = " all-gather --size 4MB --network ring.json";
  const double ring = figure("collective" + call + " --algorithm one-way-ring", "time_ns");
  const Value made = json_of("synthesize" + call + " --effort fast");
  EXPECT_NEAR(number(made, "time_ns"), ring, 0.01 * ring);
  EXPECT_NEAR(number(made, "lower_bound_ns"), ring, 0.01 * ring);
}

TEST_F(Synthesize, AScheduleForAnotherTopologyIsRefused) {
  ASSERT_EQ(
      astra("synthesize all-gather --effort fast --output a.csv --output a.xml" + on_mesh_).status,
      0);
  for (const std::string file : {"a.csv", "a.xml"}) {
    const std::string line = "collective all-gather --collective-schedule " + file + on_mesh_;
    EXPECT_THAT(error(line + " --fail-link 5:6"),
                AllOf(HasSubstr(file), HasSubstr("from NPU 5 to NPU 6")));
    EXPECT_THAT(error(line + " --ranks 8"),
                AllOf(HasSubstr("among 16 NPUs"), HasSubstr("all-gather among 8 NPUs")));
  }
}

TEST_F(Synthesize, ATrainingStepOnAMeshWithFailedLinksGains) {
  const std::string step =
      "simulate --workload examples/mlp.txt --cluster examples/mesh.yml --fail-link 5:6 "
      "--fail-link 9:10 --algorithm ";
  EXPECT_LT(figure(step + "synthesized", "time_ns"), figure(step + "ring", "time_ns"));
}

TEST_F(Synthesize, ATrainingStepRunsASavedSchedule) {
  ASSERT_EQ(
      astra("synthesize all-reduce --size 4MB --chunks-per-npu 1 --output a.xml" + on_ring_).status,
      0);
  scratch_.write("step.txt", "DATA\n1\na -1 5000000 NONE 0 0 NONE 0 0 ALLREDUCE 8000000 0\n");
  // Compute, and then 6 steps of 2 MB. The algorithm is for the calls that no file fits.
  EXPECT_EQ(figure("simulate --workload step.txt --algorithm direct --collective-schedule a.xml" +
                       on_ring_,
                   "time_ns"),
            5'000'000 + (6 * 2'001'000));
}

TEST_F(Synthesize, SchedulesOfTwoJobsMeetOnTheLinks) {
  // Each job has every other NPU of the ring, so both send 8 MB over every link.
  scratch_.write("step.txt", "DATA\n1\na -1 0 NONE 0 0 NONE 0 0 ALLREDUCE 8000000 0\n");
  scratch_.write("even.csv", "rank,npu\n0,0\n1,2\n");
  scratch_.write("odd.csv", "rank,npu\n0,1\n1,3\n");
  scratch_.write("odd.yml", "workload: step.txt\nnpus: 2\nplacement: odd.csv\n");
  const std::string line =
      "simulate --workload step.txt --job-npus 2 --placement even.csv --co-run odd.yml --algorithm "
      "synthesized" +
      on_ring_;
  EXPECT_NEAR(figure(line, "time_alone_ns"), 8e6, 1e4);
  EXPECT_NEAR(figure(line, "time_ns"), 16e6, 1e4);
}

TEST_F(Synthesize, AFileHasTheOverheadsOfTheAlgorithmThatItReplaces) {
  // On one switch, one chunk each and a degree of 1 give a ring, which NCCL runs too.
  const std::string call = " all-gather --size 64MB --cluster dgx-h100 --npus 8";
  ASSERT_EQ(astra("synthesize" + call + " --chunks-per-npu 1 --unwind 1 --output a.csv").status, 0);
  for (const std::string policy : {" --algorithm nccl", " --algorithm one-way-ring"}) {
    const std::string line = std::string{"collective"}.append(call).append(policy);
    const double ring = figure(line, "time_ns");
    EXPECT_NEAR(figure(line + " --collective-schedule a.csv", "time_ns"), ring, 1e-4 * ring);
  }
  const std::string line = "collective" + call + " --algorithm synthesized";
  EXPECT_GT(figure(line + ",nccl", "time_ns"), 1.2 * figure(line, "time_ns"));
  EXPECT_EQ(error(line + ",nccl", 0), "");
}

TEST_F(Synthesize, XmlFilesServeTheirOwnSizesTogether) {
  const std::string make = "synthesize all-reduce --chunks-per-npu 1" + on_ring_;
  ASSERT_EQ(astra(make + " --size 1MB --output small.xml").status, 0);
  ASSERT_EQ(astra(make + " --size 40MB --output large.xml").status, 0);
  const std::string line =
      "collective all-reduce --size 2MB,3MB,81MB --algorithm direct" + on_ring_;
  const Finished run =
      astra(line + " --json --collective-schedule large.xml --collective-schedule small.xml");
  std::vector<std::string> algorithms;
  const Value result = json_of(run);
  for (const Value& row : result.find("rows")->children) {
    algorithms.push_back(row.find("algorithm")->text);
  }
  EXPECT_THAT(algorithms, ::testing::ElementsAre("small.xml", "large.xml", "direct"));
  EXPECT_THAT(run.out, HasSubstr("outside the minBytes and maxBytes"));
  EXPECT_THAT(error(line + " --collective-schedule small.xml --collective-schedule large.xml"),
              AllOf(HasSubstr("small.xml"), HasSubstr("a later file")));
}

TEST_F(Synthesize, AnExportHasItsRuntimesNameAndAFewSizes) {
  const std::string make = "synthesize reduce-scatter --size 4MB --chunks-per-npu 1" + on_ring_;
  for (const auto& [runtime, name] :
       {std::pair{"msccl", "reduce_scatter"}, {"rccl", "reducescatter"}}) {
    EXPECT_EQ(error(make + " --output a.xml --runtime " + runtime, 0), "");
    EXPECT_THAT((std::ostringstream{} << std::ifstream{"a.xml"}.rdbuf()).str(),
                AllOf(HasSubstr(name), HasSubstr(R"(maxBytes="8000000")")));
  }
  EXPECT_THAT(error(make + " --output a.xml", 0), HasSubstr("--runtime"));
  EXPECT_THAT(error(make + " --output a.csv --runtime msccl", 2), HasSubstr("none is written"));
}

TEST_F(Synthesize, NoSimulatedTimeIsBelowItsLowerBound) {
  for (const std::string network :
       {"--cluster examples/mesh.yml --ranks 12 --fail-link 5:6",
        "--cluster examples/lab.yml --ranks 12", "--cluster dgx-h100 --npus 8"}) {
    for (const std::string kind :
         {"all-gather", "reduce-scatter", "all-reduce", "all-to-all", "broadcast"}) {
      const Value result = json_of(std::string{"synthesize "}
                                       .append(kind)
                                       .append(" --size 24MB --chunks-per-npu 2 --effort fast ")
                                       .append(network));
      const double bound = number(result, "network_bound_ns");
      const double at_full_rates = number(result, "lower_bound_ns");
      EXPECT_GT(at_full_rates, 0);
      EXPECT_LE(at_full_rates, number(result, "time_ns"));
      EXPECT_LE(at_full_rates, bound);
      for (const char* key : {"simulated_time_ns", "best_builtin_time_ns"}) {
        EXPECT_LE(bound, number(result, key)) << kind << " " << network << " " << key;
      }
    }
  }
}

TEST_F(Synthesize, TheBoundPaysTheLibrarysEfficiencyAsTheSimulationDoes) {
  // A corner of the mesh takes in 15/16 of the buffer over two links of 50 GB/s.
  const Value result = json_of(
      "synthesize all-gather --size 1600MB --cluster examples/mesh.yml --effort fast --set "
      "cluster.npu.library.efficiency=50%");
  EXPECT_NEAR(number(result, "lower_bound_ns"), 15e6, 1);
  EXPECT_NEAR(number(result, "network_bound_ns"), 30e6, 1);
  EXPECT_LT(number(result, "gap"), 0.01);
}

TEST_F(Synthesize, TheLowerBoundFindsAThinLinkBetweenTwoSites) {
  scratch_.write("sites.csv",
                 "src,dst,bandwidth_GBps,latency_ns\n0,2,9,0\n2,0,9,0\n1,3,9,0\n3,1,9,0\n"
                 "0,1,1,0\n1,0,1,0\n");
  // Four of the twelve pairs cross it each way, with 1 MB each.
  EXPECT_NEAR(figure("synthesize all-to-all --size 4MB --network sites.csv", "lower_bound_ns"), 4e6,
              0.01);
}

TEST_F(Synthesize, KindsThatItCannotMakeFallBackToAuto) {
  EXPECT_EQ(figure("collective gather --algorithm synthesized" + on_mesh_, "time_ns"),
            figure("collective gather --algorithm auto" + on_mesh_, "time_ns"));
}

TEST_F(Synthesize, GoesRoundAFailedNpu) {
  // Without NPU 1, the corner has one link for the other 14 chunks of 20.5 us.
  const std::string line =
      "synthesize all-gather --chunks-per-npu 1 --chunk-size 1MB --cluster examples/mesh.yml "
      "--fail-npu 1";
  EXPECT_EQ(figure(line, "npus"), 15);
  EXPECT_EQ(figure(line, "time_ns"), 14 * 20'500);
}

TEST_F(Synthesize, TheReportDrawsBothHalvesOfAnAllReduce) {
  ASSERT_EQ(
      astra("synthesize all-reduce --chunks-per-npu 1 --effort fast --report a.html" + on_mesh_)
          .status,
      0);
  EXPECT_THAT((std::ostringstream{} << std::ifstream{"a.html"}.rdbuf()).str(),
              AllOf(HasSubstr("Links in use over time"), HasSubstr("is summed on its way"),
                    HasSubstr("goes out from")));
}

TEST_F(Synthesize, RefusesWithTheCause) {
  scratch_.write("line.csv", "src,dst,bandwidth_GBps,latency_ns\n0,1,1,0\n1,2,1,0\n");
  const std::string gather = "synthesize all-gather --size 1MB";
  EXPECT_THAT(error(gather + " --network line.csv"),
              HasSubstr("do not join all the NPUs both ways"));
  EXPECT_THAT(error(gather + on_ring_ + " --output ring.csv"), HasSubstr("would replace an input"));
  EXPECT_THAT(error(gather + on_ring_ + " --output a.txt", 2), HasSubstr(".xml for MSCCL"));
  EXPECT_THAT(error("synthesize all-gather --chunk-size 1MB" + on_ring_, 2), HasSubstr("no size"));
  EXPECT_THAT(error("synthesize broadcast --size 1MB --root 4" + on_ring_),
              HasSubstr("not in the group"));
}

TEST_F(Synthesize, KeepsTheServersSwitchesWhereOneServerIsShort) {
  // The server of four takes in 24 / 28 of the buffer on four NICs of 3.125 GB/s: 18.4 ms.
  const Value result = json_of(
      "synthesize all-gather --size 256MiB --cluster examples/lab.yml --ranks 28 --compare never "
      "--effort fast");
  const double time = number(result, "time_ns");
  EXPECT_GT(time, 18.4e6);
  EXPECT_LT(time, 20e6);
}

TEST_F(Synthesize, ExportsADirectAllToAllOfAWholeRack) {
  // A GPU has a thread block for each of 71 sends and 71 receives, and waits for none of them.
  const Finished run = astra(
      "synthesize all-to-all --size 256MiB --cluster gb200-nvl72 --chunks-per-npu 1 --compare "
      "never --output rack.xml");
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.err, HasSubstr("limits of MSCCL, and needs more than 64 thread blocks"));
}

TEST_F(Synthesize, KeepsAServersSwitchThatIsSlowerThanItsNics) {
  const Value result = json_of(
      "synthesize all-reduce --size 64MiB --cluster dgx-h100 --npus 32 --effort fast "
      "--chunks-per-npu 8 "
      "--set cluster.network.nvlink.bandwidth=32GB/s");
  EXPECT_LT(number(result, "simulated_time_ns"), number(result, "best_builtin_time_ns"));
}

}  // namespace
}  // namespace astra::testing
