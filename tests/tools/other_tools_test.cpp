// Files and logs of other tools that astra cannot use as they are.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "astra_core/io/file.hpp"
#include "tests/tools/run_astra.hpp"

namespace astra::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class OtherTools : public BesideExamples {
 protected:
  /// Eight GPUs on two hosts. Each size takes 30 us, and `slowness` times its time at 400 GB/s.
  void write_log(std::string_view test, std::string_view gpu, double slowness = 1) {
    std::string log = fmt::format("# Collective test starting: {}_perf\n", test);
    for (int rank = 0; rank < 8; ++rank) {
      log += fmt::format("# Rank {} Group 0 Pid 9 on n{} device {} [0008:01:00] NVIDIA {}\n", rank,
                         rank / 4, rank % 4, gpu);
    }
    for (const int size : {1 << 10, 1 << 28, 1 << 30}) {
      const double micros = 30 + (size / 400e3 * (size == 1 << 28 ? slowness : 1));
      log += fmt::format("{} {} float sum -1 {:.2f} {:.2f} {:.2f} 0\n", size, size / 4, micros,
                         size / micros / 1e3, 1.75 * size / micros / 1e3);
    }
    scratch_.write("run.log", log);
  }
};

TEST_F(OtherTools, FilesAreNamedWithWhatToDoInstead) {
  scratch_.write("topo.xml", "<system version=\"1\">\n  <cpu numaid=\"0\"/>\n</system>\n");
  scratch_.write("busbw.yaml", "test\nTP:\nallreduce,: 300\nallgather,: 280\n");
  for (const char* command : {"inspect --network", "inspect --cluster", "calibrate"}) {
    EXPECT_THAT(error_of(fmt::format("{} topo.xml", command)),
                AllOf(HasSubstr("NCCL's topology XML"), HasSubstr("astra calibrate")));
    EXPECT_THAT(error_of(fmt::format("{} busbw.yaml", command)), HasSubstr("SimAI's busbw.yaml"));
  }
  scratch_.write("job.csv",
                 "[rank0 ~ rank7]\ncomm_type,comm_group,msg_size,stage,dst,src\n"
                 "CommType.all_reduce,CommGroup.dp_group,8,init,None,None\n");
  EXPECT_THAT(error_of("simulate --workload job.csv --cluster dgx-h100"), HasSubstr("AICB's CSV"));
  write_log("alltoallv", "H100");
  EXPECT_THAT(error_of("calibrate run.log"),
              AllOf(HasSubstr("alltoallv"), HasSubstr("alltoall_perf")));
}

TEST_F(OtherTools, AConfigsSlidingWindowShortensTheStepOnlyOnLongerSequences) {
  scratch_.write("config.json", R"({"model_type": "mistral", "num_hidden_layers": 1})");
  const auto time = [](int length, int window) {
    return number(json_of(fmt::format("simulate --workload config.json --cluster dgx-h100 --npus 1 "
                                      "--global-batch 1 --seq-len {} --set model.window={}",
                                      length, window)),
                  "time_ns");
  };
  EXPECT_EQ(time(4096, 4096), time(4096, 0));
  // The window saves 49/64 of 3.5 x 32,768^2 x 8,192 operations: 23.8 ms even at 989 TFLOP/s.
  EXPECT_GT(time(32'768, 0) - time(32'768, 4096), 23.8e6);
}

TEST_F(OtherTools, AGb200sLogStartsFromItsRack) {
  write_log("all_reduce", "GB200");
  EXPECT_EQ(astra("calibrate run.log --output fit.yml").status, 0);
  EXPECT_THAT(read_text("fit.yml"), HasSubstr("base: gb200-nvl72"));
}

TEST_F(OtherTools, AFitThatEndsFarOffLeavesTheEarlierFile) {
  write_log("all_reduce", "GB200", 20);
  scratch_.write("fit.yml", "base: dgx-h100\n");
  EXPECT_THAT(error_of("calibrate run.log --output fit.yml"),
              HasSubstr("no cluster file is written"));
  EXPECT_EQ(read_text("fit.yml"), "base: dgx-h100\n");
}

}  // namespace
}  // namespace astra::testing
