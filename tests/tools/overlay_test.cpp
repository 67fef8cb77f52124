#include <gmock/gmock.h>

#include "astra_core/io/document.hpp"
#include "astra_core/io/file.hpp"
#include "tests/tools/run_astra.hpp"

namespace astra::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class OptimizeOverlay : public BesideExamples {
 protected:
  /// Three silos in a row. A model takes 100 ms on a core link, and a step 20 ms.
  OptimizeOverlay() {
    scratch_.write("row.gml", R"(graph [ node [ id 1 label "<b>&" ] node [ id 2 ] node [ id 3 ]
        edge [ source 1 target 2 distance 0 ] edge [ source 2 target 3 distance 0 ] ])");
  }

  static Finished on_row(const std::string& flags) {
    return astra("optimize overlay --network row.gml --model-size 12.5MB --compute-time 20ms " +
                 flags);
  }
};

TEST_F(OptimizeOverlay, PutsEveryDesignBesideTheStar) {
  const Value result = json_of(on_row("--json"));
  EXPECT_NEAR(number(result, "cycle_time_ns"), 124e6, 1);
  EXPECT_NEAR(number(result, "simulated_cycle_time_ns"), 124e6, 1);
  EXPECT_NEAR(number(result, "lower_bound_ns"), 124e6, 1);
  EXPECT_EQ(number(result, "optimality_gap"), 0);
  EXPECT_NEAR(number(result, "speedup_over_star"), 228.0 / 124, 1e-9);
  EXPECT_NEAR(number(result, "time_to_target_ns") / number(result, "rounds_to_target"), 124e6, 1);
  EXPECT_EQ(result.find("mixing_weights")->children.size(), 3 + 4);
  std::string names;
  for (const Value& design : result.find("designs")->children)
    names += design.find("design")->text + ' ';
  EXPECT_EQ(names, "star mst mbst ring matcha matcha+ best ");
  EXPECT_THAT(on_row("").out, HasSubstr("124 ms: no overlay has a shorter cycle time"));
}

TEST_F(OptimizeOverlay, EndsWhereLatenciesAreAsSmallAsItsRounding) {
  const Value result =
      json_of(astra("optimize overlay --network examples/sites.csv --model-size 4294967296MB "
                    "--compute-time 25ms --json"));
  // The model's time on a core link of 1 Gb/s, and less than a second besides.
  EXPECT_NEAR(number(result, "cycle_time_ns"), 4294967296e6 * 8, 1e9);
}

TEST_F(OptimizeOverlay, GivesTheDesignThatIsAskedFor) {
  const Value ring = json_of(on_row("--design ring --json"));
  EXPECT_NEAR(number(ring, "cycle_time_ns"), 472e6 / 3, 1);
  EXPECT_NEAR(number(ring, "optimality_gap"), (472.0 / 3 / 124) - 1, 1e-9);
  const Value star = json_of(on_row("--design star --local-steps 2 --json"));
  EXPECT_NEAR(number(star, "cycle_time_ns"), 248e6, 1);
  EXPECT_EQ(star.find("hub")->text, "2");
  // Only all pairs have the one that is two links apart.
  EXPECT_NEAR(number(json_of(on_row("--design matcha+ --json")), "cycle_time_ns"), 124e6, 1);
  EXPECT_GT(number(json_of(on_row("--design matcha --json")), "cycle_time_ns"), 160e6);
}

TEST_F(OptimizeOverlay, RanksBySimulationAndSaysWhereTheFormulaChoosesWorse) {
  // A tree pays the long link's 85 ms in full. A ring's way back runs at the links' whole rate.
  scratch_.write("far.gml", R"(graph [ node [ id 1 ] node [ id 2 ] node [ id 3 ]
      edge [ source 1 target 2 distance 0 ] edge [ source 2 target 3 distance 10000 ] ])");
  const std::string far =
      "optimize overlay --network far.gml --model-size 12.5MB --compute-time 0s";
  EXPECT_THAT(astra(far + " --rank-by formula").out,
              HasSubstr("since ring has a shorter simulated round"));
  // MATCHA leaves the long link out of some rounds, and so is faster still.
  const auto round_of = [&](const std::string& design) {
    return number(json_of(far + " --design " + design), "simulated_cycle_time_ns");
  };
  EXPECT_NEAR(round_of("ring"), 104e6 + (170e6 / 3), 1);
  EXPECT_LT(round_of("best"), round_of("ring"));
  EXPECT_EQ(round_of("best"), std::min(round_of("matcha"), round_of("matcha+")));
  EXPECT_THAT(on_row("").out, Not(HasSubstr("--rank-by")));
  EXPECT_THAT(on_row("--design ring --effort high").err, HasSubstr("does not run"));
  EXPECT_THAT(on_row("--output arcs.csv").out, Not(HasSubstr("Next")));
}

TEST_F(OptimizeOverlay, PlaysMeasuredLinksAtTheirOwnSpeedsUnlessTheFlagGivesOne) {
  scratch_.write("links.csv", "src,dst,latency_ms,bandwidth_Mbps\na,b,30,100\n");
  const std::string line =
      "optimize overlay --network links.csv --model-size 10MB --compute-time 5ms --design ring";
  for (const char* key : {"cycle_time_ns", "simulated_cycle_time_ns", "time_ns"}) {
    EXPECT_NEAR(number(json_of(line), key), (5 + 30 + 800) * 1e6, 10);
    EXPECT_NEAR(number(json_of(line + " --core-bandwidth 1Gb/s"), key), (5 + 30 + 80) * 1e6, 10);
  }
}

TEST_F(OptimizeOverlay, ScoresTheArcsThatItWroteAsItDidBefore) {
  const std::string sites =
      "optimize overlay --network examples/sites.csv --model-size 6MB --compute-time 25ms --json ";
  const Value found = json_of(astra(sites + "--effort fast --output arcs.csv"));
  const Value scored = json_of(astra(sites + "--overlay arcs.csv"));
  EXPECT_EQ(scored.find("design")->text, "given");
  for (const char* key :
       {"cycle_time_ns", "lower_bound_ns", "simulated_cycle_time_ns", "mixing_rate"}) {
    EXPECT_EQ(number(scored, key), number(found, key)) << key;
  }
  EXPECT_THAT(on_row("--design star --output star.csv").err, HasSubstr("gives another time"));
}

TEST_F(OptimizeOverlay, TakesTheModelAndItsStepFromAWorkload) {
  const std::string job =
      " --workload llama2-7b --cluster dgx-h100 --npus 8 --global-batch 8 --json";
  const Value result = json_of(astra("optimize overlay --network row.gml --design mst" + job));
  EXPECT_NEAR(number(result, "compute_time_ns"),
              number(json_of(astra("simulate" + job)), "time_ns"), 1);
  EXPECT_NEAR(number(result, "model_size_bytes"), 2 * 6.738e9, 1e7);
}

TEST_F(OptimizeOverlay, DrawsAReportInWhichNamesStayText) {
  ASSERT_EQ(on_row("--report page.html").status, 0);
  const std::string page = (std::ostringstream{} << std::ifstream{"page.html"}.rdbuf()).str();
  EXPECT_THAT(page, HasSubstr("&lt;b&gt;&amp;"));
  EXPECT_THAT(page, Not(HasSubstr("<b>&")));
  EXPECT_THAT(page, Not(HasSubstr("nan ")));
  for (const char* part : {"Loss against time", "access bandwidth", "aria-label=\"matcha+\""}) {
    EXPECT_THAT(page, HasSubstr(part));
  }
}

TEST_F(OptimizeOverlay, SaysWhatIsMissingOrAtOdds) {
  const auto expect = [](const Finished& run, int status, const char* message) {
    EXPECT_EQ(run.status, status) << message;
    EXPECT_THAT(run.err, HasSubstr(message));
  };
  expect(astra("optimize overlay"), 2, "add --network");
  expect(astra("optimize overlay --network row.gml --compute-time 1s"), 2, "add --model-size");
  expect(astra("optimize overlay --network row.gml --model-size 1MB"), 1, "add --compute-time");
  expect(astra("optimize overlay --network row.gml --workload examples/mlp.txt --cluster "
               "examples/cluster.yml"),
         2, "the workload is no model");
  expect(on_row("--workload llama3-8b"), 2, "no cluster to run on in each silo");
  expect(on_row("--cluster dgx-h100"), 2, "no workload is given");
  expect(on_row("--design ring --overlay arcs.csv"), 2, "leave one out");
  expect(on_row("--design rnig"), 1, "ring");
  expect(on_row("--model-size 0"), 1, "is zero");
  expect(on_row("--target-loss 0"), 1, "is not between");
  expect(on_row("--output row.gml"), 1, "row.gml");
  EXPECT_THAT(read_text("row.gml"), HasSubstr("graph ["));
}

}  // namespace
}  // namespace astra::testing
