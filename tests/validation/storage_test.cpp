#include <gtest/gtest.h>

#include "tests/support/scratch.hpp"
#include "validation/storage/epochs.hpp"

namespace astra::validation::storage::frontera {
namespace {

/// A suite's run over a table that has these rows.
SuiteRun suite_over(const testing::Scratch& scratch, const std::string& rows) {
  scratch.write(
      "measured_epochs.csv",
      "framework,dataset_gib,model,setup,epoch1_min,epoch2_min,epoch3_min,total_min\n" + rows);
  return {.measurements = Measurements{scratch.folder()}};
}

TEST(StorageSuite, PredictsWithoutTheMeasuredValue) {
  const testing::Scratch scratch;
  SuiteRun suite = suite_over(scratch,
                              "tensorflow,100,lenet,monarch,4,4,4,12\n"
                              "tensorflow,100,lenet,monarch,8,8,8,24\n");
  const std::vector<Comparison> comparisons = storage_suite().compare(suite);
  ASSERT_EQ(comparisons.size(), 1);
  const std::vector<Sample>& samples = comparisons[0].sets.at(0).samples;
  EXPECT_EQ(samples.at(0).predicted, samples.at(1).predicted);
  EXPECT_EQ(samples[1].measured, 24 * 60);
  EXPECT_FALSE(comparisons[0].totals.at(0).holds());
}

TEST(StorageSuite, FitsAStepToTheLocalRunAndToNoMonarchRun) {
  const testing::Scratch scratch;
  SuiteRun suite = suite_over(scratch,
                              "tensorflow,100,alexnet,local,7,7,7,21\n"
                              "tensorflow,100,alexnet,monarch,90,90,90,270\n");
  const Constants fitted = fit_constants(read_epochs(suite.measurements), suite);
  // 900,000 images make 3,516 steps.
  EXPECT_NEAR(fitted.step_times[0][1], 7 * 60.0 / 3516, 5e-4);
  EXPECT_EQ(fitted.pfs_latency, Constants{}.pfs_latency);
}

TEST(StorageSuite, LeavesLustreAloneOnceTheDatasetIsPlaced) {
  const simulation::storage::StorageResult result = simulate_run(
      {Framework::tensorflow, Size::small, Network::lenet, Setup::monarch}, shipped_constants());
  EXPECT_EQ(result.epochs[1].tiers.back().operations(), 0);
  EXPECT_EQ(result.epochs[2].tiers.back().operations(), 0);
}

}  // namespace
}  // namespace astra::validation::storage::frontera
