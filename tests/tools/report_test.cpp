// What all commands share: the forms of a report, and cancelling.

#include "tools/report/report.hpp"

#include <algorithm>
#include <fstream>
#include <limits>
#include <stop_token>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "astra_core/io/file.hpp"
#include "tests/tools/run_astra.hpp"
#include "tools/command.hpp"
#include "tools/report/writers.hpp"

namespace astra::testing {

using namespace simulation;
using namespace tools;

namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

using Json = nlohmann::ordered_json;

std::string json_text_of(const Report& report) {
  std::ostringstream out;
  write_json(report, out);
  return out.str();
}

TEST(ReportJson, IsWhatTheLibraryWouldWrite) {
  const std::vector<Datum> mixed{1, 2.5, Facts{{"b\"", "", nullptr}}};
  Report report{.facts = {{"a", "", mixed},
                          {"none", "", Rows{}},
                          {"absent", "", std::optional<int>{}},
                          {"only for people", 1},
                          {"empty", "", Facts{}},
                          {"time_ns", "", Time{1500}},
                          {"c", "", "é\n"}}};
  report.warnings.add(WarningCode::poor_fit, "far off");
  const Json whole = Json::parse(R"({"schema": 1, "warnings": ["far off"],
      "warning_codes": ["poor-fit"], "a": [1, 2.5, {"b\"": null}], "none": [], "empty": {},
      "time_ns": 1.5, "c": "é\n"})");
  EXPECT_EQ(json_text_of(report), whole.dump(2) + '\n');
}

TEST(ReportJson, HasAnArrayOnOneLine) {
  const std::vector<double> values{0, 0, 1.5, 1e21, std::numeric_limits<double>::infinity(), 2};
  const RankArray array{values.size(), [&](std::size_t rank) { return values[rank]; }};
  const Report report{.facts = {{"finish_ns", "finish", array}}};
  EXPECT_THAT(json_text_of(report), HasSubstr("\"finish_ns\": [0.0,0.0,1.5,1e+21,null,2.0]\n"));
}

TEST(ReportJson, KeepsEveryValueOfAnArrayThatIsWrittenInPieces) {
  const RankArray array{20'000, [](std::size_t rank) { return static_cast<double>(rank) / 8; }};
  const Report report{.facts = {{"by_rank", "by rank", array}}};
  const Json read = Json::parse(json_text_of(report))["by_rank"];
  ASSERT_EQ(read.size(), 20'000);
  for (std::size_t rank = 0; rank < read.size(); ++rank)
    ASSERT_EQ(read[rank].get<double>() * 8, rank);
}

TEST(ReportCsv, HasAColumnForEachKeyOfAnyRow) {
  const Rows rows{Facts{{"a", "", 1}, {"b", "", Facts{{"c", "", "=x"}}}, {"for people", 1}},
                  Facts{{"a", "", nullptr}, {"d", "", std::vector{2, 3}}}};
  const Report report{.facts = {{"rows", "", rows}}, .main_table = "rows"};
  EXPECT_EQ(report_csv(report), "a,b.c,d.1,d.2\n1,'=x,,\n,,2,3\n");
}

/// Two sites, one of which has no share.
Report sites_report() {
  const Rows sites{Facts{{"name", "site", "Zürich"}, {"cp", "CP", 1}, {"size_bytes", "size", 2048}},
                   Facts{{"name", "site", "<{x}>"},
                         {"cp", "CP", 1},
                         {"size_bytes", "size", 1},
                         {"use", "use", 0.125, unit::share}}};
  Report report{.title = "Title",
                .facts = {{"run", "run", Facts{{"time_ns", "step time", Time{1500us}}}},
                          {"sites", "sites", sites}}};
  report.line("Time", "{run.time_ns} for {}", "{sites}");
  report.line("Nothing", "");
  report.show("sites", {"Sites", {"name", "cp=1", "size_bytes", "use"}});
  report.next("--more");
  report.tile("run.time_ns", "of one");
  return report;
}

TEST(ReportText, HasItsLinesAndItsTablesInTheirUnits) {
  EXPECT_EQ(report_text(sites_report()),
            "Title\n"
            "Time           1.5 ms for {sites}\n"
            "\n"
            "Sites      size    use\n"
            "  Zürich  2 KiB\n"
            "  <{x}>     1 B  12.5%\n"
            "\n"
            "Next           --more\n");
}

TEST(ReportText, SaysHowManyRowsItLeavesOutAndWrapsLongLines) {
  Report report;
  report.show(Rows(5, Facts{{"count", 1234}}), {.most = 1});
  report.line("Long", "{} {}", std::string(80, 'a'), std::string(90, 'b'));
  EXPECT_EQ(report_text(report),
            "count\n1,234\n  and 4 more, which --json lists\n\nLong           " +
                std::string(80, 'a') + '\n' + std::string(15, ' ') + std::string(90, 'b') + '\n');
}

TEST(ReportPage, HasTheSameFiguresAsTheText) {
  EXPECT_THAT(report_page(sites_report(), no_progress).body.markup,
              AllOf(HasSubstr("<span>Step time</span><b>1.5 ms</b>"), HasSubstr("<dd>1.5 ms for"),
                    HasSubstr("&lt;{x}&gt;</td>"), HasSubstr(">12.5%<"), Not(HasSubstr("CP")),
                    Not(HasSubstr("--more"))));
}

TEST(ReportFacts, AreDescribedOnceEach) {
  const auto line = [](const FactDescription& fact) {
    return fmt::format("{}|{}|{}", fact.path, fact.label, fact.unit);
  };
  EXPECT_THAT(each(describe_facts(sites_report().facts), line),
              ::testing::ElementsAre("run|run|", "run.time_ns|step time|ns", "sites|sites|",
                                     "sites[].name|site|", "sites[].cp|CP|",
                                     "sites[].size_bytes|size|bytes", "sites[].use|use|share"));
}

TEST(ReportPage, OpensWithItsCommandItsAccuracyAndItsWarnings) {
  Report report{.title = "Title", .accuracy = "a fit", .command = "astra x <y"};
  report.note("figures");
  report.warnings.add(WarningCode::assumed, "<b>assumed");
  const Page page = report_page(report, no_progress);
  EXPECT_EQ(page.title, "Title");
  EXPECT_THAT(page.body.markup,
              ::testing::ContainsRegex("astra x &lt;y.*a fit.*&lt;b&gt;assumed.*figures"));
}

class Reports : public BesideExamples {
 protected:
  /// Two switches with 1 GB/s and no latency, so that a megabyte takes a millisecond.
  Reports() {
    scratch_.write("four.yml",
                   "network: [{name: in, topology: switch, size: 4, bandwidth: 1 GB/s, latency: 0 "
                   "ns}]\nprices: {npu: 1000 USD}\n");
  }

  [[nodiscard]] static std::string written(const std::string& line, const std::string& file) {
    const Finished run = astra(line + " --report " + file);
    EXPECT_EQ(run.status, 0) << run.err;
    std::ostringstream text;
    text << std::ifstream{file}.rdbuf();
    return text.str();
  }
};

TEST_F(Reports, KeepTheWarningsOfTheirCommand) {
  EXPECT_THAT(
      written("synthesize all-gather --size 1MiB --cluster examples/mesh.yml --effort fast "
              "--compare never --unwind 2 --threads 1",
              "page.html"),
      AllOf(HasSubstr("--unwind changes nothing"), HasSubstr("verified on symbolic data"),
            HasSubstr("<code>astra synthesize all-gather --cluster examples/mesh.yml --size "
                      "1MiB --effort fast --compare never --unwind 2</code>")));
}

TEST_F(Reports, AsATableOfAStepTakeNoFurtherSimulations) {
  const std::string line = "simulate --workload examples/mlp.txt --cluster four.yml --report ";
  EXPECT_EQ(json_of(line + "step.CSV").find("what_ifs"), nullptr);
  EXPECT_NE(json_of(line + "step.html").find("what_ifs"), nullptr);
  EXPECT_THAT(read_text("step.CSV"), StartsWith("time_ns,lower_bound_ns,"));
}

TEST_F(Reports, AreAChartOrATableByTheirFilesEnding) {
  const std::string line = "collective all-gather --size 4MB,8MB --cluster four.yml";
  EXPECT_THAT(written(line, "chart.svg"),
              AllOf(StartsWith("<svg xmlns="), HasSubstr(">Bus bandwidth<")));
  EXPECT_THAT(written(line + " --chart time", "chart.SVG"), HasSubstr(">Lower bound<"));
  EXPECT_THAT(written(line, "rows.csv"),
              AllOf(StartsWith("size_bytes,time_ns,"), HasSubstr("\n8000000,6000000.0,")));
  EXPECT_THAT(error_of(line + " --chart 3 --report chart.svg"),
              HasSubstr("1 (Bus bandwidth), 2 (Time)"));
  EXPECT_EQ(astra(line + " --chart 1").status, 2);
}

TEST_F(Reports, OfASweepNameNoBestAmongPointsThatDoDifferentWork) {
  const std::string line =
      "sweep collective all-gather --cluster four.yml --vary size=4MB,8MB --output t.csv";
  EXPECT_THAT(written(line, "page.html"),
              AllOf(HasSubstr("none is the best"), Not(HasSubstr("Best points"))));
  EXPECT_THAT(written(line + " --maximize busbw_GBps", "page.html"),
              HasSubstr("The best point is"));
}

TEST_F(Reports, OfASweepAreTheSameAfterAMerge) {
  const auto after_command = [](const std::string& page) {
    return page.substr(page.find("<dt>Accuracy"));
  };
  const std::string line =
      "sweep collective all-gather --size 4MB --cluster four.yml --vary seed=1,2";
  ASSERT_EQ(astra(line + " --output t.csv").status, 0);
  EXPECT_EQ(after_command(written(line + " --output t.csv", "resumed.html")),
            after_command(written("sweep --merge t.csv --output copy.csv", "merged.html")));
}

TEST_F(Reports, OfASweepBreakTiesByCostAndLabelThePoints) {
  const std::string line =
      "sweep collective all-gather --cluster four.yml --size 4MB --vary "
      "cluster.prices.npu=3000USD,1000USD,2000USD --output t.csv";
  EXPECT_THAT(written(line, "page.html"),
              HasSubstr("The best point is <b>cluster.prices.npu=1000USD"));
  EXPECT_THAT(written(line, "chart.svg"),
              AllOf(HasSubstr(">$8,000<"), HasSubstr(">cluster.prices.npu=3000USD<")));
}

TEST_F(Reports, OfACollectiveShowEachLinkAndEachMessage) {
  ASSERT_EQ(astra("collective all-gather --size 4MB --cluster four.yml --algorithm one-way-ring "
                  "--chunks 1 --links links.csv --timeline messages.json")
                .status,
            0);
  // Each of four ranks passes three megabytes on to the next, one after another.
  EXPECT_THAT(read_text("links.csv"), HasSubstr(",1,3000000,in,3000000"));
  const Json trace = Json::parse(read_text("messages.json"));
  std::vector<std::string> messages;
  for (const Json& event : trace["traceEvents"]) {
    if (event["ph"] != "X") continue;
    EXPECT_EQ(event["dur"], 1000);
    EXPECT_EQ(event["args"]["size_bytes"], 1'000'000);
    messages.push_back(
        fmt::format("{} at {}", event["name"].get<std::string>(), event["ts"].get<int>()));
  }
  ASSERT_EQ(messages.size(), 12);
  EXPECT_EQ(messages[2], "to rank 1 at 2000");
  EXPECT_EQ(messages[9], "to rank 0 at 0");
}

TEST_F(Reports, OfACollectiveHaveMessagesUnderAnyAlgorithm) {
  for (const char* algorithm :
       {"nccl", "auto", "ring", "direct", "tree", "halving-doubling", "in-network"}) {
    const Finished run =
        astra(fmt::format("collective all-reduce --size 1MiB --cluster dgx-h100 --npus 16 "
                          "--algorithm {} --timeline t.json --timeline-ranks 9",
                          algorithm));
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_THAT(read_text("t.json"),
                AllOf(HasSubstr("\"to rank "), HasSubstr("\"ranks_shown\":1,")))
        << algorithm;
  }
}

TEST_F(Reports, OfTrafficNeedNoPackets) {
  const std::string line = "traffic examples/flows.csv --cluster examples/cluster.yml --report ";
  ASSERT_EQ(astra(line + "r.csv").status, 0);
  EXPECT_THAT(read_text("r.csv"), HasSubstr("fabric"));
  EXPECT_THAT(written("traffic examples/flows.csv --cluster examples/cluster.yml", "r.html"),
              AllOf(HasSubstr("Last finish"), HasSubstr("--backend packet")));
}

TEST_F(Reports, OfInspectNameAProfileAsOne) {
  const std::string line = "inspect --workload examples/profile";
  EXPECT_THAT(astra(line).out, HasSubstr("profile: a PyTorch profile\n"));
  EXPECT_THAT(astra(line + " --json").out, HasSubstr(R"("format": "profile")"));
}

TEST_F(Reports, AreCancelledWithoutReadingTheRestOfATrace) {
  // Were its last file read, the error would be about that.
  scratch_.write("examples/trace/step.3.et", "damaged");
  const std::vector<std::string> line{"inspect", "--workload=examples/trace/step", "--threads=1"};
  std::span<const std::string> words = line;
  const Command& command = take_command(words);
  Arguments arguments = parse_arguments(command, words);
  EXPECT_THROW(static_cast<void>(run_command(command, arguments)), InputError);
  std::stop_source source;
  arguments.stop = source.get_token();
  source.request_stop();
  EXPECT_THROW(static_cast<void>(run_command(command, arguments)), Cancelled);
}

TEST_F(Reports, AreNotMadeOnceTheRunIsCancelled) {
  const std::vector<std::string> line{
      "sweep",          "collective", "barrier", "--cluster=four.yml", "--vary=seed=1..5",
      "--output=t.csv", "--threads=1"};
  std::span<const std::string> words = line;
  const Command& command = take_command(words);
  Arguments arguments = parse_arguments(command, words);
  std::stop_source source;
  arguments.stop = source.get_token();
  arguments.progress = [&](std::string_view work, std::size_t done, std::size_t) {
    if (work == "points" && done == 2) source.request_stop();
  };

  EXPECT_THROW(static_cast<void>(run_command(command, arguments)), Cancelled);

  // The point that was cut short has no row, so it is not taken for one that failed.
  const Value resumed =
      json_of("sweep collective barrier --cluster=four.yml --vary=seed=1..5 --output=t.csv");
  EXPECT_EQ(number(resumed, "run"), 3);
  EXPECT_EQ(number(resumed, "succeeded"), 5);
}

}  // namespace
}  // namespace astra::testing
