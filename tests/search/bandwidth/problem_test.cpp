#include <fmt/core.h>
#include <gmock/gmock.h>

#include "search/bandwidth/libra/layers.hpp"
#include "search/bandwidth/simulated/scaling.hpp"
#include "tests/search/bandwidth/problems.hpp"
#include "tests/support/refusal.hpp"

namespace astra::search::bandwidth {

using namespace topologies;

namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;

std::vector<Constraint> constraints_in(const std::string& text,
                                       std::optional<Quantity> budget = {}) {
  return parse_constraints(
      {&text, 1}, {.names = {"scale-up", "infiniband"}, .cost = Linear{{2, 5}, 100}}, budget);
}

TEST(BandwidthConstraints, BecomeRows) {
  const auto row = [](const std::string& text) { return constraints_in(text).at(0).row; };
  EXPECT_THAT(row("2*(B1 - b2)/4 + 1 >= -B1"), FieldsAre(ElementsAre(-1.5, 0.5), 1, false));
  EXPECT_THAT(row("scale_up + infiniband = 400 Gb/s"), FieldsAre(ElementsAre(1, 1), 50, true));
  EXPECT_THAT(row("cost <= 1e3"), FieldsAre(ElementsAre(2, 5), 900, false));
  EXPECT_THAT(row("cost <= 1e3 USD"), FieldsAre(ElementsAre(2, 5), 900, false));
  EXPECT_THAT(row("B1 - B2 - total / -2 * 4 <= 1.5TBps"),
              FieldsAre(ElementsAre(3, 1), 1500, false));
}

TEST(BandwidthConstraints, MayBeChainedAndShareABudget) {
  const Quantity rate{70, Quantity::Unit::gigabytes_per_second};
  const auto named = [](const char* text, double limit) {
    return FieldsAre(text, ::testing::Field(&Row::limit, limit));
  };
  EXPECT_THAT(
      constraints_in("10 <= B1 <= 20;", rate),
      ElementsAre(named("10 <= B1", -10), named("B1 <= 20", 20), named("total == budget", 70)));
  EXPECT_THAT(constraints_in("B2 <= budget/2", rate), ElementsAre(named("B2 <= budget/2", 35)));
  // $100 of it is fixed.
  EXPECT_THAT(constraints_in("B2 <= 5", Quantity{700, Quantity::Unit::dollars}),
              ElementsAre(named("B2 <= 5", 5), named("cost <= budget", 600)));
}

TEST(BandwidthConstraints, PointAtWhatIsWrong) {
  const std::vector<std::array<std::string, 3>> cases{
      {"B1 + == 5", "     ^", "a number or a name is needed here"},
      {"2B1 <= 5", " ^", "an operator is needed here"},
      {"(B1 + B2 <= 5", "         ^", "\")\" is needed here"},
      {"B1 + B2", "       ^", "a comparison is needed here"},
      {"B1 + B3 <= 5", "     ^^", "this name is unknown"},
      {"1 + B1*B2 <= 5", "    ^^^^^", "this is not linear"},
      {"B1 / (1 - 1) <= 5", "     ^^^^^^^", "this divides by zero"},
      {"B1 == B1", "^^^^^^^^", "this limits no bandwidth"},
      {"B1 <= 1e300", "^^^^^^^^^^^", "a number here is out of range"},
      {"B1 <= 5USD", "^^^^^^^^^^", "this compares a bandwidth with a cost"},
      {"B1 <= budget", "      ^^^^^^", "no budget is given"},
      {"B1 \u2264 5", "   ^", "an operator is needed here"},
  };
  for (const auto& [text, marks, problem] : cases) {
    EXPECT_THAT(testing::refusal([&] { return constraints_in(text); }),
                ::testing::HasSubstr(fmt::format("{}\n    {}\n    {}\n", problem, text, marks)));
  }
}

TEST(BandwidthLoop, AddsAndOverlapsItsParts) {
  // At 1 GB/s: cf 1, tf 2, ci 4, ti 8, cw 16, tw 32.
  const std::vector<Amount> amounts{{1}, {0, {{2, 1}}}, {4}, {0, {{8, 0}}}, {16}, {0, {{3, 32}}}};
  const auto time_of = [&](std::string_view text) {
    Formula formula;
    formula.total = parse_loop(text, kLayerVocabulary).time(amounts, formula);
    return formula.at(Split{1, 1});
  };
  EXPECT_DOUBLE_EQ(time_of("no_overlap"), 63);
  EXPECT_DOUBLE_EQ(time_of("overlap"), 55);
  EXPECT_DOUBLE_EQ(time_of("3*(cf + tf) + max(cw, ti*2 + max(ci, tw/16))"), 29);
  for (const char* text : {"cf - tf", "min(cf, tf)", "cf + 5", "cf*tf", "0*cf", "cf <= tf", "cx"}) {
    EXPECT_THAT(testing::refusal([&] { return time_of(text); }), ::testing::StartsWith("--loop"));
  }
}

TEST(BandwidthFormula, StoresTransfersOfOnePatternOnce) {
  Formula formula;
  for (int size = 1; size <= 100; ++size) {
    formula.total.add(formula.transfer(Split{size * 0.7, size * 0.7 / 3}));
  }
  EXPECT_EQ(formula.maxima().size(), 1);
  EXPECT_NEAR(formula.at(Split{7, 7}), 505, 1e-9);
}

TEST(BandwidthFormula, CountsTheBytesOfEachCollectiveInEachDimension) {
  NetworkSpec network{std::vector<DimensionSpec>(3)};
  const auto bytes = [&](CollectiveKind kind) {
    return bytes_by_dimension(kind, 64, std::array{4U, 1U, 8U}, network);
  };
  EXPECT_THAT(bytes(CollectiveKind::reduce_scatter), ElementsAre(48, 0, 14));
  EXPECT_THAT(bytes(CollectiveKind::all_reduce), ElementsAre(96, 0, 28));
  EXPECT_THAT(bytes(CollectiveKind::all_gather), ElementsAre(1536, 0, 448));
  EXPECT_THAT(bytes(CollectiveKind::all_to_all), ElementsAre(48, 0, 56));
  network.dimensions[2].in_network_reduction = true;
  EXPECT_THAT(bytes(CollectiveKind::all_reduce), ElementsAre(96, 0, 18));
  EXPECT_THAT(bytes(CollectiveKind::reduce_scatter), ElementsAre(48, 0, 14));
}

TEST(BandwidthSplit, IsWhatOneNpuHasHoweverTheNetworkStatesIt) {
  const NetworkSpec network{{
      {.shape = Shape::fully_connected,
       .size = 4,
       .bandwidth = 10_GBps,
       .bandwidth_of = BandwidthOf::link},
      {.shape = Shape::mesh, .size = 9, .bandwidth = 5_GBps, .bandwidth_of = BandwidthOf::link},
      {.size = 1},
      {.size = 2, .bandwidth = 72_GBps, .bandwidth_of = BandwidthOf::group},
  }};
  EXPECT_THAT(split_of(network), ElementsAre(30, 20, 0, 2));
  const NetworkSpec changed = with_split(network, {60, 4, 0, 1});
  EXPECT_EQ(changed.dimensions[0].bandwidth, 20_GBps);
  EXPECT_EQ(changed.dimensions[1].bandwidth, 1_GBps);
  EXPECT_EQ(changed.dimensions[3].bandwidth, 36_GBps);
}

}  // namespace
}  // namespace astra::search::bandwidth
