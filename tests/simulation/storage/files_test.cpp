// Scenarios, presets and Monarch's own configuration.

#include <gmock/gmock.h>

#include "tests/simulation/storage/scenarios.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/scratch.hpp"

namespace astra::simulation::storage::testing {
namespace {

using ::astra::testing::refusal;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(StorageScenario, RefusesWhatMakesNoSenseWithTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"tiers=[]", "no tier holds the dataset"},
      {"tiers.pfs.quota=9GB", "job.yml:4: no tier holds the dataset"},
      {"tiers=[{name: ssd}, {name: pfs}]", "\"ssd\" has no quota"},
      {"tiers=[{name: a, quota: 1}, {name: A}]", "is used twice"},
      {"tiers.ssd.read_bandwidth=0MB/s", "read_bandwidth"},
      {"tiers.pfs.iops=0", "is below one call a second"},
      {"tiers.sdd.quota=1GB", "did you mean \"ssd\""},
      {"tiers.ssd.qouta=1GB", "did you mean \"quota\""},
      {"reader.treads=2", "did you mean \"reader.threads\""},
      {"reader.request_size=0", "is zero"},
      {"reader.request_size=1", "reads and batches, and the limit is"},
      {"dataset.file_size=0", "is zero"},
      {"dataset.size_deviation=1GB", "lognormal"},
      {"dataset={files: 2, file_sizes: [1, 2]}", "cannot go with file_sizes"},
      {"training.nodes=101", "more nodes (101) than files (100)"},
      {"training.compute_per_batch=1d", "106 days"},
      {"tiers.pfs.read_bandwidth=1B/s", "106 days"},
      {"other_jobs.load=100%", "is not below 100%"},
      {"policy=fifo", "monarch"},
      {"version=2", "it reads version 1"},
  };
  for (const auto& [change, cause] : cases) {
    EXPECT_THAT(refusal([&] { return run(kSsdAndPfs, {change}); }), HasSubstr(cause)) << change;
  }
}

TEST(StorageScenario, WarnsOfASharedPoolThatNoTierUses) {
  EXPECT_THAT(run(kSsdAndPfs, {"copy_threads=9", "tiers.ssd.copy_threads=2"}).warnings.list(),
              ElementsAre(HasSubstr("set tiers.ssd.copy_threads")));
  EXPECT_THAT(run(kSsdAndPfs, {"copy_threads=9"}).warnings.list(), IsEmpty());
  EXPECT_THAT(run(kSsdAndPfs, {"tiers.ssd.copy_threads=2"}).warnings.list(), IsEmpty());
}

TEST(StorageScenario, SaysWhichSpeedsItAssumes) {
  const Scenario scenario =
      scenario_of("tiers: {ssd: {quota: 1 GB, read_bandwidth: 3 GB/s}, pfs: }");
  EXPECT_THAT(scenario.warnings.list(),
              ElementsAre(HasSubstr("\"ssd\" has no write_bandwidth; 1 GB/s"),
                          HasSubstr("\"pfs\" has no read_bandwidth; 500 MB/s")));
}

TEST(StoragePresets, AskForTheBandwidthsThatMlperfPublishes) {
  const std::vector<std::pair<std::string, double>> demands_in_megabytes{
      {"bert-v100", 0.124},     {"cosmoflow-a100", 513.3}, {"cosmoflow-h100", 808.1},
      {"resnet50-a100", 105.4}, {"resnet50-h100", 204.8},  {"unet3d-a100", 1613.5},
      {"unet3d-h100", 3177.1},  {"unet3d-v100", 431.1}};
  EXPECT_EQ(storage_presets().size(), demands_in_megabytes.size());
  for (const auto& [name, demand] : demands_in_megabytes) {
    const Scenario scenario = scenario_of("base: mlperf-" + name);
    const double sample =
        static_cast<double>(scenario.dataset.file_size.count) / scenario.dataset.samples_per_file;
    EXPECT_NEAR(sample * scenario.training.batch / to_seconds(scenario.training.compute_per_batch),
                demand * 1e6, demand * 500)
        << name;
    EXPECT_THAT(scenario.warnings.list(), IsEmpty());
  }
}

class MonarchConfig : public ::testing::Test {
 protected:
  Scenario read(const std::string& config, std::string_view speeds = kSpeeds) const {
    return scenario_of(speeds, {"monarch=" + scratch_.write("monarch.yaml", config)});
  }
  /// In the current layout.
  static std::string with(const std::string& stage, const std::string& handlers = "") {
    return "data_plane:\n  hierarchical_stage: {" + stage +
           "}\n  handlers: {control_policy: solo_placement, " + handlers + "}\n";
  }

  static constexpr std::string_view kSpeeds =
      "tiers: [{name: ssd, read_bandwidth: 3 GB/s, write_bandwidth: 1 GB/s}, {read_bandwidth: 1 "
      "GB/s}]";
  const std::string stage_ = R"(shared_tpool_size: "3", hierarchy: [
    {type: file_system, subtype: posix, max_storage_size: "5000", block_size: "64", prefix: /a},
    {type: file_system, block_size: max}])";
  ::astra::testing::Scratch scratch_;
};

TEST_F(MonarchConfig, GivesQuotasAndThreadsInBothLayouts) {
  const std::string older = R"(
data_plane:
  type: root_standalone
  type_configs: {control_policy: solo_placement, async_placement: "true"}
  shared_tpool_size: "3"
  has_shareable_file_descriptors: "true"
  hierarchy:
    - {type: file_system, block_size: "64", max_storage_size: "5000"}
    - {type: file_system, block_size: max}
metadata_container: {regex: "train-.*"}
debug: "false"
)";
  for (const std::string& config : {with(stage_), older}) {
    const Scenario scenario = read(config);
    EXPECT_EQ(scenario.tiers[0].quota, 5000_B);
    EXPECT_EQ(scenario.tiers[0].block_size, 64_B);
    EXPECT_EQ(scenario.tiers[0].read_bandwidth, 3_GBps);
    EXPECT_EQ(scenario.tiers[1].block_size.count, 2'147'483'647);
    EXPECT_EQ(scenario.copy_threads, 3);
    EXPECT_THAT(scenario.warnings.list(), IsEmpty());
  }
}

TEST_F(MonarchConfig, HasItsOtherWaysOfPlacing) {
  EXPECT_EQ(read(with(stage_, "async_placement: false")).copy_threads, 1);
  EXPECT_GT(read(with(stage_, "placement_policy: first_level_only")).tiers[0].quota, 1'000'000_GiB);
  EXPECT_EQ(
      read(with("hierarchy: [{max_storage_size: 9, tpool_size: 2}, {}]")).tiers[0].copy_threads, 2);
  EXPECT_EQ(read(with("hierarchy: [{type: file_system}]")).acting_policy(), Policy::none);
  EXPECT_THAT(read(with(stage_, "colour: red")).warnings.list(),
              ElementsAre(HasSubstr("unknown key \"colour\" is ignored")));
}

TEST_F(MonarchConfig, IsRefusedWhereMonarchCouldNotRunIt) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {with("shared_tpool_size: 2"), "no tier holds the dataset"},
      {with("hierarchy: [{max_storage_size: 9}, {}]"), "no threads to copy with"},
      {with("hierarchy: [{}, {}, {}]"), "has 3 tiers, and the scenario 2"},
      {with("hierarchy: [{max_storage_sise: 9}, {}]"), "did you mean \"max_storage_size\""},
      {with(stage_, "shared_file_descriptors: false"), "share descriptors"},
      {"data_plane: {" + stage_ + "}", "solo_placement"},
  };
  for (const auto& [config, cause] : cases) {
    EXPECT_THAT(refusal([&] { return read(config); }), HasSubstr(cause)) << config;
  }
}

}  // namespace
}  // namespace astra::simulation::storage::testing
