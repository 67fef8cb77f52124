// Times and counts that follow on paper.

#include <cmath>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/simulation/storage/scenarios.hpp"

namespace astra::simulation::storage::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

auto epochs_take(const std::vector<double>& seconds) {
  return ::testing::Pointwise(::testing::DoubleNear(1e-8), seconds);
}

StorageResult one_epoch(std::vector<std::string> changes, std::string_view text = kPfsAlone) {
  changes.emplace_back("training.epochs=1");
  return run(text, changes);
}

TEST(StoragePipeline, ReadsTheNextFileDuringCompute) {
  const auto starved = one_epoch({"reader.read_ahead=1", "training.compute_per_batch=0.1s"});
  EXPECT_EQ(starved.total.time, 20'100ms);
  EXPECT_EQ(starved.total.stall(), 10'100ms);
  EXPECT_DOUBLE_EQ(starved.total.utilization(), 0.5);
  const auto fed = one_epoch({"reader.read_ahead=1", "training.compute_per_batch=0.3s"});
  EXPECT_EQ(fed.total.time, 30'200ms);
  EXPECT_DOUBLE_EQ(fed.total.utilization(), 1);
}

TEST(StoragePipeline, WithoutReadAheadAddsReadingToCompute) {
  EXPECT_EQ(one_epoch({"training.compute_per_batch=0.1s"}).total.time, 30s);
  EXPECT_EQ(one_epoch({"training.compute_per_batch=0.3s"}).total.time, 50s);
  // Spare threads do not begin the samples of later batches.
  EXPECT_EQ(
      one_epoch({"training.compute_per_batch=0.3s", "reader.threads=4", "reader.request_size=30MB"})
          .total.time,
      50s);
}

TEST(StoragePipeline, KeepsToTheReadAheadWhileAFileIsOpened) {
  // A file is a batch, so one thread of the four works: 1 ms to open, 0.2 s to read, 0.3 s a step.
  EXPECT_EQ(one_epoch({"dataset.samples_per_file=10", "training.batch=10", "reader.threads=4",
                       "training.compute_per_batch=0.3s", "tiers.pfs.metadata_latency=1ms"})
                .total.time,
            50'100ms);
}

TEST(StoragePipeline, PaysTheLatencyOfEachRequest) {
  const auto result = one_epoch({"reader.request_size=1MB", "tiers.pfs.latency=1ms"});
  EXPECT_EQ(result.total.time, 30s);
  EXPECT_EQ(result.total.tiers[0].reads, 10'000);
}

TEST(StoragePipeline, ThreadsHideLatencyUntilTheDeviceIsFull) {
  const auto with = [](const std::string& threads, const std::string& interleave) {
    return epoch_seconds(
        one_epoch({"reader.read_ahead=100", "tiers.pfs.latency=0.8s", "reader.threads=" + threads,
                   "reader.interleave=" + interleave}));
  };
  EXPECT_THAT(with("2", "auto"), epochs_take({50}));  // Each reads 50 files, in 1 s each.
  EXPECT_THAT(with("2", "10"), epochs_take({50}));
  EXPECT_THAT(with("10", "2"), epochs_take({50}));
  EXPECT_THAT(with("10", "auto"), epochs_take({20}));
}

TEST(StoragePipeline, IsHeldToEachLimitOfADevice) {
  const auto with = [](const std::string& change) {
    return epoch_seconds(one_epoch({"reader.read_ahead=100", "reader.threads=2", change}));
  };
  EXPECT_THAT(with("tiers.pfs.stream_bandwidth=100MB/s"), epochs_take({50}));
  EXPECT_THAT(with("tiers.pfs.node_bandwidth=100MB/s"), epochs_take({100}));
  EXPECT_THAT(with("tiers.pfs.iops=1"), epochs_take({100}));
  EXPECT_THAT(with("other_jobs.load=75%"), epochs_take({80}));
  // Each pair of files takes an open, 0.4 s and a close; the last close follows the data.
  EXPECT_THAT(with("tiers.pfs.metadata_latency=50ms"), epochs_take({24.95}));
}

TEST(StoragePipeline, WaitsForTheSlowestNodeAtEachStep) {
  // The first node reads for 0.6 and then 0.2 s, and the second for 0.2 and then 0.6 s.
  EXPECT_EQ(one_epoch({"dataset.file_sizes=[300MB,100MB,100MB,300MB]", "training.nodes=2",
                       "training.compute_per_batch=1s", "tiers.pfs.read_bandwidth=1GB/s",
                       "tiers.pfs.node_bandwidth=500MB/s"})
                .total.time,
            3200ms);
}

TEST(Monarch, ReadsADatasetThatFitsFromThePfsOnce) {
  const auto result = run(kSsdAndPfs);
  EXPECT_THAT(epoch_seconds(result), epochs_take({20, 5, 5}));
  EXPECT_EQ(result.total.tiers[1], (TierUse{.reads = 100,
                                            .read_bytes = (10'000_MB).count,
                                            .opens = 100,
                                            .closes = 100,
                                            .stats = 100}));
  EXPECT_EQ(result.epochs[1].hit_rate(), 1);
}

TEST(Monarch, PlacesWhatTheQuotaHolds) {
  for (const std::string shuffle : {"none", "local", "global"}) {
    const auto result = run(kSsdAndPfs, {"tiers.ssd.quota=5650MB", "reader.shuffle=" + shuffle});
    EXPECT_EQ(result.contents[0].files, 56);
    EXPECT_THAT(epoch_seconds(result), epochs_take({20, 11.6, 11.6}));
    EXPECT_EQ(result.total.tiers[1].reads, 188);
    EXPECT_EQ(result.total.tiers[1].read_bytes, (18'800_MB).count);
  }
  EXPECT_THAT(epoch_seconds(run(kSsdAndPfs, {"tiers.ssd.quota=99MB"})), epochs_take({20, 20, 20}));
}

std::vector<std::string> race_with(std::string change) {
  return {"dataset.files=1", "dataset.samples_per_file=10", "reader.request_size=10MB",
          "training.compute_per_batch=0.25s", std::move(change)};
}

TEST(Monarch, FetchesAPartlyReadFileWhileItsReaderGoesOn) {
  // The copy reads over 0.02-0.22 s and writes until 0.32 s; the second request is at 0.27 s.
  const auto result = one_epoch(race_with("policy=monarch"), kSsdAndPfs);
  EXPECT_EQ(result.total.time, 2580ms);
  EXPECT_EQ(result.total.tiers[0].reads, 8);
  EXPECT_EQ(result.total.tiers[1], (TierUse{.reads = 3,
                                            .read_bytes = (120_MB).count,
                                            .copy_read_bytes = (100_MB).count,
                                            .opens = 1,
                                            .closes = 1,
                                            .stats = 1}));
  const auto untiered = one_epoch(race_with("policy=none"), kSsdAndPfs);
  EXPECT_EQ(untiered.total.time, 2700ms);
  EXPECT_EQ(untiered.total.tiers[1].reads, 10);
  EXPECT_EQ(untiered.total.tiers[1].read_bytes, (100_MB).count);
}

TEST(Monarch, SplitsACopyIntoBlocks) {
  const auto result = one_epoch(race_with("tiers.ssd.block_size=30MB"), kSsdAndPfs);
  EXPECT_EQ(result.total.tiers[0].writes, 4);
  EXPECT_EQ(result.total.time, 2580ms);
}

TEST(Monarch, AWriteReturnsOnceThePageCacheHasIt) {
  // The write now ends at 0.23 s, and 9 requests take 1 ms each from memory.
  EXPECT_EQ(one_epoch(race_with("page_cache.size=1GB"), kSsdAndPfs).total.time, 2529ms);
  // Only 20 MB may be dirty, so it ends at 0.30 s, and the second request is still a call on the
  // PFS.
  const auto tight = one_epoch(race_with("page_cache.size=100MB"), kSsdAndPfs);
  EXPECT_EQ(tight.total.tiers[0].reads, 8);
  EXPECT_EQ(tight.total.tiers[1].cached_bytes, (10_MB).count);
}

TEST(Monarch, AMappingTriggersAtOnceAndStaysOnThePfs) {
  const auto result = run(kSsdAndPfs, race_with("reader.access=mmap"));
  // The first fetch shares the PFS with the copy, for 0.04 s. The other 9 take 0.02 s each.
  EXPECT_THAT(epoch_seconds(result), epochs_take({2.72, 2.55, 2.55}));
  EXPECT_EQ(result.total.tiers[1].maps, 1);
  EXPECT_EQ(result.total.tiers[0].maps, 2);
}

constexpr std::string_view kTwoLocalTiers = R"(
dataset: {file_sizes: [100 MB, 100 MB, 120 MB, 40 MB, 60 MB, 10 MB]}
training: {epochs: 2}
tiers:
  - {name: first, quota: 250 MB, read_bandwidth: 2000 MB/s, write_bandwidth: 1000 MB/s}
  - {name: second, quota: 150 MB, read_bandwidth: 2000 MB/s, write_bandwidth: 1000 MB/s}
  - {name: pfs, read_bandwidth: 500 MB/s}
)";

TEST(Monarch, StopsPlacingAtTheFirstFileThatFitsNowhere) {
  const auto result = run(kTwoLocalTiers);
  EXPECT_EQ(result.contents[0].bytes, 240_MB);
  EXPECT_EQ(result.contents[1].bytes, 120_MB);
  EXPECT_THAT(epoch_seconds(result), epochs_take({0.86, 0.32}));
  EXPECT_EQ(result.epochs[1].tiers[2].reads, 2);
  EXPECT_EQ(result.epochs[1].tiers[2].read_bytes, (70_MB).count);
}

TEST(Monarch, StillTriesTheTriggersThatAreQueuedByThen) {
  // All six files are mapped in one instant, so the last is placed after the fifth has failed.
  const auto result = run(kTwoLocalTiers, {"reader={access: mmap, threads: 6, read_ahead: 6}"});
  EXPECT_EQ(result.contents[0].bytes, 250_MB);
}

TEST(Monarch, ScansTheWholeDatasetOnEveryNode) {
  const auto result = one_epoch({"tiers.pfs.metadata_latency=1ms", "training.nodes=4"}, kSsdAndPfs);
  EXPECT_EQ(result.startup.time, 100ms);
  EXPECT_EQ(result.startup.tiers[1].stats, 400);
  EXPECT_EQ(one_epoch({"tiers.pfs.metadata_iops=100", "training.nodes=4"}, kSsdAndPfs).startup.time,
            4s);
}

StorageResult on_nodes(int nodes, std::vector<std::string> changes = {}) {
  changes.insert(
      changes.end(),
      {fmt::format("training.nodes={}", nodes), fmt::format("dataset.files={}", 100 * nodes),
       "tiers.pfs={read_bandwidth: 2000 MB/s, node_bandwidth: 500 MB/s}"});
  return run(kSsdAndPfs, changes);
}

TEST(SharedPfs, SlowsTheFirstEpochOnceItIsFull) {
  EXPECT_THAT(epoch_seconds(on_nodes(2)), epochs_take({20, 5, 5}));
  EXPECT_THAT(epoch_seconds(on_nodes(4)), epochs_take({20, 5, 5}));
  EXPECT_THAT(epoch_seconds(on_nodes(8)), epochs_take({40, 5, 5}));
  EXPECT_THAT(epoch_seconds(on_nodes(16)), epochs_take({80, 5, 5}));
}

TEST(SharedPfs, FilesThatAreDealtAnewHitOnOneNodeInK) {
  // Three deviations of the binomial: 3 sqrt(1/8 x 7/8 / 800).
  EXPECT_NEAR(on_nodes(8, {"reader.shuffle=global"}).epochs[1].hit_rate(), 1.0 / 8, 0.035);
  EXPECT_EQ(on_nodes(8, {"reader.shuffle=global", "policy=monarch-sharded"}).epochs[2].hit_rate(),
            1);
}

TEST(SharedPfs, FeedsTenAcceleratorsOfMlperfResnetAtNinetyPercent) {
  for (const auto& [accelerators, utilization] :
       {std::pair{9, 1.0}, {10, 0.9768}, {11, 0.8880}, {16, 0.6105}}) {
    // A request is 10 samples, and 8 files of 1,250 make 25 whole batches.
    Scenario scenario = read_scenario(
        "mlperf-resnet50-h100",
        std::vector<std::string>{
            fmt::format("training={{epochs: 1, nodes: {}}}", accelerators),
            fmt::format("dataset={{files: {}, file_size: 143325088, samples_per_file: 1250}}",
                        8 * accelerators),
            "reader.request_size=1146601", "tiers.pfs.read_bandwidth=2000MB/s"});
    complete(scenario);
    // Steps 2 to 25 take the time in which their 24 batches come.
    EXPECT_NEAR(simulate(scenario).total.utilization(), utilization, 1e-4) << accelerators;
  }
}

TEST(Staging, CopiesBeforeTheFirstEpoch) {
  // One thread reads a file for 0.2 s and then writes it for 0.1 s.
  const auto result = run(kSsdAndPfs, {"policy=stage", "copy_threads=1"});
  EXPECT_EQ(result.startup.time, 30s);
  EXPECT_THAT(epoch_seconds(result), epochs_take({5, 5, 5}));
  EXPECT_EQ(result.total.time, 45s);
  // Pairs of threads share both devices, and gain nothing; a tier's own pool wins over the shared.
  EXPECT_EQ(run(kSsdAndPfs, {"policy=stage", "tiers.ssd.copy_threads=2"}).startup.time, 30s);
}

TEST(Staging, SaysWhatDoesNotFit) {
  const auto result = run(kSsdAndPfs, {"policy=stage", "tiers.ssd.quota=5650MB"});
  EXPECT_THAT(epoch_seconds(result), epochs_take({11.6, 11.6, 11.6}));
  EXPECT_THAT(result.warnings.list(), ElementsAre(HasSubstr("leave 44 of the 100 files")));
}

TEST(Lru, EvictsEachFileBeforeItsTurnComesAgain) {
  const auto result = run(kSsdAndPfs, {"policy=lru", "tiers.ssd.quota=5650MB"});
  EXPECT_THAT(epoch_seconds(result), epochs_take({20, 20, 20}));
  EXPECT_EQ(result.contents[0].evictions, 300 - 56);
  EXPECT_THAT(epoch_seconds(run(kSsdAndPfs, {"policy=lru"})), epochs_take({20, 5, 5}));
}

TEST(Lru, HitsAsTheoryHasItUnderAShuffle) {
  // A cache of a share c of the files hits c + (1 - c) ln(1 - c) of a new random order.
  const double expected = 0.5 + (0.5 * std::log(0.5));
  const auto with = [](std::string_view text, std::vector<std::string> changes) {
    changes.insert(changes.end(),
                   {"dataset={files: 4000, file_size: 5 MB}", "reader.shuffle=global"});
    return run(text, changes).epochs[2].hit_rate();
  };
  EXPECT_NEAR(with(kSsdAndPfs, {"policy=lru"}), expected, 0.02);
  EXPECT_NEAR(with(kPfsAlone, {"page_cache.size=10GB"}), expected, 0.02);
}

TEST(PageCache, ServesADatasetThatFitsFromTheSecondEpoch) {
  EXPECT_THAT(epoch_seconds(run(kPfsAlone, {"page_cache.size=10GB"})), epochs_take({20, 1, 1}));
  EXPECT_THAT(epoch_seconds(run(kPfsAlone, {"page_cache.size=9.9GB"})), epochs_take({20, 20, 20}));
}

TEST(OtherJobs, SpreadTheTimesOfRuns) {
  // An epoch meets 40 draws, so its time has a deviation of 40 s x (0.1 / 0.5) / sqrt(40).
  const auto result =
      one_epoch({"other_jobs={load: 50%, deviation: 10%, interval: 1 s}", "runs=100"});
  EXPECT_NEAR(to_seconds(result.total_spread.mean), 40, 0.5);
  EXPECT_NEAR(to_seconds(result.total_spread.deviation), 1.265, 0.3);
}

}  // namespace
}  // namespace astra::simulation::storage::testing
