// Small cases whose times can be worked out on paper.

#include <map>
#include <vector>

#include <gmock/gmock.h>

#include "backends/flow/essential_fabric.hpp"
#include "backends/flow/max_min.hpp"
#include "tests/backends/streams.hpp"
#include "tests/support/refusal.hpp"

namespace astra::testing {

using namespace backends;

namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Two senders and one receiver on a switch, at 100 GB/s.
struct Incast {
  Fabric fabric;
  ResourceId down = fabric.add_resource({100_GBps});
  FootprintId first = add_route(fabric, {{fabric.add_resource({100_GBps})}, {down}});
  FootprintId second = add_route(fabric, {{fabric.add_resource({100_GBps})}, {down}});
};

TEST(FlowBackend, GivesAFinishedTransfersShareToTheRest) {
  const Incast net;
  // Both get 50 GB/s for 20 us; the last 2 MB then run alone at 100 GB/s.
  EXPECT_THAT(arrivals_on(Backend::flow, net.fabric, {{net.first, 1_MB}, {net.second, 3_MB}}),
              ElementsAre(20us, 40us));
}

TEST(FlowBackend, SlowsATransferThatWasAloneWhenAnotherComes) {
  const Incast net;
  // The first sends 1 MB alone, 1 MB in 20 us beside the second, and 1 MB alone.
  EXPECT_THAT(arrivals_on(Backend::flow, net.fabric, {{net.first, 3_MB}, {net.second, 1_MB, 10us}}),
              ElementsAre(40us, 30us));
}

TEST(FlowBackend, GivesWhatACapLeavesToTheRest) {
  const Incast net;
  EXPECT_THAT(
      arrivals_on(Backend::flow, net.fabric,
                  {{.footprint = net.first, .size = 2_MB, .cap = 20_GBps}, {net.second, 4_MB}}),
      ElementsAre(100us, 50us));
}

TEST(FlowBackend, GivesEveryStreamOfAWeightedTransferAnEqualShare) {
  Fabric fabric;
  const ResourceId link = fabric.add_resource({100_GBps});
  const FootprintId three = add_route(fabric, {{link, 3}});
  const FootprintId one = add_route(fabric, {{link, 1}});
  // Four streams get 25 GB/s each for 40 us; the last 1 MB takes 10 us.
  EXPECT_THAT(arrivals_on(Backend::flow, fabric, {{three, 1_MB}, {one, 2_MB}}),
              ElementsAre(40us, 50us));
}

TEST(FlowBackend, AcceptsARateTooLowToFinishAtIfItRisesInTime) {
  Fabric fabric;
  const ResourceId link = fabric.add_resource({Bandwidth{1}});
  const FootprintId route = add_route(fabric, {{link}});
  // At half a byte a second, the first would take 185 days.
  EXPECT_THAT(arrivals_on(Backend::flow, fabric, {{route, 8_MB}, {route, 1_B}}).back(), 2s);
}

TEST(AnalyticalBackend, SharesResourcesOnlyWithinAnOwner) {
  const Incast net;
  EXPECT_THAT(
      arrivals_on(Backend::analytical, net.fabric,
                  {{net.first, 1_MB, {}, 0}, {net.second, 1_MB, {}, 0}, {net.first, 1_MB, {}, 7}}),
      ElementsAre(20us, 20us, 10us));
}

TEST(AnalyticalBackend, KeepsItsAnswersWhenIdleOwnersAreForgotten) {
  // Each footprint has its own weight on each resource, so that none is redundant.
  Fabric fabric;
  std::vector<Load> loads;
  for (int index = 1; index <= 4096; ++index)
    loads.push_back({fabric.add_resource({100_GBps}), index / 4096.0});
  const FootprintId wide = fabric.add_footprint(loads, {});
  std::vector<Stream> streams;
  std::vector<Time> expected;
  for (std::uint32_t turn = 0; turn < 400; ++turn) {
    streams.insert(streams.end(), 2, {wide, 1_MB, turn * Time{15us}, turn % 300});
    expected.insert(expected.end(), 2, streams.back().start + 20us);
  }
  EXPECT_EQ(arrivals_on(Backend::analytical, fabric, streams), expected);
}

TEST(QueueingBackend, ServesHeadsInOrderOfArrivalAndFreesTheSenderMeanwhile) {
  const Incast net;
  const Played played =
      play(Backend::queueing, net.fabric, {{net.first, 3_MB}, {net.second, 1_MB, 1us}});
  EXPECT_THAT(played.sent, ElementsAre(30us, 11us));
  EXPECT_THAT(played.arrivals, ElementsAre(30us, 40us));
}

TEST(QueueingBackend, LetsALaterMessageOvertakeOneThatIsStillOnItsWay) {
  Fabric fabric;
  const ResourceId shared = fabric.add_resource({100_GBps});
  const FootprintId far = add_route(fabric, {{fabric.add_resource({100_GBps, 5us})}, {shared}});
  const FootprintId near = add_route(fabric, {{shared}});
  EXPECT_THAT(arrivals_on(Backend::queueing, fabric, {{far, 1_MB}, {near, 1_MB, 2us}}),
              ElementsAre(22us, 12us));
}

TEST(QueueingBackend, HoldsAFastLinkUntilTheTailHasComeOverASlowOne) {
  Fabric fabric;
  const ResourceId fast = fabric.add_resource({100_GBps});
  const FootprintId slow = add_route(fabric, {{fabric.add_resource({10_GBps})}, {fast}});
  const FootprintId direct = add_route(fabric, {{fast}});
  EXPECT_THAT(arrivals_on(Backend::queueing, fabric, {{slow, 1_MB}, {direct, 1_MB, 1us}}),
              ElementsAre(100us, 110us));
}

TEST(QueueingBackend, TakesEqualPathsInTurnAndStartsEachSetOnAnother) {
  Fabric fabric;
  const ResourceId left = fabric.add_resource({100_GBps});
  const ResourceId right = fabric.add_resource({100_GBps});
  const auto add_pair = [&] {
    const FootprintId first = add_route(fabric, {{left}});
    add_route(fabric, {{right}});
    fabric.set_equal_paths(first, 2);
    return first;
  };
  const FootprintId one = add_pair();
  const FootprintId other = add_pair();
  EXPECT_THAT(arrivals_on(Backend::queueing, fabric, std::vector<Stream>(3, {one, 1_MB})),
              ElementsAre(10us, 10us, 20us));
  EXPECT_THAT(arrivals_on(Backend::queueing, fabric, {{one, 1_MB}, {other, 1_MB}}), Each(10us));
}

class EveryBackend : public ::testing::TestWithParam<Named<Backend>> {
 protected:
  Time arrival(const Stream& stream) {
    return arrivals_on(GetParam().value, fabric, {stream}).front();
  }
  Fabric fabric;
};

INSTANTIATE_TEST_SUITE_P(Backends, EveryBackend, ::testing::ValuesIn(backends_without_ports()),
                         [](const auto& row) { return std::string{row.param.name}; });

TEST_P(EveryBackend, TakesTheNarrowestLinksTimeThenLatencyAndDelay) {
  const FootprintId route = add_route(fabric, {{fabric.add_resource({100_GBps, 1us})},
                                               {fabric.add_resource({25_GBps, 2us})},
                                               {fabric.add_resource({50_GBps, 3us})}});
  EXPECT_EQ(arrival({.footprint = route, .size = 1_MB, .start = 100us, .delay = 7us}), 153us);
  EXPECT_EQ(arrival({.footprint = route, .size = 1_MB, .cap = 10_GBps}), 106us);
  EXPECT_EQ(arrival({route, 0_B}), 6us);
}

TEST_P(EveryBackend, RoundsUpExactlyWhereADoubleCannot) {
  const ResourceId link = fabric.add_resource({Bandwidth{3'000'000'000'000}});
  EXPECT_EQ(arrival({add_route(fabric, {{link}}), 3'000'000'000'000'000'001_B}),
            Time{1'000'000'000'000'000'001});
  EXPECT_EQ(arrival({add_route(fabric, {{link, 6}}), 100'000'000'000'000'001_B}),
            Time{200'000'000'000'000'002});
  EXPECT_EQ(arrival({add_route(fabric, {{link, 0.1}}), 30_MB}), 1us);
  EXPECT_EQ(arrival({add_route(fabric, {{link, 1e-6}}), 1_B}), Time{1});
}

TEST_P(EveryBackend, LimitsTransfersWithNoResourceOnlyByTheirCaps) {
  const FootprintId local = fabric.add_footprint({}, 1us);
  const Stream capped{.footprint = local, .size = 1_MB, .cap = 100_GBps};
  EXPECT_THAT(arrivals_on(GetParam().value, fabric, {{local, 1_MB}, capped, capped}),
              ElementsAre(1us, 11us, 11us));
}

TEST_P(EveryBackend, RefusesToPassTheEndOfTime) {
  const FootprintId route = add_route(fabric, {{fabric.add_resource({Bandwidth{1}})}});
  const auto refusal_for = [&](const std::vector<Stream>& streams) {
    return testing::refusal([&] { return arrivals_on(GetParam().value, fabric, streams); });
  };
  EXPECT_THAT(refusal_for({{route, 10_MB}}), HasSubstr("106 days"));
  EXPECT_THAT(refusal_for({{route, 5_MB}, {route, 5_MB}}), HasSubstr("106 days"));
  EXPECT_THAT(refusal_for({{.footprint = route, .size = 1_B, .delay = Time::max()}}),
              HasSubstr("106 days"));
}

TEST(EssentialFabric, KeepsTheNarrowestOfResourcesThatAreAlwaysLoadedAlike) {
  Fabric fabric;
  std::vector<Load> loads;
  for (const Bandwidth capacity : {9_GBps, 3_GBps, 5_GBps, 7_GBps})
    loads.push_back({fabric.add_resource({capacity}), 2});
  const FootprintId all = fabric.add_footprint(loads, 4us);
  const std::optional<Fabric> smaller = essential_fabric(fabric);
  ASSERT_TRUE(smaller);
  ASSERT_EQ(smaller->resources().size(), 1);
  EXPECT_EQ(smaller->resources()[0].capacity, 3_GBps);
  EXPECT_THAT(smaller->loads(all), ElementsAre(Load{ResourceId{0}, 2}));
  EXPECT_EQ(smaller->latency(all), 4us);
}

TEST(EssentialFabric, DropsAResourceWithRoomForAllThatItsGatesLetThrough) {
  Fabric fabric;
  const Load trunk{fabric.add_resource({20_GBps})};
  const auto add_sender = [&] {
    const Load adapter{fabric.add_resource({10_GBps})};
    for (const double streams : {1.0, 2.0, 3.0}) {
      add_route(fabric, {{adapter.resource, streams}, {trunk.resource, streams}});
    }
  };
  add_sender();
  add_sender();
  const std::optional<Fabric> smaller = essential_fabric(fabric);
  ASSERT_TRUE(smaller);
  EXPECT_EQ(smaller->resources().size(), 2);
  add_sender();
  EXPECT_FALSE(essential_fabric(fabric));
}

TEST(MaxMinSolver, RaisesAFlowThatAnotherWouldOvertakeOnItsBottleneck) {
  constexpr Load kMiddle{ResourceId{0}};
  constexpr Load kLeft{ResourceId{1}};
  constexpr Load kRight{ResourceId{2}};
  constexpr Load kElsewhere{ResourceId{3}};
  const std::vector<Resource> resources{{90_GBps}, {60_GBps}, {50_GBps}, {1_GBps}};
  MaxMinSolver solver{resources};
  const auto add = [&](const std::vector<Load>& loads) { return solver.add(loads, {}); };
  const std::uint32_t bystander = add({kElsewhere});
  const std::uint32_t a = add({kLeft, kMiddle});
  const std::uint32_t b = add({kMiddle});
  const std::uint32_t c = add({kMiddle, kRight});
  const std::vector leaving{add({kLeft}), add({kRight})};
  const auto rates = [&] {
    return std::vector{solver.rate(a) / 1e9, solver.rate(b) / 1e9, solver.rate(c) / 1e9};
  };
  solver.solve();
  EXPECT_THAT(rates(), ElementsAre(30, 35, 25));

  // Now c could take all that a gives up, and pass b.
  for (const std::uint32_t flow : leaving) solver.remove(flow);
  add({{kLeft.resource, 3}});
  const MaxMinSolver::Changes changes = solver.solve();
  EXPECT_THAT(rates(), ElementsAre(15, 37.5, 37.5));
  EXPECT_EQ(std::ranges::count(changes.cohorts, solver.cohort_of(bystander)), 0);
}

TEST(MaxMinSolver, VisitsNoFlowWhenOnlyTheRateOfItsBottleneckMoves) {
  const std::vector<Resource> resources(1001, {100_GBps});
  MaxMinSolver solver{resources};
  std::vector<std::uint32_t> flows;
  for (std::uint32_t own = 1; own <= 1000; ++own) {
    flows.push_back(solver.add(std::vector<Load>{{ResourceId{own}}, {ResourceId{0}}}, {}));
  }
  solver.solve();
  solver.remove(flows.back());
  const MaxMinSolver::Changes changes = solver.solve();
  EXPECT_EQ(changes.flows.size(), 0);
  EXPECT_EQ(changes.cohorts.size(), 1);
  EXPECT_DOUBLE_EQ(solver.rate(flows.front()), 100e9 / 999);
}

}  // namespace
}  // namespace astra::testing
