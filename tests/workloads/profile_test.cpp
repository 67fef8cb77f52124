#include <algorithm>
#include <random>

#include <boost/algorithm/string/replace.hpp>
#include <gmock/gmock.h>

#include "tests/support/refusal.hpp"
#include "tests/support/scratch.hpp"
#include "tests/workloads/profile_text.hpp"
#include "workloads/census.hpp"
#include "workloads/kineto/group_members.hpp"
#include "workloads/kineto/vocabulary.hpp"
#include "workloads/read_workload.hpp"
#include "workloads/recording.hpp"

namespace astra {

using namespace workloads;

namespace {

using ::testing::AllOf;
using testing::comm_args;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::ProfileText;

class ProfileFiles : public ::testing::Test {
 protected:
  Workload read(const std::string& path, std::uint32_t replicate = 0, std::string groups = "") {
    warnings_ = {};
    return read_workload({path, std::move(groups), replicate}, {}, 2, warnings_);
  }
  Workload read_text(const std::string& text) { return read(scratch_.write("p.json", text)); }
  std::string refusal_of(const std::string& text) {
    return testing::refusal([&] { return read_text(text); });
  }
  void write(int rank, const ProfileText& profile) {
    scratch_.write(fmt::format("host_{}.pt.trace.json", 9 - rank), profile.text());
  }
  static std::vector<Operation> nodes_of(const Workload& workload, OpKind kind, Rank rank = 0) {
    std::vector<Operation> ops = workload.programs[workload.ranks[rank].program]->ops;
    std::erase_if(ops, [&](const Operation& program_op) { return program_op.kind != kind; });
    return ops;
  }
  static std::vector<Rank> group_of(const Workload& workload, Rank rank, std::size_t collective) {
    const Operation program_op = nodes_of(workload, OpKind::collective, rank).at(collective);
    return workload.groups[workload.ranks[rank].groups[program_op.partner]].ranks;
  }
  static ProfileText one_kernel() { return ProfileText{}.kernel(0, 7, 10, 110); }

  testing::Scratch scratch_;
  Warnings warnings_;
};

TEST_F(ProfileFiles, ReadsTheCategoriesAndNamesOf2021) {
  const Workload workload = read_text(R"({"traceEvents": [
    {"ph": "X", "cat": "Operator", "name": "ProfilerStep#3", "pid": 5, "tid": "5",
     "ts": 1623142623636000, "dur": 50, "args": {"Input dims": []}},
    {"ph": "X", "cat": "Runtime", "name": "cudaLaunchKernel", "pid": 5, "tid": "5",
     "ts": 1623142623636010, "dur": 10, "args": {"correlation": 4}},
    {"ph": "X", "cat": "Kernel", "name": "sgemm", "pid": 0, "tid": "stream 7",
     "ts": 1623142623636020, "dur": 100, "args": {"correlation": 4}}]})");
  EXPECT_EQ(nodes_of(workload, OpKind::compute).at(0).duration, 100us);
  EXPECT_THAT(workload.recording->marks, ElementsAre(0us, 120us));
}

TEST_F(ProfileFiles, KeepsNanosecondsOfLargeTimes) {
  ProfileText profile;
  profile.clock = 4458676524648;
  EXPECT_EQ(read_text(profile.kernel(0.001, 7, 10.5, 20.998).text()).recording->time, 20'997ns);
}

TEST_F(ProfileFiles, MendsWhatTheProfilerPrintsUnchecked) {
  const Program clean = *read_text(one_kernel().text()).programs[0];
  for (const std::string flaw :
       {R"("bandwidth": inf,)", R"("a": -nan, "b": N/A,)", R"("Process Group Description": ,)",
        R"("path": "C:\Users\x",)", "\"thread\": \"a\tb\xff\",", R"("note": "say "hi" now",)",
        R"("list": [{"a": 1}, {"b": "}, {"}],)"}) {
    const std::string text =
        boost::replace_all_copy(one_kernel().text(), R"("device")", flaw + R"("device")");
    EXPECT_EQ(*read_text(text).programs[0], clean) << flaw;
  }
  const std::string quoted = boost::replace_all_copy(one_kernel().text(), "100.000", "\"100\"");
  EXPECT_EQ(*read_text(quoted).programs[0], clean);
  EXPECT_EQ(*read_text("\xef\xbb\xbf[" + one_kernel().events() + ",\r\n]").programs[0], clean);
}

TEST_F(ProfileFiles, LosesNoEventBetweenBatches) {
  std::mt19937 random{1};
  ProfileText profile;
  constexpr int kKernels = 1500;
  for (int kernel = 0; kernel < kKernels; ++kernel) {
    // Each of these looks like the place between two events.
    const std::string decoy = random() % 2 == 0 ? R"("a": [{}, {}, {}])" : R"("a": "}, {}, {")";
    profile.kernel(20 * kernel, 7, (20 * kernel) + 10, (20 * kernel) + 13, "k", decoy);
  }
  profile.op("long", 0, 1, fmt::format(R"("a": "{}")", std::string(300'000, 'x')));
  EXPECT_EQ(nodes_of(read_text(profile.text()), OpKind::compute).size(), kKernels);
}

TEST_F(ProfileFiles, RefusesAFileThatIsCutAnywhere) {
  const std::string text = one_kernel().text();
  for (std::size_t size = text.find("\"rank"); size + 2 < text.size(); size += 3) {
    EXPECT_THAT(refusal_of(text.substr(0, size)),
                AllOf(HasSubstr("p.json"), HasSubstr("cut short")))
        << size;
  }
}

TEST_F(ProfileFiles, NamesWhatIsWrongWithAFile) {
  EXPECT_THAT(refusal_of(ProfileText{}.op("aten::mm", 0, 5).text()),
              HasSubstr("ProfilerActivity.CUDA"));
  const auto with = [](std::string_view old, std::string_view changed) {
    return boost::replace_last_copy(one_kernel().text(), old, changed);
  };
  EXPECT_THAT(refusal_of(with("100.000", "nan")), HasSubstr("no usable dur"));
  EXPECT_THAT(refusal_of(with("\"ts\": 10.000", "\"ts\": 1e300")), HasSubstr("no usable ts"));
  EXPECT_THAT(refusal_of(with("10.000,", "10.000")), HasSubstr("not valid JSON"));
  EXPECT_THAT(refusal_of(with("\"world_size\": 1", "\"world_size\": 9999999")), HasSubstr("limit"));
  EXPECT_THAT(refusal_of(boost::replace_first_copy(one_kernel().kernel(20, 7, 110, 120).text(),
                                                   "\"pid\": 9", "\"pid\": 8")),
              HasSubstr("several processes"));
}

TEST_F(ProfileFiles, TakesTheLastMembersTimeAsTheTransferAndAlignsClocks) {
  const std::string args = comm_args("_allgather_base", 1000, 2000, "0", "[0, 1]", 2);
  write(0, ProfileText{0, 2}.nccl(0, 20, 10, 500, args));
  ProfileText late{1, 2};
  late.clock = 70'000;
  write(1, late.nccl(390, 20, 400, 500, args));
  const Workload workload = read(scratch_.folder());
  const Operation program_op = nodes_of(workload, OpKind::collective).at(0);
  EXPECT_EQ(program_op.duration, 100us);
  EXPECT_EQ(program_op.size, 2000_B);
  EXPECT_EQ(workload.recording->time, 500us);
  EXPECT_THAT(warnings_.list(), IsEmpty());
}

TEST_F(ProfileFiles, ReadsAMergedFileAsItsRanks) {
  std::string events;
  for (int rank = 0; rank < 2; ++rank) {
    const std::string own = ProfileText{}.kernel(0, 7, 10, 110 + rank).events();
    events +=
        (rank == 0 ? "" : ",") +
        boost::replace_all_copy(own, "\"args\": {", fmt::format(R"("args": {{"rank": {}, )", rank));
  }
  const Workload workload = read_text("{\"traceEvents\": [" + events + "]}");
  EXPECT_EQ(nodes_of(workload, OpKind::compute, 1).at(0).duration, 101us);
}

TEST_F(ProfileFiles, PassesOverCallsThatOnlyOneRankRecorded) {
  const auto args = [](int size) { return comm_args("allreduce", size, size, "0", "[0, 1]", 2); };
  write(0, ProfileText{0, 2}.nccl(0, 20, 10, 20, args(1)).nccl(30, 20, 40, 50, args(2)));
  write(1, ProfileText{1, 2}.nccl(30, 20, 40, 50, args(2)));
  const Workload workload = read(scratch_.folder());
  EXPECT_EQ(nodes_of(workload, OpKind::collective).at(0).size, 2_B);
  EXPECT_EQ(nodes_of(workload, OpKind::transfer).size(), 1);
  EXPECT_THAT(warnings_.list(), Contains(HasSubstr("not recorded on every member")));

  write(1, ProfileText{1, 2}.nccl(30, 20, 40, 50, args(3)));
  EXPECT_THAT(testing::refusal([&] { return read(scratch_.folder()); }),
              HasSubstr("rank 0 and rank 1 disagree"));
}

TEST_F(ProfileFiles, TakesSizesFromShapesAndGroupsFromTheUser) {
  ProfileText profile{0, 8};
  profile.event("user_annotation", "nccl:_all_gather_base", 1, 0, 20,
                R"("Input Dims": [[10, 5]], "Input type": ["c10::BFloat16"])");
  const std::string path = scratch_.write("p.json", profile.nccl(5, 84, 15, 60).text());
  EXPECT_EQ(nodes_of(read(path), OpKind::transfer).at(0).duration, 45us);
  EXPECT_THAT(warnings_.list(), ElementsAre(HasSubstr(R"("stream 84" in --groups)")));

  const Workload workload =
      read(path, 0, scratch_.write("g.json", R"({"stream 84": [0, 1, 2, 3]})"));
  EXPECT_EQ(nodes_of(workload, OpKind::collective).at(0).size, 10_B * 5 * 2 * 4);
  EXPECT_THAT(group_of(workload, 5, 0), ElementsAre(4, 5, 6, 7));
}

TEST_F(ProfileFiles, SaysWhichOptionRecordsAMissingSize) {
  const Workload workload = read_text(ProfileText{0, 4}.nccl(0, 20, 10, 60).text());
  EXPECT_EQ(nodes_of(workload, OpKind::transfer).at(0).duration, 50us);
  EXPECT_THAT(warnings_.list(), ElementsAre(HasSubstr("record_shapes=True")));
}

TEST_F(ProfileFiles, GuessesTheWholeJobOnlyIfAllRanksWereInTheCallsAtOnce) {
  const auto write_all = [&](double drift) {
    for (int rank = 0; rank < 4; ++rank) {
      ProfileText profile{rank, 4};
      for (int call = 0; call < 3; ++call) {
        const double at = (call * 1000) + (rank < 2 ? 0 : call * drift);
        profile.event("user_annotation", "nccl:all_reduce", 1, at, at + 10,
                      R"("Input Dims": [[8]], "Input type": ["float"])");
        profile.nccl(at, 20, at + 10, at + 60);
      }
      write(rank, profile);
    }
  };
  write_all(0);
  EXPECT_THAT(group_of(read(scratch_.folder()), 0, 2), ElementsAre(0, 1, 2, 3));
  write_all(200);
  EXPECT_THAT(nodes_of(read(scratch_.folder()), OpKind::collective), IsEmpty());
}

TEST_F(ProfileFiles, GrowsTheDataParallelGroupAndRepeatsTheOthers) {
  ProfileText profile{3, 4};
  profile.nccl(0, 20, 10, 20, comm_args("allreduce", 8, 8, "2", "[2, 3]", 2));
  profile.nccl(20, 21, 30, 40, comm_args("_allgather_base", 8, 16, "4", "[1, 3]", 2));
  const std::string path = scratch_.write("p.json", profile.text());
  const Workload workload = read(path, 8);
  check_matching(workload);
  EXPECT_THAT(group_of(workload, 4, 0), ElementsAre(4, 5));
  EXPECT_THAT(group_of(workload, 4, 1), ElementsAre(0, 2, 4, 6));
  EXPECT_EQ(nodes_of(workload, OpKind::collective).at(1).size, 16_B);
  EXPECT_THAT(testing::refusal([&] { return read(path, 7); }), HasSubstr("a multiple of 2"));
}

TEST_F(ProfileFiles, GrowsAPipelineWithinEachStage) {
  for (int rank = 0; rank < 4; ++rank) {
    const bool is_first = rank < 2;
    ProfileText profile{rank, 4};
    // As with batch_isend_irecv, the call is recorded before its kernel is launched. The one before
    // it is on a group of one, and has no kernel.
    profile.op("record_param_comms", -9, -5, comm_args("allreduce", 8, 8, "9", "[]", 1));
    profile.op("record_param_comms", 0, 5,
               comm_args(is_first ? "send" : "recv", 64, 64, rank % 2 == 0 ? "1" : "2",
                         rank % 2 == 0 ? "[0, 2]" : "[1, 3]", 2));
    profile.nccl(10, 20, 20, 50);
    profile.nccl(
        60, 21, 70, 90,
        comm_args("allreduce", 8, 8, is_first ? "3" : "4", is_first ? "[0, 1]" : "[2, 3]", 2));
    write(rank, profile);
  }
  const Workload workload = read(scratch_.folder(), 8);
  check_matching(workload);
  EXPECT_EQ(nodes_of(workload, OpKind::send, 3).at(0).size, 64_B);
  EXPECT_EQ(workload.ranks[3].peers.at(0).rank, 7);
  EXPECT_THAT(group_of(workload, 5, 1), ElementsAre(4, 5, 6, 7));
}

TEST_F(ProfileFiles, UsesTheLastCycleAndPassesOverOtherFiles) {
  scratch_.write("a.json", one_kernel().text());
  ProfileText later;
  scratch_.write("b.json", later.kernel(5000, 7, 5010, 5040).text());
  scratch_.write("et.json", R"({"schema": "1.1.1-chakra.0.0.4", "nodes": []})");
  EXPECT_EQ(read(scratch_.folder()).recording->time, 40us);
  EXPECT_THAT(warnings_.list(), ElementsAre(HasSubstr("b.json")));
}

TEST(ProfileNames, CompleteAnAbridgedListOnlyIfItRisesEvenly) {
  const auto members = [](std::string ranks) {
    return workloads::kineto::members_of({.size = 5, .ranks = std::move(ranks)}, 40);
  };
  EXPECT_THAT(members("[1, 9, 17, ..., 33]"), ElementsAre(1, 9, 17, 25, 33));
  EXPECT_THAT(members("[1, 9, 17, ...]"), ElementsAre(1, 9, 17, 25, 33));
  EXPECT_THAT(members("[1, 9, 17, ..., 39]"), IsEmpty());
  EXPECT_THAT(members("[1, 2, 9, ...]"), IsEmpty());
}

TEST(ProfileNames, GiveTheSizeOfEachSpellingOfAType) {
  for (const auto& [type, bytes] :
       std::initializer_list<std::pair<std::string_view, int>>{{"Float", 4},
                                                               {"c10::BFloat16", 2},
                                                               {"long int", 8},
                                                               {"short int", 2},
                                                               {"Half", 2},
                                                               {"unsigned char", 1},
                                                               {"Float8_e4m3fn", 1},
                                                               {"Int", 4},
                                                               {"ComplexFloat", 8},
                                                               {"TensorList", -1}}) {
    EXPECT_EQ(workloads::kineto::element_bytes_of(type), bytes) << type;
  }
}

TEST(ProfileNames, TellKernelsThatCommunicateFromThoseThatCompute) {
  using enum kineto::ActivityKind;
  for (const auto& [name, kind] :
       std::initializer_list<std::pair<std::string_view, workloads::kineto::ActivityKind>>{
           {"ncclKernel_AllReduce_RING_LL_Sum_float(ncclWorkElem)", nccl},
           {"ncclAllReduceRingLLKernel_sum_f32(ncclColl)", nccl},
           {"void rcclGenericKernel<1, false>(ncclDevKernelArgsStorage<4096ul>)", nccl},
           {"void (anonymous namespace)::multimem_all_reduce_kernel<float>(float*)",
            other_communication},
           {"triton_poi_fused_all_gather_into_tensor_0", compute},
           {"void at::native::reduce_kernel<512, AllReduceOp>(int)", compute}}) {
    EXPECT_EQ(workloads::kineto::op_named(workloads::kineto::Category::kernel, name), kind) << name;
  }
}

}  // namespace
}  // namespace astra
