// `astra storage`, from the command line to its output.

#include <gmock/gmock.h>

#include "astra_core/io/csv.hpp"
#include "astra_core/io/document.hpp"
#include "astra_core/io/file.hpp"
#include "tests/tools/run_astra.hpp"

namespace astra::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class StorageCommand : public BesideExamples {
 protected:
  /// 56 of 100 files fit, so the epochs take 20, 11.6 and 11.6 s.
  StorageCommand() {
    scratch_.write("job.yml", R"(dataset: {files: 100, file_size: 100 MB}
tiers:
  - {name: ssd, quota: 5650 MB, read_bandwidth: 2000 MB/s, write_bandwidth: 1000 MB/s}
  - {name: pfs, read_bandwidth: 500 MB/s}
)");
  }
};

TEST_F(StorageCommand, GivesTotalsEpochsAndTiers) {
  const Value json = json_of("storage job.yml");
  EXPECT_EQ(number(json, "time_ns"), 43.2e9);
  EXPECT_DOUBLE_EQ(number(json, "hit_rate"), 112.0 / 300);
  EXPECT_EQ(number(json, "pfs_operations"), (3 * 188) + 100);
  EXPECT_EQ(number(json.find("epochs")->children[1], "time_ns"), 11.6e9);
  EXPECT_EQ(number(json.find("tiers")->children[0], "reads"), 112);
  EXPECT_THAT(astra("storage job.yml").out,
              AllOf(HasSubstr("43.2 s"), HasSubstr("busy for over 75.9%")));  // 8.8 of 11.6 s
  EXPECT_THAT(astra("storage job.yml --set policy=none").out,
              HasSubstr("Bottleneck     tiers.pfs.read_bandwidth"));
}

TEST_F(StorageCommand, NamesAStartThatCostsMoreThanTheLaterEpochs) {
  const auto page = [&](const std::string& changes) {
    EXPECT_EQ(
        astra("storage job.yml --report job.html --set tiers.ssd.quota=10GB " + changes).status, 0);
    return (std::ostringstream{} << std::ifstream{"job.html"}.rdbuf()).str();
  };
  EXPECT_THAT(page(""), AllOf(HasSubstr("tiers.ssd.read_bandwidth in the last epoch"),
                              HasSubstr("tiers.pfs.read_bandwidth in the first epoch"),
                              Not(HasSubstr("of the run"))));
  // 100 s to scan, 200 s to open and close, and 20 + 5 + 5 s to read.
  EXPECT_THAT(page("--set tiers.pfs.metadata_latency=1s"),
              HasSubstr("the scan of all files at start-up takes 30.3% of the run"));
}

TEST_F(StorageCommand, BlamesAPfsThatIsFullWithTheLoadThatOtherJobsReallyDrew) {
  // Draws are clipped at zero, so they average far above their nominal mean. The reader never
  // rests.
  EXPECT_THAT(astra("storage job.yml --set policy=none --set other_jobs.deviation=90% "
                    "--set other_jobs.interval=1s")
                  .out,
              HasSubstr("tiers.pfs.read_bandwidth in the last epoch, which uses 100.0%"));
}

TEST_F(StorageCommand, TakesItsStepFromAWorkloadOnACluster) {
  const std::string job =
      " --workload llama3-8b --cluster dgx-h100 --npus 16 --global-batch 20 --set plan.tp=8 "
      "--set model.layers=2";
  const double step = number(json_of("simulate" + job), "time_ns");
  const Value json = json_of("storage job.yml --set training.epochs=1" + job);
  EXPECT_EQ(number(json, "nodes"), 2);
  // Each of 5 steps waits 4 s for its 20 files.
  EXPECT_NEAR(number(json, "time_ns"), 20e9 + (5 * step), 1);
  EXPECT_THAT(astra("storage job.yml --cluster dgx-h100").err, HasSubstr("add --workload"));
}

TEST_F(StorageCommand, DrawsAReportInWhichNamesStayText) {
  ASSERT_EQ(astra("storage job.yml --set tiers.ssd.name=<b> --report job.html").status, 0);
  std::ostringstream page;
  page << std::ifstream{"job.html"}.rdbuf();
  EXPECT_THAT(page.str(), AllOf(HasSubstr("Accelerator utilisation"), HasSubstr("PFS load"),
                                HasSubstr("&lt;b&gt;"), Not(HasSubstr("<td><b>"))));
}

TEST_F(StorageCommand, WritesNoReportOverAnInput) {
  EXPECT_NE(astra("storage job.yml --report job.yml").status, 0);
  EXPECT_NE(
      astra("storage examples/storage/from-monarch.yml --report examples/storage/monarch.yaml")
          .status,
      0);
  EXPECT_THAT(read_text("job.yml"), HasSubstr("5650 MB"));
}

TEST_F(StorageCommand, SaysWhereAFileOfAnotherKindBelongs) {
  EXPECT_THAT(astra("storage examples/storage/monarch.yaml").err, HasSubstr("monarch: FILE"));
  EXPECT_THAT(astra("storage examples/cluster.yml").err, HasSubstr("--cluster"));
  EXPECT_THAT(astra("simulate --scenario job.yml").err, HasSubstr("astra storage"));
  EXPECT_THAT(astra("storage mlperf-unet3d-h10").err, HasSubstr("mlperf-unet3d-h100"));
}

TEST_F(StorageCommand, SweepsTimeAgainstQuota) {
  const Finished run =
      astra("sweep storage job.yml --vary tiers.ssd.quota=0,5650MB,10GB --output quota.csv");
  ASSERT_EQ(run.status, 0) << run.err;
  const CsvTable table{read_text("quota.csv"), "quota.csv", {{"time_ns"}}};
  std::vector<double> times(table.row_count());
  for (std::size_t row = 0; row < times.size(); ++row) {
    times[row] = parse_number(table.field(row, table.column("time_ns")));
  }
  EXPECT_THAT(times, ::testing::ElementsAre(60e9, 43.2e9, 30e9));
  EXPECT_THAT(astra("sweep storage job.yml --vary tiers.ssd.qouta=1,2 --output typo.csv").err,
              HasSubstr("did you mean \"quota\""));
  EXPECT_THAT(astra("sweep storage job.yml --vary tiers.sdd.quota=1,2 --output typo.csv").err,
              HasSubstr("did you mean \"ssd\""));
  EXPECT_FALSE(std::filesystem::exists("typo.csv"));
}

TEST_F(StorageCommand, NamesThePageCacheAndSlowCopiesAsLimits) {
  EXPECT_THAT(
      astra("storage job.yml --set policy=none --set page_cache.size=20GB --set tiers.pfs.iops=50")
          .out,
      HasSubstr("page_cache.bandwidth in the last epoch"));

  // Three epochs of 20 s leave time to write 600 MB, in files of 100 MB.
  const std::string slow = "storage job.yml --set tiers.ssd.write_bandwidth=10MB/s";
  EXPECT_THAT(astra(slow).out, HasSubstr("tiers.ssd.write_bandwidth"));
  EXPECT_LE(std::stoi(json_of(slow).find("tiers")->children[0].find("files")->text), 6);
}

TEST_F(StorageCommand, TakesAModelsBatchWhereTheNodesDoNotDivideIt) {
  // 100 samples at 5 a step are 20 steps, although each of the two nodes has 2.5 of them.
  const Finished run = astra(
      "storage job.yml --workload llama3-8b --set model.layers=2 --cluster dgx-h100 --npus 16 "
      "--tp 8 --pp 2 --global-batch 5");
  EXPECT_THAT(run.out, HasSubstr("5 samples over all nodes"));
  EXPECT_THAT(run.out, ::testing::ContainsRegex("20[ \n]+steps"));
}

}  // namespace
}  // namespace astra::testing
