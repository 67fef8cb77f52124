// What holds in every run, on seeded random scenarios.

#include <cmath>

#include <gtest/gtest.h>

#include "simulation/storage/dataset.hpp"
#include "tests/simulation/storage/scenarios.hpp"

namespace astra::simulation::storage::testing {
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

}  // namespace
}  // namespace astra::simulation::storage::testing
