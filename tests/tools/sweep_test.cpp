#include <csignal>
#include <thread>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "astra_core/io/csv.hpp"
#include "astra_core/io/descriptor.hpp"
#include "astra_core/io/document.hpp"
#include "astra_core/io/file.hpp"
#include "search/sweep/results.hpp"
#include "search/sweep/slurm.hpp"
#include "tests/tools/run_astra.hpp"
#include "tools/command.hpp"

namespace astra::testing {

using namespace simulation;
using namespace tools;

namespace {

class Sweep : public BesideExamples {
 protected:
  static constexpr const char* kMlp = " --workload examples/mlp.txt --cluster examples/cluster.yml";

  static Finished sweep(const std::string& flags) {
    return astra("sweep " + flags + " --output t.csv");
  }
  static Finished sweep_mlp(const std::string& flags) { return sweep(flags + kMlp); }

  static std::vector<std::string> column(std::string_view name) {
    const CsvTable table{read_text("t.csv"), "t.csv", std::array{name}};
    std::vector<std::string> cells(table.row_count());
    for (std::size_t row = 0; row < cells.size(); ++row)
      cells[row] = table.field(row, table.column(name)).text;
    return cells;
  }

  /// Checks each row's time against the command with that row's values of `names` as flags.
  static void expect_single_runs(const std::string& command,
                                 const std::vector<std::string>& names) {
    const std::vector<std::string> times = column("time_ns");
    for (std::size_t row = 0; row < times.size(); ++row) {
      std::string line = command + " --json";
      for (const std::string& name : names)
        line += " --set \"" + name + '=' + column(name)[row] + '"';
      EXPECT_EQ(std::stod(times[row]),
                std::stod(parse_json(astra(line).out, "").find("time_ns")->text))
          << line;
    }
  }
};

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

TEST_F(Sweep, GivesTheTimesOfSingleRunsOfASharedTrace) {
  const std::string fixed =
      " --workload examples/trace/step --groups examples/trace/step.json --cluster "
      "examples/cluster.yml";
  ASSERT_EQ(
      sweep("--vary cluster.network.node.size=1,2,4 --vary backend=flow,queueing" + fixed).status,
      0);
  EXPECT_THAT(column("backend"),
              ElementsAre("flow", "queueing", "flow", "queueing", "flow", "queueing"));
  expect_single_runs("simulate" + fixed, {"cluster.network.node.size", "backend"});
}

TEST_F(Sweep, OpensATraceNoMoreOftenForMorePoints) {
  const auto opens = [](const std::string& values) {
    const Descriptor watch{::inotify_init1(IN_NONBLOCK)};
    // Closes are watched too, since equal events in a row are merged.
    ::inotify_add_watch(watch.number(), "examples/trace/step.2.et", IN_OPEN | IN_CLOSE);
    EXPECT_EQ(sweep("--workload examples/trace/step --groups examples/trace/step.json --force "
                    "--cluster examples/cluster.yml --vary npus=" +
                    values)
                  .status,
              0);
    std::array<inotify_event, 256> events{};
    return ::read(watch.number(), events.data(), sizeof events);
  };
  const ssize_t for_one = opens("4");
  EXPECT_GT(for_one, 0);
  EXPECT_EQ(opens("4..48:4"), for_one);
}

TEST_F(Sweep, VariesAnOperandAnOwnFlagAndAKey) {
  scratch_.write("pair.yml",
                 "network: [{name: wire, topology: fully-connected, size: 2, latency: 0 ns}]\n"
                 "prices: {nic: 100 USD, transceiver: 10 USD}\n");
  ASSERT_EQ(
      sweep("collective --cluster pair.yml --vary kind=all-gather,all-reduce --vary size=2MB,4MB "
            "--vary cluster.network.wire.bandwidth=1GB/s --algorithm direct")
          .status,
      0);
  // Each NPU sends half the buffer at 1 GB/s, and an all-reduce does so twice.
  EXPECT_THAT(column("time_ns"), ElementsAre("1000000", "2000000", "2000000", "4000000"));
  EXPECT_THAT(column("switches"), Each("0"));
  EXPECT_THAT(column("nics"), Each("2"));
  EXPECT_THAT(column("transceivers"), Each("2"));
  EXPECT_THAT(column("cost_dollars"), Each("220"));
}

TEST_F(Sweep, EveryOtherCommandGivesTheTimeThatItGivesAlone) {
  const std::string overlay =
      "optimize overlay --network examples/sites.csv --model-size 6MB --compute-time 25ms";
  const std::string bandwidth = std::string{"optimize bandwidth"} + kMlp;
  for (const auto& [command, flag, value, key] :
       {std::tuple<std::string, std::string, std::string, std::string>{
            "traffic examples/flows.csv --cluster examples/cluster.yml", "backend", "queueing",
            "time_ns"},
        {"synthesize all-gather --cluster examples/mesh.yml --effort fast", "size", "1MiB",
         "time_ns"},
        {"storage examples/storage/imagenet.yml --set training.epochs=1", "seed", "2", "time_ns"},
        {overlay, "design", "mst", "simulated_cycle_time_ns"},
        {bandwidth, "effort", "fast", "time_ns"}}) {
    ASSERT_EQ(sweep(fmt::format("{} --vary {}={} --force", command, flag, value)).status, 0)
        << command;
    const Finished alone = astra(fmt::format("{} --{} {} --json", command, flag, value));
    EXPECT_EQ(std::stod(column("time_ns").at(0)),
              std::stod(parse_json(alone.out, "").find(key)->text))
        << command;
  }
}

TEST(Flags, AnOutputIsMarkedAsOneSoThatASweepNumbersItsFiles) {
  for (const Command& command : all_commands()) {
    for (const auto& [key, unused] : command.flags) {
      if (key.name != "output" && !key.help.starts_with("Writes")) continue;
      EXPECT_EQ(key.role, SettingKey::Role::output) << command.name << " --" << key.name;
    }
  }
}

TEST_F(Sweep, TheRowsOfASynthesisAndOfTrafficCountTheHardware) {
  scratch_.write("ring.yml", "network: [{topology: ring, size: 4, bandwidth: 1 GB/s}]\n");
  scratch_.write("flow.csv", "src,dst,bytes,start_ns\n0,1,1000,0\n");
  for (const std::string command : {"synthesize all-gather --size 1MiB", "traffic flow.csv"}) {
    ASSERT_EQ(sweep(command + " --cluster ring.yml --vary npus=4,5 --force").status, 0);
    EXPECT_THAT(column("nics"), ElementsAre("8", "10")) << command;
  }
}

TEST_F(Sweep, TheBestPlanOfAPointIsShownWholeAndItsCommandRuns) {
  const Finished run = sweep(
      "optimize parallelism --workload llama3-8b --cluster dgx-h100 --npus 4 --global-batch 2 "
      "--seq-len 512 --set model.layers=2 --vary plan.cp=2");
  EXPECT_THAT(run.out, AllOf(HasSubstr("TP  CP  PP  DP"), Not(HasSubstr("EP"))));
  const std::string command = column("command").at(0);
  ASSERT_TRUE(command.starts_with("astra "));
  const Value again = parse_json(astra(command.substr(6) + " --json").out, "");
  EXPECT_EQ(std::stod(again.find("time_ns")->text), std::stod(column("time_ns").at(0)));
}

TEST_F(Sweep, AFailedPointIsARowAndOnlyAllOfThemFailTheCommand) {
  const Finished some = sweep_mlp("--vary backend=flwo,flow");
  EXPECT_EQ(some.status, 0);
  EXPECT_THAT(some.out, AllOf(HasSubstr("1 ok, 1 failed"), HasSubstr("did you mean")));
  EXPECT_THAT(column("status"), ElementsAre("failed", "ok"));
  EXPECT_THAT(column("reason"), ElementsAre(HasSubstr("flwo"), ""));
  EXPECT_EQ(sweep_mlp("--vary backend=flwo,folw --force").status, 1);
  EXPECT_THAT(column("status"), ElementsAre("failed", "failed"));
}

TEST_F(Sweep, RefusesAWrongNameBeforeAnyWork) {
  for (const auto& [flags, message] :
       {std::pair{"--vary backedn=flow", R"(did you mean "backend")"},
        {"--vary plan.ttp=1", "plan.tp"},
        {"--vary cluster.network.node.bandwith=1GB/s", R"(did you mean "bandwidth")"},
        {"--vary cluster.network.noed.size=2", R"(did you mean "node")"},
        {"--vary topology=ring,torus", "cluster.network.DIMENSION.topology"},
        {"--vary node.bandwidth=1GB/s", "cluster.network.DIMENSION.bandwidth"},
        {"--vary seed=1 --set cluster.nmae=x", "cluster.name"},
        {"--vary npus=4 --vary gpus=8", "varied twice"},
        {"--vary npus=4 --vary npus=8", "two columns"},
        {"--vary threads=1,2", "cannot be part"},
        {"--vary seed=1 --froce", "did you mean --force"},
        {"--vary seed=1 --part 3/2", "--part"},
        {"--vary seed", "NAME=A,B"},
        {"", "nothing is varied"}}) {
    const Finished run = sweep_mlp(flags);
    EXPECT_NE(run.status, 0) << flags;
    EXPECT_THAT(run.err, HasSubstr(message)) << flags;
  }
  EXPECT_THAT(sweep("collective barrier --cluster dgx-h100 --vary tp=1,2").err,
              HasSubstr("does not apply"));
  EXPECT_EQ(sweep("--cluster dgx-h100 --vary npus=8,16").status, 2) << "no workload";
  EXPECT_FALSE(std::filesystem::exists("t.csv"));
}

TEST_F(Sweep, KeepsTheTableOfChangedInputsUnlessForced) {
  const std::string flags = "--scenario examples/scenario.yml --vary compute-scale=1,2";
  ASSERT_EQ(sweep(flags).status, 0);
  EXPECT_THAT(sweep(flags + " --threads 1").out, HasSubstr("2 done before"));
  const std::string before = read_text("t.csv");
  const double time_before = std::stod(column("time_ns").at(0));
  scratch_.write("examples/cluster.yml", read_text("examples/cluster.yml") +
                                             "slow_links: [fabric.leaf0:fabric.spine0=0.1]\n");
  EXPECT_THAT(sweep(flags).err, HasSubstr("--force"));
  EXPECT_EQ(read_text("t.csv"), before);
  EXPECT_EQ(sweep(flags + " --force").status, 0);
  EXPECT_GT(std::stod(column("time_ns").at(0)), time_before);
  EXPECT_THAT(astra("sweep " + flags + " --force --output examples/cluster.yml").err,
              HasSubstr("replace an input"));
}

TEST_F(Sweep, AfterAKillTheSameCommandGivesTheSameBytes) {
  const std::string flags = "--vary compute-scale=1..5 --rank-table r.csv --threads 2";
  ASSERT_EQ(sweep_mlp(flags).status, 0);
  const std::string whole = read_text("t.csv");
  // The second point never ends, since nobody reads its file, and the others pass it.
  for (const char* name : {"t.csv", "r.1.csv", "r.2.csv"})
    ASSERT_TRUE(std::filesystem::remove(name));
  ASSERT_EQ(::mkfifo("r.2.csv", 0600), 0);
  scratch_.write("t.csv", "");
  const pid_t child = ::fork();
  if (child == 0) ::_exit(sweep_mlp(flags).status);
  for (int wait = 0; wait < 6000 && std::ranges::count(read_text("t.csv"), '\n') < 5; ++wait) {
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
  ::kill(child, SIGKILL);
  ::waitpid(child, nullptr, 0);
  std::filesystem::remove("r.2.csv");
  EXPECT_THAT(sweep_mlp(flags).out, HasSubstr("4 done before"));
  EXPECT_EQ(read_text("t.csv"), whole);
  EXPECT_THAT(read_text("r.1.csv"), Not(read_text("r.2.csv")));
}

TEST_F(Sweep, AMergeNamesWhatIsMissingAndTheSweepFinishesIt) {
  const std::string flags = "--vary compute-scale=1..3";
  ASSERT_EQ(astra("sweep " + flags + kMlp + " --part 1/3 --output one.csv").status, 0);
  const Finished merge = sweep("--merge one.csv");
  EXPECT_EQ(merge.status, 1);
  EXPECT_THAT(merge.err, HasSubstr("lacks these points: 2-3"));
  EXPECT_THAT(sweep_mlp(flags).out, HasSubstr("3 ok; 1 done before"));
}

TEST_F(Sweep, APlanThatDoesNotFitIsNeverTheBest) {
  const Finished run = sweep(
      "--workload llama3-8b --cluster dgx-h100 --npus 2 --global-batch 2 "
      "--seq-len 512 --set model.layers=2 --vary cluster.npu.memory=1GiB,80GiB --tp 1 --json");
  EXPECT_THAT(column("fits_in_memory"), ElementsAre("false", "true"));
  const Value result = parse_json(run.out, "");
  ASSERT_EQ(result.find("best_points")->children.size(), 1);
  EXPECT_EQ(result.find("best_points")->children[0].find("point")->text, "2");
}

TEST_F(Sweep, TheReportHasLinesAHeatMapAndTheFrontAndKeepsLabelsAsText) {
  scratch_.write("study.yml", R"(
set: {workload: examples/mlp.txt, cluster: examples/cluster.yml, cluster.prices.npu: 1000 USD}
vary:
  npus: 4..16:x2
  how: {"<script>": {no-shortcuts: true}, plain: {}}
)");
  ASSERT_EQ(sweep("--study study.yml --report r.html").status, 0);
  std::ostringstream page;
  page << std::ifstream{"r.html"}.rdbuf();
  EXPECT_THAT(page.str(), AllOf(HasSubstr("time against npus"),
                                HasSubstr(R"(<table class="heat">)"), HasSubstr("Pareto front"),
                                HasSubstr("how: &lt;script&gt;"), Not(HasSubstr("=<script>"))));
  EXPECT_THAT(sweep("--study study.yml --maximize cost_dollars").out, HasSubstr("$16,000"));
  EXPECT_THAT(sweep("--study study.yml --maximize cost_dolars").err,
              HasSubstr("did you mean cost_dollars"));
}

TEST(SweepResults, AreTheScalarsOfAnyCommandByTheirRoles) {
  using ::testing::Pair;
  using enum Fact::Role;
  const Datum words = Datum(std::vector<std::string>{"--tp", "8"}).shown_as("astra x --tp 8");
  const Facts facts{
      {"time_ns", "time", 2500.0},
      {"none", "", nullptr},
      {"for people", 1},
      {"winner", "", Facts{{"tp", "", 8}, {"words", "", words}, {"time_ns", "", 1}}, opened},
      {"only", "", Rows{Facts{{"fits", "", true}}}, opened},
      {"group", "", Facts{{"a", "", 1}, {"b", "", 2, detail}}},
      {"rates_GBps", "", std::vector{1, 2}},
      {"tiers", "", Rows{Facts{{"reads", "", 1}}}},
      {"status", "", "fine"},
      {"asked", "", Facts{{"seed", "", 1}}, detail}};
  Warnings warnings;
  warnings.add(WarningCode::other, "a");
  warnings.add(WarningCode::other, "b");
  EXPECT_THAT(search::sweep::results_of(facts, warnings, std::vector<std::string>{"tp"}),
              ElementsAre(Pair("fits", "true"), Pair("group.a", "1"), Pair("rates_GBps.1", "1"),
                          Pair("rates_GBps.2", "2"), Pair("result.status", "fine"),
                          Pair("result.tp", "8"), Pair("time_ns", "2500"),
                          Pair("warnings", "a | b"), Pair("words", "astra x --tp 8")));
  EXPECT_THROW(static_cast<void>(
                   search::sweep::results_of(Facts{{"rows", "sizes", Rows(2), opened}}, {}, {})),
               UsageError);
}

TEST(SweepSlurm, ArraysKeepBelowMaxArraySize) {
  using ::testing::FieldsAre;
  EXPECT_THAT(search::sweep::task_arrays(std::vector<std::uint64_t>{0, 1, 2, 4, 5, 6, 17}, 5),
              ElementsAre(FieldsAre(0, "0-2,4"), FieldsAre(5, "0-1"), FieldsAre(15, "2")));
}

TEST(SweepSlurm, OptionsAreOneWordOrShellWords) {
  EXPECT_THAT(search::sweep::sbatch_words("comment=a b"), ElementsAre("--comment=a b"));
  EXPECT_THAT(search::sweep::sbatch_words("-p short --comment='a b'"),
              ElementsAre("-p", "short", "--comment=a b"));
  EXPECT_ANY_THROW(static_cast<void>(search::sweep::sbatch_words("array=1-3")));
}

TEST_F(Sweep, KnowsAModelsFolderAndAPathThatLooksLikeAQuantityForInputs) {
  std::filesystem::create_directory("8b");
  scratch_.write("8b/config.json", "base: llama3-8b\nlayers: 1");
  scratch_.write("run.yml", "workload: 8b\ncluster: dgx-h100\nnpus: 8\nplan: {global_batch: 8}");
  const std::string flags = "--scenario run.yml --vary compute-scale=1,2";
  EXPECT_THAT(sweep(flags + " --report 8b/config.json").err, HasSubstr("would replace an input"));
  ASSERT_EQ(sweep(flags).status, 0);
  scratch_.write("8b/config.json", "base: llama3-8b\nlayers: 2");
  EXPECT_THAT(sweep(flags).err, HasSubstr("--force"));
}

TEST_F(Sweep, KnowsTheInputsOfEveryPointThoughTheFirstFails) {
  for (const char* name : {"a", "b"}) {
    scratch_.write(fmt::format("{}.csv", name), read_text("examples/dragonfly.csv"));
    scratch_.write(fmt::format("{}.yml", name), fmt::format("network: [{{file: {}.csv}}]\n", name));
  }
  const std::string flags =
      "collective barrier --vary backend=flwo,flow --vary cluster=a.yml,b.yml";
  ASSERT_EQ(sweep(flags).status, 0);
  scratch_.write("b.csv", read_text("b.csv") + "\n");
  EXPECT_THAT(sweep(flags).err, HasSubstr("--force"));
}

TEST_F(Sweep, KnowsAFileThatOnlyALaterStepOfAnotherAxisReads) {
  scratch_.write("wan.yml", "network: [{name: wan, file: examples/dragonfly.csv}]\n");
  scratch_.write("b.csv", read_text("examples/dragonfly.csv"));
  const std::string flags =
      "collective barrier --vary cluster=examples/cluster.yml,wan.yml "
      "--vary cluster.network.wan.file=examples/dragonfly.csv,b.csv";
  ASSERT_EQ(sweep(flags).status, 0);
  EXPECT_THAT(column("status"), ElementsAre("failed", "failed", "ok", "ok"));
  scratch_.write("b.csv", read_text("b.csv") + "\n");
  EXPECT_THAT(sweep(flags).err, HasSubstr("--force"));
}

TEST_F(Sweep, KnowsTheFilesOfACommandsOwnFlagsAndOfItsOperand) {
  for (const auto& [flags, file] :
       {std::pair{"traffic examples/flows.csv --cluster examples/cluster.yml",
                  "examples/flows.csv"},
        {"optimize overlay --network examples/sites.csv --model-size 6MB --compute-time 25ms "
         "--design ring",
         "examples/sites.csv"}}) {
    const std::string line = fmt::format("{} --vary seed=1", flags);
    ASSERT_EQ(sweep(line + " --force").status, 0);
    scratch_.write(file, read_text(file) + "\n");
    EXPECT_THAT(sweep(line).err, HasSubstr("--force")) << flags;
  }
}

TEST_F(Sweep, WarnsOfRowsThatCannotBeCompared) {
  const std::string model = "--force --workload llama3-8b --cluster dgx-h100 ";
  EXPECT_THAT(sweep(model + "--vary npus=8,16 --vary micro-batch=1").err,
              HasSubstr("different batches"));
  // Twice the NPUs take a little longer over twice the batch, and so train more in a second.
  const Value ranked = json_of(sweep(model + "--vary npus=8,16 --vary micro-batch=1 --json"));
  EXPECT_EQ(number(ranked.find("best_points")->children.front(), "npus"), 16);
  EXPECT_EQ(sweep(model + "--vary npus=8,16 --global-batch 16").err, "");
  EXPECT_THAT(sweep(model + "--npus 8 --vary cluster.network.rail.size=1,2").err,
              HasSubstr("npus overrides cluster.network.rail.size"));
}

}  // namespace
}  // namespace astra::testing
