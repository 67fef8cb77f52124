#include <fstream>
#include <map>
#include <set>

#include <gmock/gmock.h>

#include "astra_core/io/csv.hpp"
#include "astra_core/io/document.hpp"
#include "astra_core/io/file.hpp"
#include "astra_core/printable.hpp"
#include "simulation/settings/resolve.hpp"
#include "simulation/simulate.hpp"
#include "tests/support/sanitizers.hpp"
#include "tests/tools/run_astra.hpp"
#include "tools/html/charts.hpp"
#include "tools/output/simulation.hpp"
#include "tools/report/writers.hpp"
#include "workloads/chakra/writer.hpp"
#include "workloads/program_builder.hpp"

namespace astra::testing {

using namespace workloads;
using namespace simulation;
using namespace tools;

namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

const Value& entry_at(const Value& map, std::string_view key) {
  const Value* value = map.find(key);
  if (value == nullptr) throw std::out_of_range{std::string{key}};
  return *value;
}

double figure_at(const Value& map, std::string_view key) {
  return std::stod(entry_at(map, key).text);
}

std::vector<std::string> cells_of(const std::string& path, std::string_view column) {
  const CsvTable table{read_text(path), path, {&column, 1}};
  std::vector<std::string> cells(table.row_count());
  for (std::size_t row = 0; row < cells.size(); ++row) {
    cells[row] = table.field(row, table.column(column)).text;
  }
  return cells;
}

std::vector<double> figures_of(const std::string& path, std::string_view column) {
  std::vector<double> figures;
  for (const std::string& cell : cells_of(path, column)) figures.push_back(std::stod(cell));
  return figures;
}

std::vector<Value> events_of(const std::string& path, std::string_view phase) {
  const Value trace = parse_json(read_text(path), path);
  std::vector<Value> events = entry_at(trace, "traceEvents").children;
  std::erase_if(events, [&](const Value& event) { return entry_at(event, "ph").text != phase; });
  return events;
}

std::string page_at(const std::string& path) {
  std::ostringstream page;
  page << std::ifstream{path}.rdbuf();
  return page.str();
}

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1))
    ++count;
  return count;
}

/// Four NPUs on a switch, with 1 byte a nanosecond each and no latency. Each computes for 1 ms and
/// joins a ring all-reduce of 4 MB, in which it sends 2 * 3/4 * 4 MB for 6 ms.
class Explain : public BesideExamples {
 protected:
  Explain() {
    scratch_.write("star.yml",
                   "network: [{name: hub, size: 4, bandwidth: 1 GB/s, latency: 0 ns}]\n"
                   "collectives: {algorithm: one-way-ring, chunks: 1}\n");
    write_step("sum");
  }

  static void write_step(std::string_view name) {
    Workload workload;
    const std::uint32_t all = add_group_of_all(workload, 4);
    for (int rank = 0; rank < 4; ++rank) {
      ProgramBuilder builder;
      builder.collective(name, CollectiveKind::all_reduce, 4_MB, all,
                         {builder.compute("work", 1ms)});
      builder.add_rank_to(workload);
    }
    write_chakra(workload, "step");
  }

  static Finished run(const std::string& flags) {
    return astra("simulate --workload step --groups step.json --cluster star.yml " + flags);
  }

  static std::string output(const std::string& flags) {
    const Finished finished = run(flags);
    EXPECT_EQ(finished.status, 0) << flags << '\n' << finished.err;
    return finished.out;
  }

  static Value json(const std::string& flags) {
    return parse_json(output(flags + " --json"), "output");
  }
};

TEST_F(Explain, JsonHasABoundACriticalPathThatAddsUpAndABottleneck) {
  const Value result = json("");

  EXPECT_NEAR(figure_at(result, "lower_bound_ns"), 7e6, 1);
  EXPECT_EQ(entry_at(result, "breakdown").children.size(), 4);
  const Value& path = entry_at(result, "critical_path");
  double sum = 0;
  for (const Value& part : path.children)
    sum += part.key.ends_with("_ns") ? std::stod(part.text) : 0;
  EXPECT_EQ(sum, 7e6);
  EXPECT_EQ(figure_at(path, "compute_ns"), 1e6);
  const std::map<std::string, std::string> longest{
      {"by_kind", "all-reduce"}, {"by_dimension", "hub"}, {"by_operation", "sum"}};
  for (const auto& [list, name] : longest) {
    const Value& first = entry_at(path, list).children.at(0);
    EXPECT_EQ(entry_at(first, "name").text, name);
    EXPECT_EQ(figure_at(first, "time_ns"), 6e6);
  }
  EXPECT_EQ(entry_at(entry_at(result, "bottleneck"), "cause").text, "dimension");
  EXPECT_EQ(result.find("what_ifs"), nullptr);
}

TEST_F(Explain, WhatIfsAreRankedByTheirGain) {
  const Value result = json("--what-if");
  std::vector<double> times;
  for (const Value& what_if : entry_at(result, "what_ifs").children) {
    times.push_back(figure_at(what_if, "time_ns"));
  }

  // A free network, twice the bandwidth, compute twice as fast, no latency.
  EXPECT_THAT(times, ElementsAre(DoubleNear(1e6, 1), 4e6, 6.5e6, 7e6));
  EXPECT_THAT(output("--what-if"), ContainsRegex("twice the bandwidth on hub +4 ms +-42.9%"));
}

TEST_F(Explain, AWorkloadThatStatesItsTimesSaysThatTheyIgnoreTheNpu) {
  const std::string run = "simulate --cluster dgx-h100 --npus 8 --workload ";
  const auto note = HasSubstr("ignores the cluster's NPU (H100)");

  EXPECT_THAT(astra(run + "examples/mlp.txt").out, note);
  EXPECT_THAT(astra(run + "examples/mlp.txt --json").out, note);
  EXPECT_THAT(astra(run + "llama3-8b --tp 2 --global-batch 4").out, ::testing::Not(note));
}

TEST_F(Explain, TheSummaryTheTilesAndTheBarsShowOneRank) {
  // The first stage ends the step, but the last has nearly all the layers.
  const Finished run = astra(
      "simulate --workload llama3-8b --set model.layers=8 --cluster dgx-h100 --npus 2 --pp 2 "
      "--global-batch 8 --seq-len 32768 --set plan.first_chunk_layers=1 --report step.html");

  EXPECT_THAT(run.out, HasSubstr("Where it goes on rank 1 "));
  EXPECT_THAT(page_at("step.html"),
              AllOf(HasSubstr("s on rank 1<"), HasSubstr("On rank 1, the busiest")));
}

TEST_F(Explain, TheSummaryIsShortAndNamesTheBoundAndTheBottleneck) {
  EXPECT_THAT(output(""), AllOf(HasSubstr("lower bound 7 ms"), HasSubstr("bandwidth of hub")));
  for (const std::string workload : {"examples/mlp.txt", "llama3-8b"}) {
    const Finished large = astra("simulate --cluster dgx-h100 --npus 64 --workload " + workload);
    EXPECT_THAT(large.out, AllOf(HasSubstr("lower bound"), HasSubstr("Bottleneck"))) << large.err;
    EXPECT_LE(occurrences(large.out, "\n"), 28) << large.out;
  }
}

TEST_F(Explain, TablesAreRightWithShortcutsAndWithout) {
  for (const std::string shortcuts : {"", "--no-shortcuts"}) {
    output("--links l.csv --rank-table r.csv --collective-table c.csv " + shortcuts);

    EXPECT_EQ(figures_of("l.csv", "bytes"), std::vector<double>(8, 6e6));
    EXPECT_THAT(figures_of("l.csv", "bandwidth_GBps"), Each(1));
    EXPECT_THAT(figures_of("l.csv", "in_use_ns"), Each(6e6));
    EXPECT_THAT(figures_of("l.csv", "in_use_share"), Each(DoubleNear(6.0 / 7, 1e-5)));
    EXPECT_THAT(cells_of("l.csv", "dimension"), Each("hub"));
    EXPECT_THAT(figures_of("r.csv", "npu"), ElementsAre(0, 1, 2, 3));
    EXPECT_THAT(figures_of("r.csv", "exposed_communication_ns"), Each(6e6));
    EXPECT_THAT(figures_of("c.csv", "mean_time_ns"), ElementsAre(6e6));
    EXPECT_THAT(figures_of("c.csv", "slowdown"), ElementsAre(1));
    EXPECT_THAT(figures_of("c.csv", "busbw_GBps"), ElementsAre(1));
  }
}

TEST_F(Explain, TwoCollectivesOnTheSameLinksEachSlowDownTwofold) {
  Workload workload;
  add_group_of_all(workload, 4);
  workload.groups.push_back({"second", {0, 1, 2, 3}});
  for (int rank = 0; rank < 4; ++rank) {
    ProgramBuilder builder;
    builder.collective("one", CollectiveKind::all_reduce, 4_MB, 0);
    builder.collective("two", CollectiveKind::all_reduce, 4_MB, 1);
    builder.add_rank_to(workload);
  }
  write_chakra(workload, "step");

  output("--collective-table c.csv");

  EXPECT_THAT(figures_of("c.csv", "slowdown"), ElementsAre(2, 2));
}

TEST_F(Explain, TheTimelineShowsTheRanksAskedForAndTheLoad) {
  output("--timeline t.json --timeline-ranks 1,2-3");

  std::set<std::string> processes;
  for (const Value& span : events_of("t.json", "X")) {
    processes.insert(entry_at(span, "pid").text);
    const bool is_sum = entry_at(span, "name").text == "sum";
    EXPECT_EQ(figure_at(span, "ts"), is_sum ? 1000 : 0);
    EXPECT_EQ(figure_at(span, "dur"), is_sum ? 6000 : 1000);
  }
  EXPECT_EQ(processes.size(), 3);
  const std::vector<Value> loads = events_of("t.json", "C");
  EXPECT_EQ(figure_at(entry_at(loads.at(0), "args"), "% in use"), 0);
  EXPECT_EQ(figure_at(entry_at(loads.at(loads.size() / 2), "args"), "% in use"), 100);
  EXPECT_THAT(run("--timeline t.json --timeline-ranks 4").err, HasSubstr("no rank 4"));
  EXPECT_EQ(run("--timeline-ranks 1").status, 2);
}

TEST_F(Explain, TheTimelineJoinsASendToItsReceiveAndMarksThePathAcrossBoth) {
  Workload workload;
  ProgramBuilder sender;
  sender.send("out", {1, 0}, 2_MB, {sender.compute("make", 1ms)});
  sender.add_rank_to(workload);
  ProgramBuilder receiver;
  receiver.compute("use", 1ms, {receiver.receive("in", {0, 0}, 2_MB)});
  receiver.add_rank_to(workload);
  write_chakra(workload, "pair");

  ASSERT_EQ(astra("simulate --workload pair --cluster star.yml --timeline t.json").status, 0);

  const Value start = events_of("t.json", "s").at(0);
  const Value finish = events_of("t.json", "f").at(0);
  EXPECT_EQ(figure_at(start, "id"), figure_at(finish, "id"));
  EXPECT_NE(figure_at(start, "pid"), figure_at(finish, "pid"));
  EXPECT_EQ(figure_at(start, "ts"), 1000);
  EXPECT_NEAR(figure_at(finish, "ts"), 3000, 0.002);
  std::vector<std::string> path;
  for (const Value& span : events_of("t.json", "X")) {
    if (entry_at(span, "cat").text == "critical path") path.push_back(entry_at(span, "name").text);
  }
  EXPECT_THAT(path, ElementsAre("make", "out", "use"));
}

TEST_F(Explain, ANodesNameStaysTextInEveryOutput) {
  write_step("=1+1</script><script>\"\xff");

  const Value result = json("--collective-table c.csv --timeline t.json --report r.html");

  const std::string shown = "=1+1</script><script>\"\uFFFD";
  const Value& operations = entry_at(entry_at(result, "critical_path"), "by_operation");
  EXPECT_EQ(entry_at(operations.children.at(0), "name").text, shown);
  EXPECT_THAT(cells_of("c.csv", "name"), ElementsAre("'" + shown));
  EXPECT_EQ(entry_at(events_of("t.json", "X").back(), "name").text, shown);
  const std::string page = page_at("r.html");
  EXPECT_EQ(printable(page), page);
  EXPECT_EQ(occurrences(page, "<script>"), 1);
  EXPECT_EQ(occurrences(page, "</script>"), 1);
  EXPECT_THAT(page, HasSubstr("=1+1&lt;/script&gt;&lt;script&gt;&quot;\uFFFD"));
}

TEST_F(Explain, TheReportHasTheAnswerEachLinkAndTheCommandWhateverTheThreads) {
  output("--report one.html --threads 1");
  output("--report two.html --threads 2");

  const std::string page = page_at("one.html");
  EXPECT_EQ(page, page_at("two.html"));
  EXPECT_THAT(page, AllOf(HasSubstr("A step takes <b>7 ms</b>"), HasSubstr("4 ms (-42.9%)"),
                          HasSubstr("astra simulate --workload step --groups step.json"),
                          Not(HasSubstr("://"))));
  EXPECT_EQ(occurrences(page, "<path "), 8);
}

TEST_F(Explain, NoOutputReplacesAnInputOrAnotherOutput) {
  scratch_.write("old.json", output("--json"));
  std::filesystem::create_symlink("step.2.et", "alias");
  for (const std::string input : {"star.yml", "step.json", "./step.3.et", "alias", "old.json"}) {
    const auto size = std::filesystem::file_size(input);
    EXPECT_THAT(run("--baseline old.json --links " + input).err, HasSubstr("replace an input"));
    EXPECT_EQ(std::filesystem::file_size(input), size);
  }
  std::filesystem::create_symlink("out", "to-out");
  EXPECT_THAT(run("--links ./out --report to-out").err, HasSubstr("writes this file too"));
  EXPECT_FALSE(std::filesystem::exists("out"));
  output("--links /dev/null --report /dev/null");
}

TEST_F(Explain, AnUnwritablePathFailsBeforeTheWorkloadIsRead) {
  scratch_.write("step.0.et", "");
  for (const std::string path : {"nowhere/t.json", "examples", "star.yml/t.json"}) {
    const Finished finished = run("--timeline " + path);
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.err, HasSubstr(path + ": cannot be written"));
  }
}

TEST_F(Explain, ABaselineShowsWhatChangedInEveryForm) {
  scratch_.write("old.json", output("--json"));
  const std::string faster = "--baseline old.json --set cluster.network.hub.bandwidth=2GB/s";

  const Value result = json(faster + " --report r.html");

  const Value& baseline = entry_at(result, "baseline");
  EXPECT_EQ(figure_at(baseline, "time_ns"), 7e6);
  EXPECT_EQ(figure_at(baseline, "speedup"), 1.75);
  EXPECT_EQ(figure_at(entry_at(baseline, "critical_path"), "communication_ns"), 6e6);
  const std::vector<Value>& changed = entry_at(baseline, "changed_settings").children;
  ASSERT_EQ(changed.size(), 1);
  EXPECT_EQ(entry_at(changed[0], "key").text, "cluster.network.hub.bandwidth");
  EXPECT_THAT(output(faster), AllOf(HasSubstr("-42.9%"), HasSubstr("hub.bandwidth")));
  EXPECT_THAT(page_at("r.html"), AllOf(HasSubstr("-42.9% from 7 ms"), HasSubstr("-50.0%")));
}

TEST_F(Explain, ABaselineThatIsNoResultIsRefusedByName) {
  for (const std::string_view text : {"", "Step time 7 ms", "[]", "{}", R"({"time_ns": -1})",
                                      R"({"time_ns": 1, "breakdown": 2})"}) {
    scratch_.write("old.json", text);
    const Finished finished = run("--baseline old.json");
    EXPECT_EQ(finished.status, 1) << text;
    EXPECT_THAT(finished.err, HasSubstr("old.json")) << text;
  }
}

TEST(GangTimeline, ShowsItsSlowestMemberAsThatRankRunsWithoutGangs) {
  if (kIsSanitized) GTEST_SKIP() << "gangs are formed only in long runs";
  const Settings settings = resolve_settings(std::to_array<Option>({{"workload", "llama3-405b"},
                                                                    {"cluster", "dgx-h100"},
                                                                    {"npus", "1024"},
                                                                    {"tp", "8"},
                                                                    {"pp", "16"},
                                                                    {"global-batch", "192"},
                                                                    {"speed-spread", "5%"}}));
  const Result ganged = simulate(settings, {.timeline = true, .most_spans = 20'000});
  ASSERT_EQ(ganged.gang_size, 8);
  const Timeline& timeline = *ganged.explanation.timeline;
  EXPECT_FALSE(timeline.complete);
  const RankTimeline& shown = timeline.ranks.front();
  EXPECT_EQ(shown.stands_for, 1);

  const Result apart = simulate(settings, {.timeline = true, .ranks = {shown.rank}});
  const RankTimeline& exact = apart.explanation.timeline->ranks.front();
  ASSERT_EQ(shown.spans.size(), exact.spans.size());
  const auto ends = [](const RankTimeline& rank) {
    std::vector<Time> times = each(rank.spans, [](const Span& span) { return span.end; });
    std::ranges::sort(times);
    return times;
  };
  const std::vector<Time> ours = ends(shown);
  const std::vector<Time> theirs = ends(exact);
  Time worst{};
  for (std::size_t at = 0; at < ours.size(); ++at) {
    worst = std::max(worst, std::chrono::abs(ours[at] - theirs[at]));
  }
  EXPECT_LT(worst, ganged.jobs.front().time() / 1000);
}

TEST(Report, StaysUnderFiveMegabytesWhateverTheRanksLinksAndNames) {
  if (kIsSanitized) GTEST_SKIP() << "it tests a size, and smaller pages run the same code";
  constexpr std::uint32_t kRanks = 131'072;
  constexpr std::uint32_t kSpans = 100'000;
  const Time step = kSpans * 1ms;
  Result result{.jobs = {{.ranks = std::vector(kRanks, RankResult{step, step})}}};
  Explanation& explanation = result.explanation;
  explanation.axes = {{"rail", kRanks}};
  for (std::uint32_t npu = 0; npu < kRanks; ++npu) {
    explanation.links.push_back(
        {std::to_string(npu), "rail.leaf" + std::to_string(npu / 32), 0, 1_GBps, 1e9, 1s});
  }
  Timeline timeline{.ranks = {{.tracks = {"compute"}}}};
  for (std::uint32_t span = 0; span < kSpans; ++span) {
    // The long spans stay apart, and the short ones are merged.
    const Time start = span < kSpans / 10 ? span * 9ms : 90s + ((span - (kSpans / 10)) * 100us);
    timeline.names.push_back(std::to_string(span) + std::string(200, '<'));
    timeline.ranks[0].spans.push_back({span, 0, OpKind::compute, true, start, start + 100us});
  }
  explanation.timeline = std::move(timeline);

  const Settings settings = resolve_settings(std::array{Option{"cluster", "dgx-h100"}});
  result.network_in_use = settings.cluster.network;
  result.axes = {{"nvlink"}, {"rail"}};
  const Report report = simulation_report(settings, kept(std::move(result)), std::nullopt);
  const std::string page = html_document(report_page(report, no_progress));

  EXPECT_LT(page.size(), 5'000'000);
  EXPECT_THAT(page, AllOf(HasSubstr("131,072 links"), HasSubstr("are drawn as one")));
}

TEST(HeatStrip, KeepsOneHotShareAmongThousands) {
  std::vector<double> shares(10'000);
  shares[4'321] = 1;

  EXPECT_EQ(occurrences(heat_strip(shares, {}).markup, HeatScale{}.class_of(1)), 1);
}

TEST_F(Explain, ABaselineShowsABatchThatGrewWithTheCluster) {
  const std::string line = "simulate --workload llama3-8b --cluster dgx-h100 --npus ";
  scratch_.write("old.json", astra(line + "16 --json").out);
  EXPECT_THAT(astra(line + "32 --baseline old.json").out, HasSubstr("plan.global_batch"));
}

}  // namespace
}  // namespace astra::testing
