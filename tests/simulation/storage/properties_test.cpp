// What holds in every run, on seeded random scenarios.

#include <cmath>

#include <gtest/gtest.h>

#include "backends/flow/flow_network.hpp"
#include "simulation/storage/dataset.hpp"
#include "simulation/storage/play/channel.hpp"
#include "tests/simulation/storage/scenarios.hpp"

namespace astra::storage::testing {
namespace {

Bandwidth drawn_rate(Random& random) { return {(1 + std::int64_t{random.below(999)}) * 1'000'000}; }

template <typename T>
T or_none(Random& random, T value) {
  return random.below(2) == 0 ? value : T{};
}

Scenario drawn_scenario(Random& random) {
  Scenario scenario;
  const std::uint32_t files = 4 + random.below(30);
  scenario.dataset = {.files = files,
                      .file_size = 10_MB,
                      .size_deviation = or_none(random, 6_MB),
                      .samples_per_file = 1 + random.below(7)};
  scenario.reader = {.request_size = or_none(random, 1_MB * (1 + random.below(12))),
                     .threads = 1 + random.below(4),
                     .interleave = random.below(6),
                     .read_ahead = random.below(4),
                     .shuffle = kShuffles[random.below(3)].value,
                     .access = kAccesses[random.below(2)].value};
  scenario.training = {.epochs = 1 + random.below(9),
                       .nodes = 1 + random.below(4),
                       .batch = 1 + random.below(9),
                       .compute_per_batch = or_none(random, Time{1ms * random.below(80)})};
  scenario.tiers.resize(1 + random.below(3));
  for (Tier& tier : scenario.tiers) {
    tier = {.quota = 1_MB * random.below(files * 6),
            .read_bandwidth = drawn_rate(random),
            .write_bandwidth = drawn_rate(random),
            .node_bandwidth = or_none(random, drawn_rate(random)),
            .stream_bandwidth = or_none(random, drawn_rate(random)),
            .latency = or_none(random, Time{5ms}),
            .metadata_latency = or_none(random, Time{20ms}),
            .iops = or_none(random, 90.0),
            .metadata_iops = or_none(random, 70.0),
            .block_size = 4_MB * (1 + random.below(9)),
            .copy_threads = random.below(2)};
  }
  scenario.tiers.back().quota.reset();
  scenario.policy = kPolicies[random.below(kPolicies.size())].value;
  scenario.page_cache.size = or_none(random, 1_MB * random.below(files * 9));
  scenario.other_jobs = or_none(random, OtherJobs{0.4, 0.3, 1s});
  scenario.seed = random.bits();
  return scenario;
}

void expect_sound_epoch(const Scenario& scenario, const Period& epoch, Bytes dataset_size) {
  EXPECT_GE(epoch.time, scenario.training.compute_per_batch * epoch.steps);
  std::int64_t served = 0;
  for (std::uint32_t tier = 0; tier <= scenario.pfs(); ++tier) {
    const TierUse& use = epoch.tiers[tier];
    served += use.reader_bytes();
    const std::int64_t devices = tier == scenario.pfs() ? 1 : scenario.training.nodes;
    const Bandwidth all{scenario.tiers[tier].read_bandwidth.bytes_per_second * devices};
    EXPECT_GE(epoch.time + 1ns, Bytes{use.reader_bytes() - use.cached_bytes} / all);
  }
  EXPECT_EQ(served, dataset_size.count);
}

TEST(StorageInvariants, HoldInEveryRun) {
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed};
    const Scenario scenario = drawn_scenario(random);
    const StorageResult result = simulate(scenario);
    for (const Period& epoch : result.epochs)
      expect_sound_epoch(scenario, epoch, result.dataset_size);
    EXPECT_EQ(result.total.tiers.back().writes, 0);
    EXPECT_EQ(result.timeline.back().time, result.total.time);
    EXPECT_EQ(result.timeline.back().compute, result.total.compute);

    Bytes held;
    for (std::uint32_t tier = 0; tier < scenario.pfs(); ++tier) {
      const TierContent& content = result.contents[tier];
      EXPECT_LE(content.fullest, scenario.tiers[tier].quota);
      held = held + content.bytes;
      if (scenario.policy == Policy::lru) continue;
      // Nothing is evicted, and only reserved space is written. Some copies may be unfinished.
      EXPECT_EQ(content.evictions, 0);
      const std::int64_t written = result.total.tiers[tier].written_bytes;
      EXPECT_GE(written, content.bytes.count);
      EXPECT_LE(written, (content.fullest * scenario.training.node_count()).count);
    }
    const bool files_move = scenario.reader.shuffle == Shuffle::global;
    EXPECT_LE(held, result.dataset_size * (files_move ? scenario.training.nodes : 1));
  }
}

TEST(StorageInvariants, ThreadsChangeNoResultAndTheSeedDoes) {
  Scenario scenario = scenario_of(kSsdAndPfs, {"other_jobs.deviation=20%", "other_jobs.interval=1s",
                                               "reader.shuffle=global", "runs=6"});
  const Spread alone = simulate(scenario, 1).total_spread;
  EXPECT_EQ(simulate(scenario, 3).total_spread.deviation, alone.deviation);
  scenario.seed = 2;
  EXPECT_NE(simulate(scenario, 1).total_spread.mean, alone.mean);
}

TEST(StorageDataset, SizesHaveTheirMeanAndDeviation) {
  for (const auto& [name, distribution] : kSizeDistributions) {
    const std::vector<Bytes> sizes =
        draw_file_sizes({20'000, 100_MB, 20_MB, distribution}, Random{1});
    double sum = 0;
    double squares = 0;
    for (const Bytes size : sizes) {
      sum += static_cast<double>(size.count);
      squares += std::pow(static_cast<double>(size.count) - 100e6, 2);
    }
    EXPECT_NEAR(sum / 20'000, 100e6, 0.5e6) << name;
    EXPECT_NEAR(std::sqrt(squares / 20'000), 20e6, 0.5e6) << name;
  }
}

struct DrawnStream {
  Time start{};
  std::uint32_t node = 0;
  Bytes size;
};

/// Plays the streams, which are in order of start. `advance` notes those that finish.
void play_streams(const std::vector<DrawnStream>& streams, const auto& start, const auto& next,
                  const auto& advance) {
  for (std::uint32_t id = 0; id < streams.size(); ++id) {
    while (next() <= streams[id].start) advance(next());
    start(id, streams[id]);
  }
  while (next() != Time::max()) advance(next());
}

std::vector<Time> finishes_on_a_channel(const std::vector<DrawnStream>& streams,
                                        Channel::Limits limits, std::uint32_t nodes) {
  Channel channel{limits, nodes};
  std::vector<Time> finishes(streams.size());
  play_streams(
      streams,
      [&](std::uint32_t id, DrawnStream one) { channel.start(one.start, one.node, one.size, id); },
      [&] { return channel.next_finish(); },
      [&](Time now) {
        std::vector<std::uint32_t> ids;
        channel.finish(now, ids);
        for (const std::uint32_t id : ids) finishes[id] = now;
      });
  return finishes;
}

std::vector<Time> finishes_as_flows(const std::vector<DrawnStream>& streams, Channel::Limits limits,
                                    std::uint32_t nodes) {
  Fabric fabric;
  std::vector<Load> shared;
  if (limits.total != Bandwidth{}) shared.push_back({fabric.add_resource({limits.total})});
  for (std::uint32_t node = 0; node < nodes; ++node) {
    std::vector<Load> loads = shared;
    if (limits.node != Bandwidth{}) loads.push_back({fabric.add_resource({limits.node})});
    fabric.add_footprint(loads, {});
  }
  FlowNetwork network{fabric, FlowNetwork::Sharing::among_all};
  std::vector<Time> finishes(streams.size());
  play_streams(
      streams,
      [&](std::uint32_t id, DrawnStream one) {
        network.start(one.start,
                      {{.message = id}, FootprintId{one.node}, one.size, {}, limits.stream});
      },
      [&] { return network.next_event().value_or(Time::max()); },
      [&](Time now) {
        for (const TransferId id : network.advance_to(now).sent) finishes[id.message] = now;
      });
  return finishes;
}

TEST(StorageChannel, AgreesWithAFlowForEachStream) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random{seed};
    Channel::Limits limits{drawn_rate(random), Bandwidth{drawn_rate(random).bytes_per_second / 3},
                           or_none(random, Bandwidth{drawn_rate(random).bytes_per_second / 8})};
    if (seed % 4 == 0) limits.total = {};
    if (seed % 4 == 1) limits.node = {};
    const std::uint32_t nodes = 1 + random.below(8);
    std::vector<DrawnStream> streams(60);
    Time now{};
    for (DrawnStream& stream : streams) {
      now += or_none(random, Time{1ms * random.below(40)});
      stream = {now, random.below(nodes), 1_MB * (1 + random.below(8))};
    }
    const std::vector<Time> fast = finishes_on_a_channel(streams, limits, nodes);
    const std::vector<Time> plain = finishes_as_flows(streams, limits, nodes);
    for (std::size_t id = 0; id < streams.size(); ++id) {
      ASSERT_NEAR(to_seconds(fast[id]), to_seconds(plain[id]), 1e-8) << seed << ", " << id;
    }
  }
}

}  // namespace
}  // namespace astra::storage::testing
