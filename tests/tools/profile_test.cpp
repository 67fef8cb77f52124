#include <random>

#include <gmock/gmock.h>

#include "tests/tools/run_astra.hpp"
#include "tests/workloads/profile_text.hpp"
#include "tests/workloads/trace_bytes.hpp"

namespace astra {
namespace {

using ::testing::AllOf;
using testing::comm_args;
using ::testing::HasSubstr;
using testing::json_of;
using testing::number;
using testing::ProfileText;

/// Four NPUs on a switch of 10 GB/s without latency, on which 1 MB takes 100 us.
class ProfileTimes : public testing::BesideExamples {
 protected:
  ProfileTimes() {
    scratch_.write(
        "switch.yml",
        "network: [{name: sw, topology: switch, size: 4, bandwidth: 10GB/s, latency: 0us}]");
    std::filesystem::create_directory("p");
  }
  void write(const ProfileText& profile, int rank = 0) {
    scratch_.write(fmt::format("p/rank{}.json", rank), profile.text());
  }
  static double micros(const std::string& flags = "", const std::string& workload = "p") {
    return number(json_of("simulate --cluster switch.yml --workload " + workload + " " + flags),
                  "time_ns") /
           1e3;
  }
  /// An all-reduce of two ranks, in which each sends the whole size.
  static std::string pair_all_reduce(std::int64_t bytes) {
    return comm_args("allreduce", bytes, bytes, "0", "[0, 1]", 2);
  }
  static constexpr double kNear = 0.02;
};

TEST_F(ProfileTimes, ASynchronisationWaitsForTheDeviceAndNotForItsRecordedTime) {
  for (const char* name :
       {"cudaDeviceSynchronize", "hipStreamSynchronize", "cudaEventSynchronize"}) {
    write(ProfileText{}.kernel(0, 7, 10, 1010).call(name, 20, 1015).op("after", 1015, 1100));
    EXPECT_NEAR(micros(), 1100, kNear) << name;
    EXPECT_NEAR(micros("--device-scale 0.5"), 600, kNear) << name;
    EXPECT_NEAR(micros("--device-scale 2"), 2100, kNear) << name;
  }
}

TEST_F(ProfileTimes, AFasterDeviceDoesNotHurryTheHost) {
  write(ProfileText{}.kernel(0, 7, 10, 110).kernel(990, 7, 1000, 1100));
  EXPECT_NEAR(micros("--device-scale 0.1"), 1010, kNear);
  EXPECT_NEAR(micros("--compute-scale 0.1"), 110, kNear);
  EXPECT_NEAR(micros("--host-scale 0.1"), 201, kNear);
}

TEST_F(ProfileTimes, ACopyToPageableMemoryBlocksAndAPinnedOneDoesNot) {
  for (const auto& [memory, time] : {std::pair{"Pageable", 5975}, {"Pinned", 5000}}) {
    ProfileText profile;
    profile.kernel(0, 7, 10, 20).call("cudaMemcpyAsync", 30, 50);
    profile.work("gpu_memcpy", fmt::format("Memcpy DtoH (Device -> {})", memory), 7, 35, 40);
    write(profile.op("after", 50, 5000));
    // The kernel now ends at 1,010 and the copy at 1,015. A blocked host has 4,960 us left then.
    EXPECT_NEAR(micros("--device-scale 100"), time, kNear) << memory;
  }
}

TEST_F(ProfileTimes, TheMainThreadWaitsForTheBackwardThread) {
  ProfileText profile;
  profile.op("forward", 0, 100).op("optimizer", 1400, 1500);
  profile.thread = 2;
  write(profile.op("backward", 200, 1300)
            .kernel(200, 7, 210, 1210)
            .call("cudaStreamSynchronize", 210, 1210));
  EXPECT_NEAR(micros(), 1500, kNear);
  EXPECT_NEAR(micros("--device-scale 0.1"), 600, kNear);
}

TEST_F(ProfileTimes, AThreadThatOnlyPollsHoldsNothingUp) {
  ProfileText profile;
  profile.kernel(0, 7, 10, 1010);
  profile.thread = 2;
  write(profile.call("cudaEventQuery", 1000, 1001));
  EXPECT_NEAR(micros("--device-scale 0.1"), 110, kNear);
}

TEST_F(ProfileTimes, KernelsOfTwoStreamsOverlapAsTheyDid) {
  write(ProfileText{}.kernel(0, 7, 10, 1010).kernel(10, 8, 20, 1520));
  const Value result = json_of("simulate --cluster switch.yml --workload p");
  EXPECT_NEAR(number(result, "time_ns"), 1520e3, 20);
  EXPECT_NEAR(number(*result.find("breakdown"), "compute_ns"), 1510e3, 20);
}

TEST_F(ProfileTimes, ARecordedEventWaitIsFollowedThroughAnIdleStream) {
  ProfileText profile;
  const auto wait = [&](double time, int stream, int awaited) {
    const int record = profile.call("cudaEventRecord", time, time + 1).last_call();
    profile.call("cudaStreamWaitEvent", time + 2, time + 3)
        .work("cuda_sync", "Stream Wait Event", stream, time + 2, time + 3,
              fmt::format(R"("wait_on_stream": {}, "wait_on_cuda_event_record_corr_id": {})",
                          awaited, record));
  };
  profile.kernel(0, 7, 10, 20);
  wait(100, 8, 7);
  wait(110, 9, 8);
  profile.call("cudaMemcpyAsync", 200, 210);
  write(profile.work("gpu_memcpy", "Memcpy DtoH (Device -> Pinned)", 9, 210, 310));
  EXPECT_NEAR(micros("--device-scale 100"), 1110, kNear);
}

TEST_F(ProfileTimes, AGraphsKernelsKeepTheirOrderAcrossStreams) {
  ProfileText profile;
  profile.call("cudaGraphLaunch", 0, 10).work("kernel", "a", 7, 10, 510);
  write(profile.work("kernel", "b", 8, 511, 1011));
  EXPECT_NEAR(micros("--device-scale 0.1"), 111, kNear);
}

TEST_F(ProfileTimes, AGapInAGraphIsWorkThatTheProfilerLost) {
  ProfileText profile;
  profile.call("cudaGraphLaunch", 0, 10).work("kernel", "a", 7, 10, 110);
  write(profile.work("kernel", "b", 7, 910, 1010));
  EXPECT_NEAR(micros("--device-scale 0.5"), 510, kNear);
}

TEST_F(ProfileTimes, ALaunchIntoAFullQueueIsAWaitForTheDevice) {
  ProfileText profile;
  for (int kernel = 0; kernel < 300; ++kernel) {
    profile.kernel(10 * kernel, 7, 10 + (10'000 * kernel), 10'010 + (10'000 * kernel));
  }
  write(profile.call("cudaLaunchKernel", 3000, 1'000'010)
            .work("kernel", "k", 7, 3'000'010, 3'010'010));
  EXPECT_NEAR(micros("--device-scale 0.01"), 30'110, 1);
}

TEST_F(ProfileTimes, AnAllReduceHidesBehindComputeUntilItsResultIsUsed) {
  ProfileText profile{0, 2};
  profile.kernel(0, 7, 10, 1010);
  profile.op("record_param_comms", 10, 30, pair_all_reduce(1'000'000));
  profile.call("cudaStreamWaitEvent", 12, 13).nccl(15, 20, 1010, 1110);
  profile.kernel(40, 7, 1010, 2010).call("cudaStreamWaitEvent", 50, 51);
  write(profile.kernel(60, 7, 2010, 2110));
  EXPECT_NEAR(micros(), 2110, kNear);
  EXPECT_NEAR(micros("--comm-scale 9"), 2110, kNear);
  EXPECT_NEAR(micros("--comm-scale 30"), 1010 + 3000 + 100, kNear);
}

TEST_F(ProfileTimes, TheWaitForALateRankIsNoTransferTime) {
  write(ProfileText{0, 2}.nccl(0, 7, 10, 1310, pair_all_reduce(1'000'000)), 0);
  write(
      ProfileText{1, 2}.kernel(0, 7, 10, 1010).nccl(10, 7, 1010, 1310, pair_all_reduce(1'000'000)),
      1);
  EXPECT_NEAR(micros("--timing replay"), 1310, kNear);
  EXPECT_NEAR(micros("--timing replay --device-scale 0.1"), 410, kNear);
  const Value result = json_of("simulate --cluster switch.yml --workload p");
  EXPECT_NEAR(number(result, "time_ns"), 1110e3, 20);
  const Value& row = result.find("profile")->find("collectives")->children.at(0);
  EXPECT_EQ(number(row, "recorded_ns"), 300e3);
  EXPECT_NEAR(number(row, "simulated_ns"), 100e3, 20);
}

TEST_F(ProfileTimes, AMessageLeavesOnceItsReceiverIsReady) {
  const auto args = [](const char* verb) {
    return comm_args(verb, 1'000'000, 1'000'000, "0", "[0, 1]", 2);
  };
  write(ProfileText{0, 2}.nccl(0, 7, 10, 1310, args("send")), 0);
  write(ProfileText{1, 2}.kernel(0, 7, 10, 1010).nccl(10, 7, 1010, 1310, args("recv")), 1);
  EXPECT_NEAR(micros("--timing replay"), 1310, kNear);
  EXPECT_NEAR(micros(), 1110, kNear);
}

TEST_F(ProfileTimes, AStepEndsWithTheWorkThatItLaunched) {
  write(ProfileText{}
            .step(1, 0, 100)
            .step(2, 100, 200)
            .kernel(0, 7, 10, 1010)
            .kernel(100, 7, 1010, 3010));
  const Value result = json_of("simulate --cluster switch.yml --workload p --device-scale 0.5");
  const std::vector<Value>& steps = result.find("profile")->find("steps")->children;
  ASSERT_EQ(steps.size(), 2);
  EXPECT_EQ(number(steps[1], "recorded_ns"), 2000e3);
  EXPECT_NEAR(number(steps[1], "simulated_ns"), 1000e3, 20);
}

TEST_F(ProfileTimes, AnAllToAllSendsEachMemberItsOwnPart) {
  // Each of three ranks sends 3 MB to the fourth, whose link takes 900 us. Even parts take 225.
  for (int rank = 0; rank < 4; ++rank) {
    const std::string args = comm_args("all_to_allv", 3'000'000, 0, "0", "[0, 1, 2, 3]", 4);
    write(ProfileText{rank, 4}.nccl(0, 7, 10, 20, args + R"(, "In split size": "[0, 0, 0, 5]")"),
          rank);
  }
  for (const char* grain : {"phases", "messages"}) {
    EXPECT_NEAR(micros(fmt::format("--grain {}", grain)), 910, kNear) << grain;
  }
  ASSERT_EQ(testing::astra("generate --workload p --output t/w").status, 0);
  EXPECT_NEAR(micros("--groups t/w.json", "t/w"), 910, kNear);
}

TEST_F(ProfileTimes, RandomProfilesReplayToTheirSpanAndNeverSlowOnAFasterDevice) {
  std::mt19937 random{7};
  const auto up_to = [&](unsigned most) { return static_cast<double>(random() % most); };
  for (int draw = 0; draw < 8; ++draw) {
    ProfileText profile;
    double host = 0;
    std::array<double, 3> free{};
    for (int event = 0; event < 60; ++event) {
      profile.thread = 1 + (event / 20 % 2);
      const std::size_t stream = random() % free.size();
      if (event > 0 && random() % 6 == 0) {
        const double end = std::max(host, free[stream]) + 3;
        profile.call("cudaStreamSynchronize", host, end);
        host = end;
      } else {
        const double start = std::max(host + 10, free[stream]) + up_to(4);
        free[stream] = start + 1 + up_to(300);
        profile.kernel(host, static_cast<int>(stream), start, free[stream]);
        host += 10;
      }
      host += event == 59 ? 0 : up_to(150);
    }
    write(profile);
    const double span = std::max(host, std::ranges::max(free));
    // A wait is allowed 5 us for the error between the clocks, and a path may have a few.
    EXPECT_NEAR(micros(), span, 15) << draw;
    EXPECT_LE(micros("--device-scale 0.3"), span) << draw;
  }
}

TEST_F(ProfileTimes, TheExampleIsTheSameOnceWrittenAsChakra) {
  ASSERT_EQ(
      testing::astra("generate --workload examples/profile --replicate 4 --output t/w").status, 0);
  for (const std::string flags : {"", "--timing replay --device-scale 0.3"}) {
    EXPECT_EQ(micros(flags + " --groups t/w.json", "t/w"), micros(flags, "examples/profile"));
  }
  EXPECT_THAT(testing::astra("simulate --workload examples/profile --cluster dgx-h100").out,
              AllOf(HasSubstr("ProfilerStep#3"), HasSubstr("4 ranks on NVIDIA H100")));
}

TEST_F(ProfileTimes, CalibrationFindsTheBandwidthBehindAProfile) {
  // 5 GB/s, on a cluster that claims 10.
  for (int rank = 0; rank < 2; ++rank) {
    write(ProfileText{rank, 2}
              .nccl(0, 7, 10, 2010, pair_all_reduce(10'000'000))
              .nccl(10, 7, 2010, 22'010, pair_all_reduce(100'000'000)),
          rank);
  }
  ASSERT_EQ(testing::astra("calibrate p --cluster switch.yml --output fit.yml").status, 0);
  EXPECT_NEAR(number(json_of("simulate --workload p --cluster fit.yml"), "time_ns"), 22.01e6,
              0.2e6);
}

TEST_F(ProfileTimes, AnOutputNeverReplacesAProfile) {
  write(ProfileText{}.kernel(0, 7, 10, 20));
  EXPECT_THAT(
      testing::error_of("simulate --cluster switch.yml --workload p --timeline p/rank0.json"),
      HasSubstr("input"));
  EXPECT_THAT(testing::error_of("generate --workload p --output p/rank0"), HasSubstr("rank0.json"));
}

// Chakra's traces of PyTorch, and its JSON form.

namespace wire = testing::wire;

std::string kernel_on(std::int64_t id, std::int64_t stream, std::int64_t start,
                      std::int64_t micros) {
  return wire::node(
      id, "gemm", wire::kCompute, {},
      wire::number(6, start) + wire::number(7, micros) + wire::integer("stream", stream));
}

std::string all_reduce_on(std::int64_t id, std::int64_t stream, std::int64_t start) {
  return wire::node(id, "nccl", wire::kCollective, {},
                    wire::number(6, start) + wire::number(7, 100) +
                        wire::integer("stream", stream) + wire::integer("comm_type", 0) +
                        wire::integer("comm_size", 1'000'000));
}

TEST_F(ProfileTimes, ChakraNodesOfAStreamRunInTurn) {
  const auto time_of = [&](const std::string& nodes) {
    scratch_.write("w.0.et", wire::header() + nodes);
    return micros("--replicate 2", "w.0.et");
  };
  EXPECT_NEAR(time_of(kernel_on(1, 7, 0, 500) + all_reduce_on(2, 7, 0) + kernel_on(3, 7, 0, 500)),
              1100, kNear);
  // On a stream of its own, the collective holds up only a kernel that is seen to have waited.
  EXPECT_NEAR(
      time_of(kernel_on(3, 7, 9, 500) + all_reduce_on(2, 8, 509) + kernel_on(1, 7, 609, 500)), 1100,
      kNear);
  EXPECT_NEAR(
      time_of(kernel_on(1, 7, 9, 500) + all_reduce_on(2, 8, 509) + kernel_on(3, 7, 509, 500)), 1000,
      kNear);
}

TEST_F(ProfileTimes, AChakraRankKnowsTheSizeOfItsJobFromACutList) {
  const std::string list =
      R"(['[{"pg_name": "0", "ranks": [], "group_size": 4}, {"pg_name": "1", "ranks": [0, 1'])";
  const std::string groups = wire::node(1, "## process_group:init ##", wire::kMetadata, {},
                                        wire::text(8, wire::text(1, list)));
  scratch_.write("w.0.et",
                 wire::header() + groups + wire::collective(2, 0, 1'000'000, wire::on_group("0")));
  EXPECT_NEAR(micros("", "w"), 150, kNear);
  scratch_.write("w.0.et",
                 wire::header() + groups + wire::collective(2, 0, 8, wire::on_group("1")));
  EXPECT_THAT(testing::error_of("simulate --cluster switch.yml --workload w"),
              AllOf(HasSubstr("cut its list"), HasSubstr("--groups")));
}

TEST_F(ProfileTimes, AGraphMayBeWrittenByHand) {
  for (int rank = 0; rank < 4; ++rank) {
    scratch_.write(fmt::format("g.{}.json", rank), fmt::format(R"({{"workload_graph": [
      {{"Id": 1, "NodeType": "COMP_NODE", "runtime": 2.5}},
      {{"Id": 2, "NodeType": 7, "comm_type": "ALL_TO_ALL", "comm_size": "{}MB", "data_deps": [1]}}]}})",
                                                               rank == 0 ? 8 : 4));
  }
  // Rank 0 sends three quarters of its 8 MB.
  EXPECT_NEAR(micros("", "g"), 602.5, kNear);
  scratch_.write("h.json", R"({"workload_graph": [{"Id": 1, "NodeType": 4, "data_dep": [2]}]})");
  EXPECT_THAT(testing::error_of("simulate --cluster switch.yml --workload h.json"),
              AllOf(HasSubstr("h.json:1"), HasSubstr("did you mean data_deps")));
}

TEST_F(ProfileTimes, ReadsWhatChakrasJsonizerPrints) {
  scratch_.write("j.json",
                 R"({"version": "0.0.4"}{"name": "a", "type": "COMP_NODE", "durationMicros": "7",
    "attr": [{"name": "is_cpu_op", "boolVal": true}]}{"id": "1", "type": "COMP_NODE",
    "dataDeps": ["0"], "durationMicros": "5"})");
  EXPECT_NEAR(micros("--device-scale 2", "j.json"), 17, kNear);
}

}  // namespace
}  // namespace astra
