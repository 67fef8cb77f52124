// DLIO's workload files, and the keys of a scenario that they need.

#include <gmock/gmock.h>

#include "tests/simulation/storage/scenarios.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/scratch.hpp"

namespace astra::simulation::storage::testing {
namespace {

using ::astra::testing::refusal;
using ::astra::testing::Scratch;
using ::testing::Contains;
using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr std::string_view kDlioImages = R"(framework: pytorch
workflow: {generate_data: False, train: True}
dataset: {format: npz, num_files_train: 40, record_length_bytes: 50000000}
reader: {data_loader: pytorch, batch_size: 2, read_threads: 4, file_shuffle: seed}
train: {epochs: 2, computation_time: 0.001}
metric: {au: 0.7}
)";

TEST(DlioWorkload, IsAScenarioThatRunsOnTheStorageThatIsSet) {
  const Scenario scenario = scenario_of(kDlioImages, {"tiers.pfs.read_bandwidth=1GB/s"});
  EXPECT_EQ(scenario.training.batch, 2);
  EXPECT_EQ(scenario.training.target_utilization, 0.7);
  EXPECT_EQ(scenario.reader.shuffle, Shuffle::global);
  EXPECT_EQ(scenario.reader.read_ahead, 4);  // One batch for each worker.
  EXPECT_THAT(scenario.warnings.list(), ElementsAre());
  // 2 GB at 1 GB/s, and then the last two steps.
  EXPECT_THAT(epoch_seconds(simulate(scenario)), Each(DoubleNear(2.002, 1e-6)));
  EXPECT_THAT(run(kDlioImages).warnings.list(), ElementsAre(HasSubstr("10 GB/s is assumed")));
}

TEST(DlioWorkload, HasDliosDefaultsAndTakesItsOlderKeys) {
  const Scenario scenario = scenario_of(
      "workflow: {checkpoint: True}\ndataset: {num_samples_per_file: 100, record_length: 1000.25}\n"
      "data_reader: {batch_size: 5, file_shuffle: 'off', sample_shuffle: seed}\n"
      "train: {computation_time: {type: uniform, min: 1, max: 2}, total_training_steps: -1}");
  EXPECT_EQ(scenario.dataset.files, 8);
  EXPECT_EQ(scenario.dataset.file_size, 100'025_B);
  EXPECT_EQ(scenario.reader.request_size, 256_KiB);
  EXPECT_EQ(scenario.reader.shuffle, Shuffle::none);
  EXPECT_EQ(scenario.training.epochs, 1);
  EXPECT_EQ(scenario.training.batch, 5);
  EXPECT_EQ(scenario.training.compute_per_batch, 1500ms);
  EXPECT_THAT(scenario.warnings.list(), Contains(HasSubstr("checkpoint phase is not simulated")));
}

TEST(DlioWorkload, MayBeHydrasCopyOrBeNamedBesideTiers) {
  const Scratch scratch;
  const std::string hydra = scratch.write(
      "config.yaml", "workload:\n  dataset: {num_files_train: 7}\n  train: {computation_time: 1}");
  EXPECT_EQ(read_scenario(hydra, {}).dataset.files, 7);
  const Scenario mixed =
      read_scenario(scratch.write("job.yml", "training: {epochs: 9}\ndlio: config.yaml" +
                                                 std::string{kSsdAndPfs}),
                    {});
  EXPECT_EQ(mixed.dataset.files, 7);
  EXPECT_EQ(mixed.training.epochs, 9);
  EXPECT_THAT(mixed.inputs, Contains(hydra));
}

TEST(DlioWorkload, IsRefusedWithTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"workflow: {train: False, checkpoint: True}", "does not train"},
      {"workflow: {train: True}", "has no dataset"},
      {"framework: x\ndataset: {num_file_train: 3}", "did you mean \"num_files_train\""},
      {"dataset: {num_files_train: 3, format: synthetic}", "job.yml:1: format \"synthetic\""},
      {"dataset: {num_files_train: 3, record_length_bytes: 0}", "less than a byte"},
      {"dataset: {num_files_train: 3, record_length_bytes: 1e30}", "too large"},
      {"dataset: {num_files_train: 3}\ntrain: {computation_time: {type: gamma}}", "has no s"},
  };
  for (const auto& one : cases) {
    EXPECT_THAT(refusal([&] { return scenario_of(one.first); }), HasSubstr(one.second));
  }
}

TEST(StorageSteps, EndAnEpochEarlyAndLeaveNoFileOpen) {
  // A step needs 25 MB, which takes 50 ms, and nothing is read ahead of its 100 ms of compute.
  for (const char* policy : {"policy=none", "policy=lru"}) {
    const StorageResult result =
        run(kPfsAlone, {"training.max_steps=10", "dataset.samples_per_file=4", policy,
                        "reader.request_size=25MB", "training.compute_per_batch=100ms"});
    EXPECT_THAT(epoch_seconds(result), Each(DoubleNear(1.5, 1e-9)));
    const TierUse& pfs = result.epochs.back().tiers.back();
    EXPECT_EQ(pfs.read_bytes, 250'000'000);
    EXPECT_EQ(pfs.opens, 3);
    EXPECT_EQ(pfs.closes, 3);
  }
}

TEST(StorageSteps, ReadNoMoreThanTheyNeedWhateverThePolicyAndTheThreads) {
  for (const char* policy : {"policy=monarch", "policy=lru", "policy=none"}) {
    for (const char* threads : {"reader.threads=1", "reader.threads=5"}) {
      const StorageResult result =
          run(kSsdAndPfs, {"training.max_steps=7", "training.nodes=2", "training.batch=3", policy,
                           threads, "dataset.samples_per_file=4", "reader.request_size=5MB",
                           "reader.read_ahead=9", "reader.shuffle=global", "page_cache.size=1GB"});
      for (const Period& epoch : result.epochs) {
        EXPECT_EQ(epoch.tiers[0].reader_bytes() + epoch.tiers[1].reader_bytes(),
                  std::int64_t{7} * 2 * 3 * 25'000'000);
      }
    }
  }
}

TEST(StoragePreprocessing, TakesItsTimeOnEachThread) {
  // 100 files of 0.2 s to read and 4 x 0.2 s to decode, one after another.
  EXPECT_THAT(
      epoch_seconds(run(kPfsAlone, {"reader.preprocess_time=200ms", "dataset.samples_per_file=4"})),
      Each(DoubleNear(100, 1e-6)));
}

TEST(StorageIndexedFiles, AreReadByAllThreadsAtOnce) {
  // One file of 800 samples, each of which takes 10 ms and 1 MB / 500 MB/s, on 2 x 2 threads.
  const StorageResult result =
      run(kPfsAlone, {"dataset={files: 1, file_size: 800 MB, samples_per_file: 800, indexed: true}",
                      "reader={request_size: 1 MB, threads: 2, read_ahead: 4}", "training.nodes=2",
                      "tiers.pfs.latency=10ms"});
  EXPECT_THAT(epoch_seconds(result), Each(DoubleNear(200 * 0.012, 1e-6)));
}

}  // namespace
}  // namespace astra::simulation::storage::testing
