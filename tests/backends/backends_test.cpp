#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>
#include <vector>

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "backends/backend.hpp"
#include "backends/flow/essential_fabric.hpp"
#include "backends/flow/max_min.hpp"
#include "tests/support/refusal.hpp"

namespace astra {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

constexpr double kEndless = std::numeric_limits<double>::infinity();

struct Stream {
  FootprintId footprint{};
  Bytes size;
  Time start{};
  std::uint32_t owner = 0;
  Bandwidth cap;
  Time delay{};
};

struct Played {
  std::vector<Time> sent;
  std::vector<Time> arrivals;
};

/// Plays streams that are sorted by start, and holds the network to its contract.
Played play(Backend backend, const Fabric& fabric, const std::vector<Stream>& streams) {
  constexpr Time kUnheard{-1};
  const std::unique_ptr<Network> network = make_network(backend, fabric);
  Played played{std::vector(streams.size(), kUnheard), std::vector(streams.size(), kUnheard)};
  std::uint32_t started = 0;
  for (Time now{};;) {
    for (; started < streams.size() && streams[started].start == now; ++started) {
      const Stream& stream = streams[started];
      network->start(
          now,
          {{stream.owner, 0, started}, stream.footprint, stream.size, stream.delay, stream.cap});
    }
    const std::optional<Time> event = network->next_event();
    if (started < streams.size() && (!event || streams[started].start < *event)) {
      now = streams[started].start;
      continue;
    }
    if (!event) break;
    EXPECT_GE(*event, now);
    now = *event;
    const Progress progress = network->advance_to(now);
    for (const TransferId id : progress.sent) {
      EXPECT_EQ(std::exchange(played.sent[id.message], now), kUnheard);
    }
    for (const Arrival& arrival : progress.arrivals) {
      EXPECT_GE(arrival.time, now);
      EXPECT_EQ(std::exchange(played.arrivals[arrival.id.message], arrival.time), kUnheard);
    }
  }
  for (std::size_t index = 0; index < streams.size(); ++index) {
    EXPECT_GE(played.sent[index], streams[index].start);
    EXPECT_GE(played.arrivals[index], played.sent[index]);
  }
  return played;
}

std::vector<Time> arrivals_on(Backend backend, const Fabric& fabric,
                              const std::vector<Stream>& streams) {
  return play(backend, fabric, streams).arrivals;
}

FootprintId add_route(Fabric& fabric, const std::vector<Load>& loads) {
  Time latency{};
  for (const Load& load : loads) latency += fabric.resource(load.resource).latency;
  return fabric.add_footprint(loads, latency);
}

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

INSTANTIATE_TEST_SUITE_P(Backends, EveryBackend, ::testing::ValuesIn(kBackends),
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

TEST(MaxMinSolver, RaisesAFlowThatAnotherWouldOvertakeOnItsBottleneck) {
  constexpr Load kMiddle{ResourceId{0}};
  constexpr Load kLeft{ResourceId{1}};
  constexpr Load kRight{ResourceId{2}};
  constexpr Load kElsewhere{ResourceId{3}};
  const std::vector<Resource> resources{{90_GBps}, {60_GBps}, {50_GBps}, {1_GBps}};
  MaxMinSolver solver{resources};
  const auto add = [&](const std::vector<Load>& loads, std::uint32_t tag) {
    return solver.add(loads, {}, tag);
  };
  // So many bystanders make a local repair the cheaper way.
  for (int count = 0; count < 100; ++count) add({kElsewhere}, '-');
  add({kLeft, kMiddle}, 'a');
  add({kMiddle}, 'b');
  add({kMiddle, kRight}, 'c');
  const std::vector leaving{add({kLeft}, '-'), add({kRight}, '-')};
  ASSERT_EQ(solver.solve().size(), 105);

  // The rates of a, b and c were 30, 35 and 25. Now c could take all that a gives up, and pass b.
  for (const std::uint32_t flow : leaving) solver.remove(flow);
  add({{kLeft.resource, 3}}, 'd');
  std::map<char, double> moved;
  for (const MaxMinSolver::Change& change : solver.solve())
    moved[static_cast<char>(change.tag)] = change.rate / 1e9;
  EXPECT_THAT(moved, ElementsAre(Pair('a', 15), Pair('b', 37.5), Pair('c', 37.5), Pair('d', 15)));
}

/// From `least` to `most`, however small RapidCheck's cases are.
std::uint32_t pick(std::uint32_t least, std::uint32_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

/// Few distinct capacities and weights, so that ties are common. A resource may come as a bundle of
/// several that are always loaded alike.
Fabric random_fabric(std::uint32_t bundles, std::uint32_t footprints, bool weighted) {
  Fabric fabric;
  const std::uint32_t width = pick(1, 3);
  for (std::uint32_t index = 0; index < bundles * width; ++index) {
    fabric.add_resource({Bandwidth{pick(1, 4) * 12'500'000'000}, pick(0, 2) * Time{100ns}});
  }
  for (std::uint32_t index = 0; index < footprints; ++index) {
    std::map<std::uint32_t, double> weights;
    for (std::uint32_t left = pick(1, 4); left > 0; --left) {
      weights[pick(0, bundles - 1)] =
          weighted ? *rc::gen::element(1.0, 1.0, 2.0, 64.0, 0.25, 1.0 / 3) : 1.0;
    }
    std::vector<Load> loads;
    for (const auto& [bundle, weight] : weights) {
      for (std::uint32_t part = 0; part < width; ++part)
        loads.push_back({ResourceId{(bundle * width) + part}, weight});
    }
    add_route(fabric, loads);
  }
  return fabric;
}

Stream random_stream(const Fabric& fabric) {
  return {.footprint = FootprintId{pick(0, fabric.footprint_count() - 1)},
          .size = Bytes{pick(0, 3) == 0 ? pick(0, 2) * 500'000LL : pick(1, 1'000'000)},
          .owner = pick(0, 2),
          .cap = Bandwidth{pick(0, 4) == 0 ? pick(1, 30) * 1'000'000'000LL : 0}};
}

std::vector<Stream> random_streams(const Fabric& fabric) {
  std::vector<Stream> streams(pick(1, 30));
  const Time gap = pick(0, 4) * Time{10us};
  Time start{};
  for (Stream& stream : streams) {
    stream = random_stream(fabric);
    start += pick(0, 2) * gap;
    stream.start = start;
  }
  return streams;
}

double capacity_of(const Fabric& fabric, std::size_t resource) {
  return static_cast<double>(fabric.resources()[resource].capacity.bytes_per_second);
}

/// Progressive filling as the textbooks give it. Each round finds the lowest rate that some rising
/// stream cannot pass, from nothing but the rates fixed so far.
std::vector<double> plain_rates(const Fabric& fabric, const std::vector<Stream>& streams) {
  std::vector<double> rates(streams.size());
  while (std::ranges::count(rates, 0.0) > 0) {
    std::vector<double> taken(fabric.resources().size());
    std::vector<double> rising(fabric.resources().size());
    for (std::size_t index = 0; index < streams.size(); ++index) {
      for (const auto& [resource, weight] : fabric.loads(streams[index].footprint)) {
        taken[index_of(resource)] += weight * rates[index];
        rising[index_of(resource)] += rates[index] == 0 ? weight : 0;
      }
    }
    std::vector<double> limits(streams.size(), kEndless);
    for (std::size_t index = 0; index < streams.size(); ++index) {
      if (rates[index] > 0) continue;
      const std::int64_t cap = streams[index].cap.bytes_per_second;
      if (cap > 0) limits[index] = static_cast<double>(cap);
      for (const Load& load : fabric.loads(streams[index].footprint)) {
        const std::uint32_t id = index_of(load.resource);
        limits[index] = std::min(limits[index], (capacity_of(fabric, id) - taken[id]) / rising[id]);
      }
    }
    const double lowest = std::ranges::min(limits);
    for (std::size_t index = 0; index < streams.size(); ++index) {
      if (limits[index] == lowest) rates[index] = lowest;
    }
  }
  return rates;
}

/// When each last byte leaves, in seconds, with all rates solved afresh at every start and end.
std::vector<double> plain_finishes(const Fabric& fabric, const std::vector<Stream>& streams) {
  std::vector<double> finishes(streams.size());
  std::map<std::size_t, double> bytes_left;
  std::size_t started = 0;
  for (double now = 0; started < streams.size() || !bytes_left.empty();) {
    std::vector<Stream> running;
    running.reserve(bytes_left.size());
    for (const auto& [index, bytes] : bytes_left) running.push_back(streams[index]);
    const std::vector<double> rates = plain_rates(fabric, running);

    double step = started < streams.size() ? to_seconds(streams[started].start) - now : kEndless;
    std::size_t next = started;
    auto rate = rates.begin();
    for (const auto& [index, bytes] : bytes_left) {
      if (const double time = bytes / *rate++; time < step) {
        step = time;
        next = index;
      }
    }
    now += step;
    rate = rates.begin();
    for (auto& [index, bytes] : bytes_left) bytes -= *rate++ * step;
    if (next == started) {
      bytes_left[started++] = static_cast<double>(streams[next].size.count);
    } else {
      finishes[next] = now;
      bytes_left.erase(next);
    }
  }
  return finishes;
}

TEST(MaxMinSolver, GivesProgressiveFillingsRatesAfterAnyChanges) {
  EXPECT_TRUE(rc::check([] {
    // Sparse cases are repaired locally, and dense ones refilled whole.
    const Fabric fabric = random_fabric(pick(1, 80), 60, true);
    MaxMinSolver solver{fabric.resources()};
    std::vector<Stream> streams;
    std::vector<std::uint32_t> flows;
    std::map<std::uint32_t, double> rates;
    for (int round = 0; round < 12; ++round) {
      for (std::uint32_t left = round == 0 ? 50 : pick(0, 2); left > 0; --left) {
        streams.push_back(random_stream(fabric));
        flows.push_back(solver.add(fabric.loads(streams.back().footprint), streams.back().cap, 0));
      }
      for (std::uint32_t left = pick(0, 2); left > 0; --left) {
        const std::uint32_t gone = pick(0, size32(flows) - 1);
        solver.remove(flows[gone]);
        flows.erase(flows.begin() + gone);
        streams.erase(streams.begin() + gone);
      }
      for (const MaxMinSolver::Change& change : solver.solve()) rates[change.flow] = change.rate;
      const std::vector<double> expected = plain_rates(fabric, streams);
      double worst = 0;
      for (std::size_t index = 0; index < flows.size(); ++index) {
        worst = std::max(worst, std::abs((rates.at(flows[index]) / expected[index]) - 1));
      }
      RC_ASSERT(worst < 1e-9);
    }
  }));
}

TEST(FlowBackend, FinishesWhenAPlainFluidSimulationDoes) {
  EXPECT_TRUE(rc::check([] {
    const Fabric fabric = random_fabric(pick(1, 30), pick(1, 12), true);
    const std::vector<Stream> streams = random_streams(fabric);
    const std::vector<double> expected = plain_finishes(fabric, streams);
    const Played played = play(Backend::flow, fabric, streams);
    for (std::size_t index = 0; index < streams.size(); ++index) {
      // A finish is rounded up to a picosecond, and a heavy stream holds light ones up meanwhile.
      RC_ASSERT(std::abs(to_seconds(played.sent[index]) - expected[index]) < 1e-9);
      RC_ASSERT(played.arrivals[index] ==
                played.sent[index] + fabric.latency(streams[index].footprint));
    }
  }));
}

TEST(AnalyticalBackend, GivesEachOwnerItsTimesOnAnEmptyFlowNetwork) {
  EXPECT_TRUE(rc::check([] {
    const Fabric fabric = random_fabric(pick(1, 10), pick(1, 12), true);
    const std::vector<Stream> streams = random_streams(fabric);
    const std::vector<Time> together = arrivals_on(Backend::analytical, fabric, streams);
    std::vector<Stream> own;
    std::vector<Time> expected;
    for (std::size_t index = 0; index < streams.size(); ++index) {
      if (streams[index].owner != streams[0].owner) continue;
      own.push_back(streams[index]);
      expected.push_back(together[index]);
    }
    RC_ASSERT(arrivals_on(Backend::flow, fabric, own) == expected);
  }));
}

TEST(Backends, AgreeToThePicosecondWithoutContention) {
  EXPECT_TRUE(rc::check([] {
    const Fabric fabric = random_fabric(pick(1, 10), pick(1, 12), pick(0, 1) == 1);
    std::vector<Stream> streams = random_streams(fabric);
    Time start{};
    for (Stream& stream : streams) stream.start = start += 1s;
    const std::vector<Time> on_flow = arrivals_on(Backend::flow, fabric, streams);
    RC_ASSERT(arrivals_on(Backend::analytical, fabric, streams) == on_flow);
    RC_ASSERT(arrivals_on(Backend::queueing, fabric, streams) == on_flow);
  }));
}

TEST_P(EveryBackend, NeverPutsMoreThroughAResourceThanItsCapacityAllows) {
  EXPECT_TRUE(rc::check([] {
    const Fabric fabric = random_fabric(pick(1, 10), pick(1, 12), true);
    std::vector<Stream> streams = random_streams(fabric);
    for (Stream& stream : streams) stream.owner = 0;
    const std::vector<Time> arrivals = arrivals_on(GetParam().value, fabric, streams);
    // The streams from each one on must fit between its start and their last arrival.
    std::vector<double> bytes(fabric.resources().size());
    std::vector<Time> last(fabric.resources().size());
    for (std::size_t index = streams.size(); index-- > 0;) {
      for (const auto& [resource, weight] : fabric.loads(streams[index].footprint)) {
        const std::uint32_t id = index_of(resource);
        bytes[id] += weight * static_cast<double>(streams[index].size.count);
        last[id] = std::max(last[id], arrivals[index]);
        RC_ASSERT(bytes[id] / capacity_of(fabric, id) <=
                  to_seconds(last[id] - streams[index].start + Time{1}));
      }
    }
  }));
}

}  // namespace
}  // namespace astra
