// What all commands share: the forms of a report, and cancelling.

#include "tools/report/report.hpp"

#include <algorithm>
#include <fstream>
#include <limits>
#include <stop_token>

#include <gmock/gmock.h>

#include "astra_core/io/file.hpp"
#include "tests/tools/run_astra.hpp"
#include "tools/command.hpp"
#include "tools/report/writers.hpp"

namespace astra::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

std::string json_text_of(const Report& report) {
  std::ostringstream out;
  write_json(report, out);
  return out.str();
}

TEST(ReportJson, IsWhatTheLibraryWouldWrite) {
  Report report{.data = Json::parse(
                    R"({"a": [1, 2.5, {"b\"": null}], "none": [], "empty": {}, "c": "é\n"})")};
  report.warnings.add(WarningCode::poor_fit, "far off");
  Json whole{{"schema", 1},
             {"warnings", Json::array({"far off"})},
             {"warning_codes", Json::array({"poor-fit"})}};
  whole.update(report.data);
  EXPECT_EQ(json_text_of(report), whole.dump(2) + '\n');
}

TEST(ReportJson, HasAnArrayOnOneLine) {
  const std::vector<double> values{0, 0, 1.5, 1e21, std::numeric_limits<double>::infinity(), 2};
  Report report;
  report.data["finish_ns"] =
      report.add_array({values.size(), [&](std::size_t rank) { return values[rank]; }});
  EXPECT_THAT(json_text_of(report), HasSubstr("\"finish_ns\": [0.0,0.0,1.5,1e+21,null,2.0]\n"));
}

TEST(ReportJson, KeepsEveryValueOfAnArrayThatIsWrittenInPieces) {
  Report report;
  report.data["by_rank"] =
      report.add_array({20'000, [](std::size_t rank) { return static_cast<double>(rank) / 8; }});
  const Json read = Json::parse(json_text_of(report))["by_rank"];
  ASSERT_EQ(read.size(), 20'000);
  for (std::size_t rank = 0; rank < read.size(); ++rank)
    ASSERT_EQ(read[rank].get<double>() * 8, rank);
}

TEST(ReportCsv, HasAColumnForEachKeyOfAnyRow) {
  const Report report{
      .data = Json::parse(R"({"rows": [{"a": 1, "b": {"c": "=x"}}, {"a": null, "d": [2, 3]}]})"),
      .main_table = "rows"};
  EXPECT_EQ(report_csv(report), "a,b.c,d.1,d.2\n1,'=x,,\n,,2,3\n");
}

TEST(ReportPage, OpensWithItsCommandItsAccuracyAndItsWarnings) {
  Report report{.summary = "Title\nfigures", .accuracy = "a fit", .command = "astra x <y"};
  report.warnings.add(WarningCode::assumed, "<b>assumed");
  const Page page = report_page(report, no_progress);
  EXPECT_EQ(page.title, "Title");
  EXPECT_THAT(page.body.markup,
              ::testing::ContainsRegex("astra x &lt;y.*a fit.*&lt;b&gt;assumed.*figures"));
}

TEST(ACommandThatDrawsAPage, SaysHowFarToTrustIt) {
  for (const Command& command : all_commands()) {
    if (std::ranges::count(command.flags, kReportFlag.name, &CommandFlag::name) == 0) continue;
    EXPECT_NE(command.accuracy, "") << command.name;
  }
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

TEST_F(Reports, AreNotMadeOnceTheRunIsCancelled) {
  const std::vector<std::string> line{
      "sweep",          "collective", "barrier", "--cluster=four.yml", "--vary=seed=1..5",
      "--output=t.csv", "--threads=1"};
  std::span<const std::string> words = line;
  const Command command = take_command(words);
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
