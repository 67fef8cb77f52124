// Random fabrics and streams, against slow and obvious methods.

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <vector>

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "astra_core/hash.hpp"
#include "backends/flow/dense_parts.hpp"
#include "backends/flow/max_min.hpp"
#include "tests/backends/streams.hpp"

namespace astra::testing {

using namespace backends;

namespace {

constexpr double kEndless = std::numeric_limits<double>::infinity();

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
    const Fabric fabric = random_fabric(pick(1, 80), 60, true);
    MaxMinSolver solver{fabric.resources()};
    std::vector<Stream> streams;
    std::vector<std::uint32_t> flows;
    std::map<std::uint32_t, std::uint32_t> cohorts;
    std::map<std::uint32_t, double> rates;
    for (int round = 0; round < 12; ++round) {
      for (std::uint32_t left = round == 0 ? 0 : pick(0, 3); left > 0; --left) {
        const std::uint32_t gone = pick(0, size32(flows) - 1);
        solver.remove(flows[gone]);
        flows.erase(flows.begin() + gone);
        streams.erase(streams.begin() + gone);
      }
      for (std::uint32_t left = round == 0 ? 50 : pick(0, 2); left > 0; --left) {
        streams.push_back(random_stream(fabric));
        flows.push_back(solver.add(fabric.loads(streams.back().footprint), streams.back().cap));
      }
      // Only what the solver reports is believed.
      const MaxMinSolver::Changes changes = solver.solve();
      for (const std::uint32_t flow : changes.flows) cohorts[flow] = solver.cohort_of(flow);
      for (const std::uint32_t cohort : changes.cohorts) rates[cohort] = solver.cohort_rate(cohort);
      const std::vector<double> expected = plain_rates(fabric, streams);
      double worst = 0;
      for (std::size_t index = 0; index < flows.size(); ++index) {
        worst =
            std::max(worst, std::abs((rates.at(cohorts.at(flows[index])) / expected[index]) - 1));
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

/// Seeded draws from `least` to `most`.
class Draws {
 public:
  explicit Draws(std::uint64_t seed) : seed_{seed} {}
  std::uint32_t operator()(std::uint32_t least, std::uint32_t most) {
    return least + static_cast<std::uint32_t>(mix(seed_, ++drawn_) % (most - least + 1));
  }

 private:
  std::uint64_t seed_;
  std::uint64_t drawn_ = 0;
};

void expect_plain_finishes(const Fabric& fabric, const std::vector<Stream>& streams) {
  const std::vector<double> expected = plain_finishes(fabric, streams);
  const Played played = play(Backend::flow, fabric, streams);
  for (std::size_t index = 0; index < streams.size(); ++index) {
    ASSERT_NEAR(to_seconds(played.sent[index]), expected[index], 1e-10) << "stream " << index;
  }
}

// Hundreds of flows on a few trunks, so that cohorts are large, pass one another, and hand flows to
// the NPUs' own links as they thin out.
TEST(FlowBackend, FinishesWhenAPlainFluidSimulationDoesUnderHeavySharing) {
  Draws next{1};
  for (int round = 0; round < 5; ++round) {
    constexpr std::uint32_t kLeafNpus = 6;
    const std::uint32_t leaves = next(2, 3);
    Fabric fabric;
    for (std::uint32_t link = 0; link < 2 * leaves * kLeafNpus; ++link)
      fabric.add_resource({50_GBps});
    const Bandwidth trunk{next(1, 6) * 50'000'000'000};
    for (std::uint32_t link = 0; link < 2 * leaves; ++link) fabric.add_resource({trunk});
    std::vector<Stream> streams(120);
    Time start{};
    for (Stream& stream : streams) {
      const std::uint32_t src = next(0, (leaves * kLeafNpus) - 1);
      const std::uint32_t dst = next(0, (leaves * kLeafNpus) - 1);
      const auto trunk_of = [&](std::uint32_t npu) {
        return (leaves * kLeafNpus) + (npu / kLeafNpus);
      };
      const FootprintId footprint = add_route(fabric, {{ResourceId{2 * src}},
                                                       {ResourceId{2 * trunk_of(src)}},
                                                       {ResourceId{(2 * trunk_of(dst)) + 1}},
                                                       {ResourceId{(2 * dst) + 1}}});
      stream = {footprint, Bytes{next(1, 1'000'000)}, start += next(0, 1) * Time{1us}};
    }
    expect_plain_finishes(fabric, streams);
  }
}

/// Halves every capacity just after the last start, which doubles what each stream has left to go.
void expect_slowed_finishes(const Fabric& fabric, std::vector<Stream> streams) {
  for (Stream& stream : streams) stream.cap = {};
  const Time change = streams.back().start + 1ns;
  FabricChanges changes;
  for (std::uint32_t link = 0; link < fabric.resources().size(); ++link) {
    const Bandwidth half{fabric.resources()[link].capacity.bytes_per_second / 2};
    changes.capacities[ResourceId{link}] = {{.time = change, .value = half}};
  }
  const Played usual = play(Backend::flow, fabric, streams);
  const Played slowed = play(make_network(Backend::flow, fabric, changes), streams);
  for (std::size_t index = 0; index < streams.size(); ++index) {
    const Time expected = usual.sent[index] + std::max(usual.sent[index] - change, Time{});
    // What is left of each stream is rounded to a byte.
    ASSERT_NEAR(to_seconds(slowed.sent[index]), to_seconds(expected), 2e-9) << "stream " << index;
  }
}

/// A one-way ring, with a route from each link to each other. With `is_even`, links and routes tie.
Fabric ring_of_routes(std::uint32_t links, bool is_even, Draws& next) {
  Fabric fabric;
  for (std::uint32_t link = 0; link < links; ++link) {
    fabric.add_resource({Bandwidth{(is_even ? 4 : next(3, 5)) * 12'500'000'000}});
  }
  for (std::uint32_t first = 0; first < links; ++first) {
    for (std::uint32_t length = 1; length < links; ++length) {
      std::vector<Load> loads;
      loads.reserve(length);
      const double weight = is_even ? 1 : next(1, 3) / 3.0;
      for (std::uint32_t hop = 0; hop < length; ++hop) {
        loads.push_back({ResourceId{(first + hop) % links}, weight});
      }
      add_route(fabric, loads);
    }
  }
  return fabric;
}

TEST(FlowBackend, FinishesWhenAPlainFluidSimulationDoesOnADenseRing) {
  for (std::uint64_t seed = 1; seed <= 16; ++seed) {
    SCOPED_TRACE(seed);
    Draws next{seed};
    const std::uint32_t links = next(9, 20);
    const bool is_even = seed % 2 == 0;
    const Fabric fabric = ring_of_routes(links, is_even, next);
    ASSERT_EQ(find_dense_parts(fabric).parts.size(), 1);
    // With only short routes, the flows fall into sets that do not meet.
    const std::uint32_t longest = seed % 3 == 0 ? 2 : links - 1;
    std::vector<Stream> streams(50);
    Time start{};
    for (Stream& stream : streams) {
      const std::uint32_t first = next(0, links - 1);
      stream = {
          .footprint = FootprintId{(first * (links - 1)) + next(0, longest - 1)},
          .size = Bytes{is_even ? 500'000 : next(1, 1'000'000)},
          .start = start += next(0, 3) / 3 * Time{10us},
          .cap = Bandwidth{seed % 4 < 2 && next(0, 3) == 0 ? next(1, 4) * 2'000'000'000LL : 0}};
    }
    expect_plain_finishes(fabric, streams);
    expect_slowed_finishes(fabric, streams);
  }
}

TEST(DenseParts, AreRingsWithManyLongRoutesAndNotSwitches) {
  Draws next{1};
  Fabric fabric = ring_of_routes(10, true, next);
  const std::uint32_t ring_routes = fabric.footprint_count();
  constexpr std::uint32_t kNpus = 16;
  for (std::uint32_t link = 0; link < 2 * kNpus; ++link) fabric.add_resource({50_GBps});
  for (std::uint32_t pair = 0; pair < kNpus * kNpus; ++pair) {
    add_route(fabric,
              {{ResourceId{10 + (pair / kNpus)}}, {ResourceId{10 + kNpus + (pair % kNpus)}}});
  }

  const DenseParts dense = find_dense_parts(fabric);

  ASSERT_EQ(dense.parts.size(), 1);
  EXPECT_EQ(dense.parts[0].links(), 10);
  for (std::uint32_t route = 0; route < fabric.footprint_count(); ++route) {
    EXPECT_EQ(dense.places[route].part, route < ring_routes ? 0 : kNone);
    // A route is cut only where the ring's numbers begin again.
    if (route < ring_routes) {
      EXPECT_LE(dense.parts[0].stretches(route).size(), 2);
    }
  }
}

// The same few wide transfers meet again and again, so their rates come to be remembered. Now and
// then they overlap the next round, or a crowd comes that needs the solver.
TEST(FlowBackend, FinishesWhenAPlainFluidSimulationDoesWhereWideTransfersRecur) {
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    SCOPED_TRACE(seed);
    Draws next{seed};
    Fabric fabric;
    for (int link = 0; link < 60; ++link) {
      fabric.add_resource({Bandwidth{next(40, 60) * 1'000'000'000LL}});
    }
    for (std::uint32_t footprint = 0; footprint < 4; ++footprint) {
      std::vector<Load> loads;
      for (std::uint32_t link = 12 * footprint; link < (12 * footprint) + 24; ++link) {
        loads.push_back({ResourceId{link}, 1 + (next(0, 20) / 100.0)});
      }
      add_route(fabric, loads);
    }
    std::vector<Stream> streams;
    Time start{};
    for (int round = 0; round < 24; ++round) {
      start += next(0, 3) * Time{20us};
      for (std::uint32_t left = round == 16 ? 20 : next(2, 4); left > 0; --left) {
        streams.push_back({.footprint = FootprintId{left % 4},
                           .size = Bytes{next(1, round == 16 ? 50'000 : 500'000)},
                           .start = start += next(0, 1) * Time{1us},
                           .cap = Bandwidth{left == 3 && round % 2 == 0 ? 15'000'000'000 : 0}});
      }
    }
    expect_plain_finishes(fabric, streams);
    expect_slowed_finishes(fabric, streams);
  }
}

TEST(QueueingBackend, GivesTheSameArrivalsWhenItMayRunAhead) {
  EXPECT_TRUE(rc::check([] {
    const Fabric fabric = random_fabric(pick(1, 10), pick(1, 12), false);
    const std::vector<Stream> streams = random_streams(fabric);
    RC_ASSERT(play(make_network(Backend::queueing, fabric), streams, true).arrivals ==
              arrivals_on(Backend::queueing, fabric, streams));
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

class AnyBackend : public ::testing::TestWithParam<Named<Backend>> {};

INSTANTIATE_TEST_SUITE_P(Backends, AnyBackend, ::testing::ValuesIn(backends_without_ports()),
                         [](const auto& row) { return std::string{row.param.name}; });

TEST_P(AnyBackend, NeverPutsMoreThroughAResourceThanItsCapacityAllows) {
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
}  // namespace astra::testing
