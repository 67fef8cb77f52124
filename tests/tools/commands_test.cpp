#include <fstream>

#include <gmock/gmock.h>

#include "astra_core/io/document.hpp"
#include "astra_core/io/file.hpp"
#include "tests/tools/run_astra.hpp"
#include "workloads/chakra/writer.hpp"
#include "workloads/program_builder.hpp"

namespace astra::testing {

using namespace workloads;
using namespace tools;

namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

double time_ns(const std::string& line) { return number(json_of(line), "time_ns"); }

/// Four NPUs on a switch, with 1 byte a nanosecond each and no latency. Each computes for 1 ms and
/// joins a ring all-reduce of 4 MB, in which it sends 2 * 3/4 * 4 MB for 6 ms.
class Commands : public BesideExamples {
 protected:
  Commands() {
    scratch_.write("star.yml",
                   "network: [{name: hub, size: 4, bandwidth: 1 GB/s, latency: 0 ns}]\n"
                   "collectives: {algorithm: one-way-ring, chunks: 1}\n");
    Workload workload;
    const std::uint32_t all = add_group_of_all(workload, 4);
    for (int rank = 0; rank < 4; ++rank) {
      ProgramBuilder builder;
      builder.collective("sum", CollectiveKind::all_reduce, 4_MB, all,
                         {builder.compute("work", 1ms)});
      builder.add_rank_to(workload);
    }
    write_chakra(workload, "step");
  }

  const std::string simulate_ = "simulate --workload step --groups step.json --cluster star.yml ";
};

TEST_F(Commands, SimulateGivesATimeAndABreakdownThatAddsUpToIt) {
  const Value result = json_of(simulate_);

  EXPECT_EQ(number(result, "schema"), 1);
  EXPECT_EQ(number(result, "npus"), 4);
  EXPECT_EQ(result.find("backend")->text, "flow");
  EXPECT_EQ(number(result, "time_ns"), 7e6);
  EXPECT_EQ(number(*result.find("breakdown"), "compute_ns"), 1e6);
  EXPECT_EQ(number(*result.find("breakdown"), "exposed_communication_ns"), 6e6);
  EXPECT_EQ(number(*result.find("breakdown"), "idle_ns"), 0);
}

TEST_F(Commands, TheSummaryHasUnitsSharesAndWhatWasPicked) {
  EXPECT_THAT(astra(simulate_ + "--npus 6").out,
              AllOf(ContainsRegex("Step time +7(\\.0+)? ms"), ContainsRegex("Compute .* 14.3%"),
                    ContainsRegex("all-reduce .*one-way-ring"), HasSubstr("Busiest link"),
                    ContainsRegex("Idle NPUs +2 of the cluster's 6")));
}

TEST_F(Commands, OptionsMoveTheTimeAsTheyMustOnPaper) {
  const std::vector<std::pair<std::string, double>> cases{
      {"--compute-scale 3", 9e6},
      {"--comm-scale 2", 13e6},
      {"--slow-npu 2=0.5", 8e6},
      {"--slow-link 1:hub.switch0=0.5", 13e6},
      {"--set cluster.network.hub.bandwidth=2GB/s", 4e6},
      // Six steps of two links each.
      {"--set cluster.network.hub.latency=1us", 7e6 + 12e3},
      {"--set cluster.network.hub.latency=1us --algorithm direct", 7e6 + 4e3},
      {"--set cluster.network.hub.latency=1us --chunks 2 --set cluster.collectives.active_chunks=1",
       7e6 + 24e3},
      // Half of an NPU's bandwidth leads the other way round.
      {"--set cluster.network.hub.topology=ring", 13e6},
      {"--set cluster.network.hub.topology=ring --algorithm ring", 7e6},
  };
  for (const auto& [flags, expected] : cases) {
    EXPECT_NEAR(time_ns(simulate_ + flags), expected, 1) << flags;
  }
}

constexpr const char* kExampleTrace =
    "simulate --workload examples/trace/step --groups examples/trace/step.json --cluster "
    "examples/cluster.yml ";
constexpr const char* kExampleMlp =
    "simulate --workload examples/mlp.txt --cluster examples/cluster.yml ";

TEST_F(Commands, EveryOtherOptionMovesTheTimeTheWayThatItShould) {
  struct Case {
    std::string base;
    std::string flags;
    std::string_view why;
  };
  const std::string trace = kExampleTrace;
  const std::string mlp = kExampleMlp;
  const std::vector<Case> slower{
      {trace, "--placement spread", "the ranks leave their node's fast links"},
      {trace + "--comm-scale 16 ", "--streams 1", "one communicator waits for the other"},
      {mlp + "--algorithm ring ", "--hierarchy repeat", "whole buffers cross the slow fabric"},
      {mlp + "--algorithm direct ", "--routing ecmp", "hashed flows collide"},
      {simulate_ + "--set cluster.network.hub.topology=ring --algorithm ring ", "--fail-link 0:1",
       "that link's traffic goes the long way round"},
  };
  for (const auto& [base, flags, why] : slower) {
    EXPECT_GT(time_ns(base + flags), time_ns(base)) << flags << ": " << why;
  }
  const std::vector<Case> faster{
      {mlp, "--npus 8", "each rank sends less, and only within one leaf"},
      {trace + "--placement spread --co-run examples/neighbour.yml --algorithm direct ",
       "--backend analytical", "the neighbour's traffic takes nothing away"},
      {mlp + "--comm-scale 4 --passes 2 ", "--set queue_order=lifo",
       "the gradient that the next pass needs first goes first"},
      {simulate_ + "--slow-npu 0=0.5 --algorithm tree ", "--grain messages",
       "the other ranks begin before the slow one arrives"},
  };
  for (const auto& [base, flags, why] : faster) {
    EXPECT_LT(time_ns(base + flags), time_ns(base)) << flags << ": " << why;
  }
}

TEST_F(Commands, OptionsThatSayTheSameGiveTheSameTime) {
  const std::string trace = kExampleTrace;
  const std::string mlp = kExampleMlp;
  // The file puts one rank on each node.
  EXPECT_EQ(time_ns(trace + "--placement examples/placement.csv"),
            time_ns(trace + "--placement spread"));
  EXPECT_EQ(time_ns(mlp + "--job-npus 8"), time_ns(mlp + "--npus 8"));
  // A pass begins with the layer whose gradient is reduced last, so passes do not overlap.
  EXPECT_NEAR(time_ns(mlp + "--passes 2"), 2 * time_ns(mlp), 1);
  // The trace records 3.2 ms of compute in a chain, and no time for its collectives.
  EXPECT_NEAR(time_ns(trace + "--timing replay"), 3.2e6, 10);
}

// Each rank computes for 1 ms at 90 to 110% of its speed, and the all-reduce waits for the slowest.
// The slowest of four is below nominal with a chance of 15 in 16, as it is with both of these
// seeds.
TEST_F(Commands, ASpreadOfSpeedsSlowsTheStepByADrawThatFollowsTheSeed) {
  const double first = time_ns(simulate_ + "--speed-spread 10%");
  const double second = time_ns(simulate_ + "--speed-spread 10% --seed 2");
  EXPECT_NE(first, second);
  for (const double time : {first, second}) {
    EXPECT_THAT(time, AllOf(::testing::Gt(7e6), ::testing::Lt(6e6 + (1e6 / 0.9))));
  }
}

TEST_F(Commands, ShortcutsAndThreadsChangeOnlyTheWorkDone) {
  const auto transfers = [&](const std::string& flags) {
    return number(*json_of(simulate_ + "--grain messages " + flags).find("simulated"), "transfers");
  };
  EXPECT_EQ(transfers("--no-shortcuts"), 4 * 6);
  EXPECT_EQ(time_ns(simulate_ + "--no-shortcuts"), 7e6);
  EXPECT_EQ(astra(simulate_ + "--json --threads 1").out,
            astra(simulate_ + "--json --threads 3").out);
}

TEST_F(Commands, OneRecordedRankCanStandForMany) {
  for (const char* other : {"step.1.et", "step.2.et", "step.3.et"}) std::filesystem::remove(other);
  EXPECT_THAT(astra(simulate_ + "--replicate 4").out,
              AllOf(ContainsRegex("Step time +7"), ContainsRegex("Replicated .* 4 ranks")));
}

TEST_F(Commands, ARemoteMemoryPoolServesOneRankAtATime) {
  Workload workload;
  for (int rank = 0; rank < 4; ++rank) {
    ProgramBuilder builder;
    builder.add({.kind = OpKind::load, .size = 1_MB}, "weights");
    builder.add_rank_to(workload);
  }
  write_chakra(workload, "loads");
  scratch_.write("pool.json", R"({"memory-type": "MEMORY_POOL", "remote-mem-bw": 1})");
  const std::string loads =
      "simulate --workload loads --cluster star.yml --remote-memory pool.json ";

  EXPECT_EQ(time_ns(loads), 4e6);
  EXPECT_EQ(time_ns(loads + "--set cluster.remote_memory.sharing=per-npu"), 1e6);
}

TEST_F(Commands, JobsOnSeparateLinksDoNotSlowEachOther) {
  scratch_.write("twin.yml", "workload: step\ngroups: step.json\ncomm_scale: 2");
  const Value result = json_of(simulate_ + "--npus 8 --co-run twin.yml");
  const Value& twin = result.find("jobs")->children.at(1);

  EXPECT_EQ(number(result, "time_ns"), 7e6);
  EXPECT_EQ(number(twin, "time_ns"), 13e6);
  EXPECT_EQ(number(twin, "slowdown"), 1);
}

TEST_F(Commands, TheResolvedSettingsReproduceTheRunFromAnotherFolder) {
  std::filesystem::create_directory("elsewhere");
  for (const std::string flags :
       {"--scenario examples/scenario.yml --job-npus 8 --co-run examples/neighbour.yml",
        "--workload examples/mlp.txt --cluster dgx-1 --slow-link 0:1=0.3 --speed-spread 5%",
        "--workload step --groups step.json --network examples/astra-sim/network.yml "
        "--system examples/astra-sim/system.json"}) {
    const std::string first = astra("simulate --json " + flags).out;
    const auto start = first.find('{', first.find("\"settings\""));
    scratch_.write("elsewhere/again.json",
                   first.substr(start, first.find("\n  }", start) + 4 - start));
    const Value again = json_of("simulate --scenario elsewhere/again.json");
    EXPECT_EQ(number(again, "time_ns"), number(parse_json(first, ""), "time_ns")) << flags;
  }
}

TEST_F(Commands, TheStandInPrintsAFinishLineForEachRank) {
  // 2^30 bytes a second, so each of the six steps sends 1 MB for 931,322.575 ns. It also pays two
  // links and the endpoint delay, which is paid once more at the start.
  scratch_.write("net.yml", "topology: [Switch]\nnpus_count: [4]\nbandwidth: [1]\nlatency: [50]");
  scratch_.write("sys.json", R"({"all-reduce-implementation": ["ring"], "endpoint-delay": 10})");
  const std::string flags =
      "--workload-configuration=step --comm-group-configuration step.json "
      "--system-configuration=sys.json --network-configuration net.yml "
      "--remote-memory-configuration=empty --rendezvous-protocol=false ";

  const Finished run = astra(flags + "--logging-folder=log");

  for (const std::string rank : {"0", "1", "2", "3"}) {
    EXPECT_THAT(run.out, HasSubstr("sys[" + rank +
                                   "] finished, 6588605 cycles, exposed communication 5588605 "
                                   "cycles.\n"));
  }
  EXPECT_THAT(run.out, HasSubstr("sys[3], GPU time: 1000000\n"));
  EXPECT_THAT(run.out, HasSubstr("sys[3], Comm time: 5588605\n"));
  EXPECT_THAT(run.out, ::testing::Not(HasSubstr("overlap")));
  EXPECT_EQ(read_text("log/log.log"), run.out);
  EXPECT_THAT(astra(flags + "--injection-scale=2").out, HasSubstr("6588675 cycles"));
  EXPECT_EQ(astra(flags + "--rendezvous-protocol=true").status, 2);
  EXPECT_EQ(astra(flags + "--logging-configuration=log.toml").status, 2);
  EXPECT_EQ(astra(flags + "--num-queues-per-dim=3").status, 1);
}

TEST_F(Commands, TheStandInScalesTheEndpointDelayOfSubgroups) {
  Workload pairs{.groups = {{"low", {0, 1}}, {"high", {2, 3}}}};
  for (std::uint32_t rank = 0; rank < 4; ++rank) {
    ProgramBuilder builder;
    builder.collective("sum", CollectiveKind::all_reduce, 4_MB, rank / 2, {});
    builder.add_rank_to(pairs);
  }
  write_chakra(pairs, "pairs");
  scratch_.write("net.yml", "topology: [Switch]\nnpus_count: [4]\nbandwidth: [1]\nlatency: [50]");
  scratch_.write("sys.json", R"({"all-reduce-implementation": ["ring"], "endpoint-delay": 10})");

  // Two steps send 2 MB at 2^30 bytes a second over two links, for 1,862,745.149 ns each. The
  // endpoint delay is paid in each, and once at the start.
  EXPECT_THAT(astra("--workload-configuration=pairs --comm-group-configuration=pairs.json "
                    "--system-configuration=sys.json --network-configuration=net.yml "
                    "--injection-scale=5")
                  .out,
              HasSubstr("sys[3] finished, 3725640 cycles"));
}

TEST_F(Commands, TwoQueuesUseBothDirectionsOfARing) {
  // Each chunk sends 6 * 0.5 MB at 2^30 bytes a second, for 2,793,968 ns.
  scratch_.write("net.yml", "topology: [Ring]\nnpus_count: [4]\nbandwidth: [1]\nlatency: [0]");
  scratch_.write("sys.txt",
                 "all-reduce-implementation: ring endpoint-delay: 0\n"
                 "preferred-dataset-splits: 2 active-chunks-per-dimension: 2");
  const std::string flags =
      "--workload-configuration=step --groups step.json --system sys.txt --network net.yml ";

  EXPECT_THAT(astra(flags).out, HasSubstr("communication 5587935 cycles"));
  EXPECT_THAT(astra(flags + "--num-queues-per-dim=2").out,
              HasSubstr("communication 2793968 cycles"));
}

TEST_F(Commands, CollectiveTakesTheRangesOfASweep) {
  const Value result =
      json_of("collective all-reduce --cluster star.yml --size 8..20,1KiB..16KiB:x4,1MB..3MB:2MB");
  const std::vector<Value>& rows = result.find("rows")->children;
  std::vector<double> sizes(rows.size());
  std::ranges::transform(rows, sizes.begin(),
                         [](const Value& row) { return number(row, "size_bytes"); });

  EXPECT_THAT(sizes, ::testing::ElementsAre(8, 16, 1024, 4096, 16384, 1e6, 3e6));
}

TEST_F(Commands, CollectiveDoublesThroughARangeAndCountsAsNcclTestsDoes) {
  const Value result = json_of("collective all-reduce --cluster star.yml --size 1MB..5MB");
  const std::vector<Value>& rows = result.find("rows")->children;

  ASSERT_EQ(rows.size(), 3);
  EXPECT_EQ(number(rows[2], "size_bytes"), 4e6);
  EXPECT_EQ(number(rows[2], "time_ns"), 6e6);
  EXPECT_EQ(number(rows[2], "lower_bound_ns"), 6e6);
  EXPECT_NEAR(number(rows[2], "algbw_GBps"), 2.0 / 3, 1e-9);
  EXPECT_NEAR(number(rows[2], "busbw_GBps"), 1, 1e-9);
}

TEST_F(Commands, CollectiveTakesACountOrAListOfRanks) {
  const std::string collective = "collective all-gather --cluster star.yml --size 6MB --ranks ";
  for (const auto& [ranks, expected] : {std::pair{"3", 4e6}, {"0,2-3", 4e6}, {"0-3:2", 3e6}}) {
    const Value result = json_of(collective + ranks);
    EXPECT_EQ(number(result.find("rows")->children.at(0), "time_ns"), expected) << ranks;
  }
  for (const char* ranks : {"5", "0,4", "1,1", "3-1", "0-1-2"}) {
    EXPECT_EQ(astra(collective + ranks).status, 1) << ranks;
  }
}

TEST_F(Commands, TrafficKeepsTheUsersColumnsAsTextAndAddsExactFinishes) {
  scratch_.write("flows.csv",
                 "note;SRC;dst;bytes;start_ns\r\n=1+1;1;0;1000;0\r\na, b;2;0;3000;0\r\n"
                 "late;3;2;1;5000.001\r\n");

  // The first two share NPU 0's link for 2,000 ns; the second then has it alone.
  EXPECT_EQ(time_ns("traffic flows.csv --cluster star.yml --output out.csv"), 5001.001);
  EXPECT_THAT(read_text("out.csv"),
              AllOf(HasSubstr("start_ns,finish_ns\n"), Not(HasSubstr("\n=1+1")),
                    HasSubstr(",1,0,1000,0,2000.000\n\"a, b\",2,0,3000,0,4000.000\n"
                              "late,3,2,1,5000.001,5001.001\n")));
}

TEST_F(Commands, TrafficNeverWritesOverAnInput) {
  scratch_.write("flows.csv", "src,dst,bytes,start_ns\n0,1,1,0\n");
  std::filesystem::create_symlink("flows.csv", "alias.csv");
  for (const std::string output : {"./flows.csv", "alias.csv", "star.yml"}) {
    const std::string before = read_text(output);
    EXPECT_EQ(astra("traffic flows.csv --cluster star.yml --output " + output).status, 1);
    EXPECT_EQ(read_text(output), before);
  }
}

TEST_F(Commands, APrintedPresetIsAClusterFileThatGivesTheSameTime) {
  scratch_.write("mine.yml", astra("inspect --preset tpu-v3-8").out);
  const std::string workload = "simulate --workload examples/mlp.txt --cluster ";

  EXPECT_EQ(time_ns(workload + "mine.yml"), time_ns(workload + "tpu-v3-8"));
  EXPECT_THAT(astra("inspect --presets").out, HasSubstr("gb200-nvl72"));
}

TEST_F(Commands, WrongUsageExitsWithTwoAndBadInputWithOne) {
  const std::vector<std::tuple<std::string, int, std::string>> cases{
      {"", 2, "astra help"},
      {"simulat", 2, "did you mean \"astra simulate\""},
      {"optimize --help", 2, "choose among: optimize cluster"},
      {"parallelism", 2, "did you mean \"astra optimize parallelism\""},
      {"version", 2, "did you mean \"astra --version\""},
      {"simulate --fsdp", 2, "did you mean --zero 3?"},
      {"collective barrier --fsdp", 2, "lists the flags"},
      {"help setings", 2, "did you mean \"astra help settings\""},
      {"simulate --worklod x", 2, "did you mean --workload"},
      {"simulate --work x", 2, "unknown flag"},
      {"simulate --workload", 2, "workload"},
      {"simulate --workload --json", 2, "workload"},
      {"simulate step", 2, "belongs to no flag"},
      {"simulate --cluster star.yml", 2, "no workload"},
      {"simulate --workload step", 2, "no cluster"},
      {"--workload step --cluster star.yml", 2, "astra simulate"},
      {"collective all-reduce --cluster star.yml", 2, "--size"},
      {"traffic x.csv --cluster star.yml --chunks 2", 2, "unknown flag"},
      {"collective allreduse --size 1", 1, "all-reduce"},
      {"collective all-reduce --size 1kb..1mb", 1, "could be bits or bytes"},
      {"collective all-reduce --size 0..8", 1, "never reaches its end"},
      {"collective all-reduce --size 1B..1MB:1B", 1, "limit of 10,000 sizes"},
      {"inspect --preset dgx-h10", 1, "dgx-h100"},
      {simulate_ + "--backend flwo", 1, "did you mean \"flow\""},
      {simulate_ + "--workload absent", 1, "absent"},
  };
  for (const auto& [line, status, message] : cases) {
    const Finished run = astra(line);
    EXPECT_EQ(run.status, status) << line;
    EXPECT_THAT(run.err, HasSubstr(message)) << line;
    EXPECT_EQ(run.out, "") << line;
  }
}

TEST_F(Commands, NamesThatAreNotTextCannotSpoilTheOutput) {
  const std::string named = simulate_ + "--set name=a\xff\x1b[2J";

  EXPECT_THAT(astra(named).out, HasSubstr("a\uFFFD\uFFFD[2J on"));
  EXPECT_EQ(json_of(named).find("jobs")->children.at(0).find("name")->text, "a\uFFFD\x1b[2J");
}

TEST_F(Commands, OutputThatCannotBeWrittenIsAnError) {
  std::ofstream closed;
  std::ostringstream err;

  EXPECT_EQ(run_command_line(std::vector<std::string>{"--version"}, closed, err), 1);
  EXPECT_THAT(err.str(), HasSubstr("could not be written"));
}

TEST_F(Commands, NcclSpreadsItsChannelsOverTheNicsOfAShortServer) {
  // Seven NICs carry what eight would.
  const std::string line = "all-gather --size 4GiB --cluster dgx-a100 --npus ";
  EXPECT_NEAR(first_time_ns(line + "31") / first_time_ns(line + "32"), 8.0 / 7, 0.02);
}

TEST_F(Commands, AJobBesideAnotherLeavesTheSpareNpusIdle) {
  scratch_.write("other.yml", "workload: examples/mlp.txt");
  const Value result = json_of(
      "simulate --workload examples/mlp.txt --cluster gb200-nvl72 --npus 16 --job-npus 8 --co-run "
      "other.yml");
  EXPECT_EQ(number(result, "npus"), 16);
}

}  // namespace
}  // namespace astra::testing
