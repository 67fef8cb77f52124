#include <gmock/gmock.h>

#include "astra_core/io/file.hpp"
#include "tests/tools/run_astra.hpp"
#include "tools/html/plot.hpp"

namespace astra::testing {

using namespace tools;

namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Validate : public BesideExamples {
 protected:
  /// One point, at half of the size that the curve is divided by.
  void write_tpu_point(const std::string& figure, const std::string& measured,
                       const std::string& peer = "0.6") {
    scratch_.write("tpu-v3.csv",
                   "figure,cores,collective,size_bytes,normalised_at_bytes,hardware,astra_sim,"
                   "resolvable\n" +
                       figure + ",8,all_reduce,50000000000,100000000000," + measured + ',' + peer +
                       ",1\n");
  }
};

TEST_F(Validate, ScoresAFoldersTablesBesideThePeer) {
  write_tpu_point("mine", "0.5");
  const Finished run = astra("validate --measurements .");
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, ::testing::ContainsRegex("mine +1 +0.0% +0.0% +20.0%"));
}

TEST_F(Validate, PrintsItsResultAndFailsWhenALimitIsMissed) {
  write_tpu_point("<b>", "0.4", "0.48");  // ASTRA-sim is 20% off, and astra 25%.
  const Finished run = astra("validate --measurements . --report page.html");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, ::testing::ContainsRegex("25.0% +25.0% +21.0% +MISSED"));
  EXPECT_THAT(run.err, HasSubstr("passes its limit"));
  std::ostringstream page;
  page << std::ifstream{"page.html"}.rdbuf();
  EXPECT_THAT(page.str(), HasSubstr("&lt;b&gt;: 25.0%"));
  EXPECT_THAT(astra("validate --measurements . --json").out, HasSubstr(R"("holds": false)"));
}

TEST_F(Validate, InASweepDoesNotGoOnFromTheScoresOfATableThatHasChanged) {
  write_tpu_point("mine", "0.5");
  const std::string line =
      "sweep validate --vary suite=tpu --measurements . --output examples/t.csv";
  ASSERT_EQ(astra(line).status, 0);
  EXPECT_EQ(number(json_of(line), "run"), 0);
  write_tpu_point("mine", "0.501");
  EXPECT_THAT(error_of(line), HasSubstr("--force"));
}

TEST_F(Validate, FailsWhereAnotherSimulatorsTimeIsOutsideItsLimit) {
  scratch_.write("flow-networks.csv",
                 "network,lower,upper,up_GBps,down_GBps,latency_ns\n<b>,0..1,s0,1,1,0\n");
  const std::string flow = "case,src,dst,bytes,start_ns,finish_ns\n<b>,0,1,1000,0,";
  scratch_.write("simgrid-flows.csv", flow + "1000\n");
  const Value agreed = json_of("validate --measurements .").find("peers")->children.at(0);
  EXPECT_EQ(agreed.find("holds")->text, "true");
  EXPECT_EQ(number(agreed.find("figures")->children.at(0), "simulated_ns"), 1000);

  scratch_.write("simgrid-flows.csv", flow + "1001\n");
  const Finished run = astra("validate peers --measurements . --report page.html");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, ::testing::ContainsRegex("1 ns +100 ps +MISSED"));
  EXPECT_THAT(run.err, HasSubstr("from SimGrid on <b>"));
  std::ostringstream page;
  page << std::ifstream{"page.html"}.rdbuf();
  EXPECT_THAT(page.str(), HasSubstr(">&lt;b&gt;<"));
  EXPECT_THAT(astra("validate --measurements . --json").out, HasSubstr(R"("holds": false)"));
}

TEST_F(Validate, RefusesWhatItCannotScore) {
  EXPECT_THAT(astra("validate --measurements .").err, HasSubstr("has no table"));
  EXPECT_THAT(astra("validate --measurements nowhere").err, HasSubstr("is not a folder"));
  EXPECT_THAT(astra("validate tpus").err, HasSubstr("tpu"));
  EXPECT_EQ(astra("validate tpu --refit").status, 2);
  write_tpu_point("mine", "0");
  EXPECT_THAT(astra("validate --measurements .").err, HasSubstr("tpu-v3.csv:2"));
  EXPECT_EQ(astra("validate --measurements . --report tpu-v3.csv").status, 1);
  EXPECT_THAT(read_text("tpu-v3.csv"), HasSubstr("figure,"));
}

TEST(Plot, PutsRoundTicksInTheAxisUnitAndLeavesOutWhatALogarithmCannotShow) {
  const Html chart = plot({"Size", PlotAxis::Unit::bytes, true}, {"Time", PlotAxis::Unit::seconds},
                          {{"a<b", {{0, 1, "lost"}, {1024, 0.001}, {1048576, 0.0052}}}});
  for (const auto* text : {">1 KiB<", ">1 MiB<", ">1 ms<", ">5 ms<", "a&lt;b"}) {
    EXPECT_THAT(chart.markup, HasSubstr(text));
  }
  EXPECT_THAT(chart.markup, Not(HasSubstr("lost")));
  EXPECT_THAT(plot({}, {}, {{"", {{0, 0}}}}).markup, Not(HasSubstr("nan")));
}

TEST(Plot, TellsTicksApartOnANarrowRange) {
  const Html chart = plot({}, {}, {{"", {{0, 1e6}, {1, 1e6 + 1}}}});
  for (const auto* text : {">998k<", ">1M<", ">1.002M<"})
    EXPECT_THAT(chart.markup, HasSubstr(text));
}

TEST_F(Validate, RefusesASlipInTheMemoryColumn) {
  scratch_.write("modern-runs.csv",
                 "run,stack,workload,cluster,npus,global_batch,seconds_per_step,peak_memory_byte\n"
                 "a,mpt,llama3-8b,dgx-h100,8,8,1,6e10\n");
  EXPECT_THAT(error_of("validate --measurements ."), HasSubstr("mean \"peak_memory_bytes\""));
}

class ValidateSystems : public BesideExamples {
 protected:
  ValidateSystems() {
    scratch_.write("collectives.csv",
                   "dataset,system,nodes,gpus_per_node,collective,size_bytes,time_us\n"
                   "a,mine,1,8,all_reduce,1000000000,4000\n");
  }

  /// Describes the system with one more column, and gives the command that scores it.
  std::string with(const std::string& column, const std::string& cell) {
    scratch_.write("systems.csv", "system,gpu,gpus_per_node," + column + "\nmine,H100,8," + cell);
    return "validate collectives --measurements . ";
  }
};

TEST_F(ValidateSystems, TakesEverySpellingOfWhetherTheSwitchReduces) {
  const auto result = [&](const std::string& cell) {
    return astra(with("nvls", cell) + "--json").out;
  };
  const auto predicted_ns = [&](const std::string& cell) {
    return number(parse_json(result(cell), "out").find("collectives")->children[0], "predicted_ns");
  };
  // Through a switch that reduces, a GPU sends its buffer once, and on a ring nearly twice.
  EXPECT_LT(predicted_ns("yes"), predicted_ns("no"));
  for (const char* cell : {"1", "ON", "true", "yes (inferred)"}) {
    EXPECT_EQ(result(cell), result("yes")) << cell;
  }
  EXPECT_EQ(result("0"), result("no"));
}

TEST_F(ValidateSystems, RefusesWhatWouldSilentlyGiveAnotherMachine) {
  EXPECT_THAT(error_of(with("nvls", "enabled")), HasSubstr("systems.csv:2: nvls \"enabled\""));
  EXPECT_THAT(error_of(with("nic_per_node", "1")), HasSubstr("mean \"nics_per_node\""));
  EXPECT_THAT(error_of(with("nvls", "no\nmine,A100,4,no")), HasSubstr("is listed twice"));
}

TEST_F(Validate, InventsNoBatchForARun) {
  scratch_.write(
      "modern-runs.csv",
      "run,stack,workload,cluster,npus,seconds_per_step\na,mpt,llama3-8b,dgx-h100,8,1\n");
  EXPECT_THAT(error_of("validate --measurements ."), HasSubstr("global_batch"));
}

}  // namespace
}  // namespace astra::testing
