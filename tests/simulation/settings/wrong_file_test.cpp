#include "simulation/settings/files/wrong_file.hpp"

#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "simulation/settings/resolve.hpp"
#include "simulation/simulate.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/scratch.hpp"

namespace astra::testing {

using namespace simulation;

namespace {

using ::testing::HasSubstr;

TEST(FileKinds, EachIsTakenWhereItBelongsAndNamedEverywhereElse) {
  struct Sample {
    FileKind kind;
    std::string text;
    std::string next_step;
  };
  const std::vector<Sample> samples{
      {FileKind::cluster, "network: [{size: 2}]", "--cluster"},
      {FileKind::scenario, "network: net.yml", "--scenario"},
      {FileKind::network, "# Ours\ntopology: [Ring]\nnpus_count: [4]", "--network"},
      {FileKind::network, "Links\nSRC;DST;bandwidth_GBps;latency_ns\n", "--network"},
      {FileKind::network, "2 0 1\n\n0 1 8Gbps 1us 0", "--network"},
      {FileKind::system, "scheduling-policy: LIFO", "--system"},
      {FileKind::remote_memory, "// Ours\n{\"memory-type\": \"MEMORY_POOL\"}", "--remote-memory"},
      {FileKind::logical_dims, R"({"logical-dims": [8, 2]})", "--logical-dims"},
      {FileKind::groups, R"({"tp": [0, 1]})", "--groups"},
      {FileKind::flows, "src,dst,bytes,start_ns\n0,1,1,0", "astra traffic"},
      {FileKind::placement, "rank,npu\n0,1", "--placement"},
      {FileKind::workload, "hybrid_transformer model_parallel_NPU_group: 2\n1\n", "--workload"},
      {FileKind::execution_json, R"({"schema": "1.1.1", "nodes": []})", "torch.profiler"},
  };
  const Scratch scratch;
  for (const Sample& given : samples) {
    const std::string path = scratch.write("a", given.text);
    for (const Sample& wanted : samples) {
      EXPECT_THAT(refusal([&] { return read_text_of_kind(path, wanted.kind); }),
                  HasSubstr(given.kind == wanted.kind ? "accepted" : given.next_step))
          << given.text << " for " << wanted.next_step;
    }
  }
}

TEST(FileKinds, AMarkOfTheWantedKindOutweighsThoseOfOthers) {
  const Scratch scratch;
  EXPECT_NO_THROW(static_cast<void>(read_text_of_kind(
      scratch.write("a", R"({"workload": [0, 1], "npu": [2]})"), FileKind::groups)));
  EXPECT_NO_THROW(static_cast<void>(read_text_of_kind(
      scratch.write("a", "Data of May\nsrc,dst,bytes,start_ns,latency_ns"), FileKind::flows)));
}

TEST(FileKinds, AreNamedWhereTheReaderIsOfALowerLayer) {
  const Scratch scratch;
  const auto refused = [](std::vector<Option> options) {
    options.insert(options.begin(), {"cluster", "dgx-h100"});
    return refusal([&] { return simulate(resolve_settings(options)); });
  };
  const std::string system = scratch.write("system.json", R"({"scheduling-policy": "LIFO"})");
  EXPECT_THAT(refused({{"workload", system}}), HasSubstr("give it to --system"));
  EXPECT_THAT(refused({{"workload", scratch.write("lab.yml", "base: dgx-h100\nnpu: b200\n")}}),
              HasSubstr("give it to --cluster"));
  const std::string trace = scratch.write("w.0.et", "\x02\x08\x01");
  EXPECT_THAT(refused({{"stack", trace}}), HasSubstr("this is a Chakra trace"));
  EXPECT_THAT(
      refused({{"workload", scratch.write("et.json", R"({"schema": "1.1.1", "nodes": []})")}}),
      HasSubstr("PyTorch execution trace"));
  EXPECT_THAT(refused({{"workload", trace},
                       {"groups", scratch.write("d.json", R"({"logical-dims": [8, 2]})")}}),
              HasSubstr("give it to --logical-dims"));
}

TEST(FileKinds, AreNamedInPlaceOfANetwork) {
  const Scratch scratch;
  const auto refused = [&](const std::string& text, const std::string& name = "net") {
    const std::vector<Option> options{{"network", scratch.write(name, text)}};
    return refusal([&] { return resolve_settings(options); });
  };
  EXPECT_THAT(refused(R"({"all-reduce-implementation": ["ring"]})"), HasSubstr("to --system"));
  EXPECT_THAT(refused("network:\n  - {topology: ring}\n"), HasSubstr("to --cluster"));
  EXPECT_THAT(refused(R"({"1": [0, 1], "2": [2, 3]})"), HasSubstr("to --groups"));
  EXPECT_THAT(refused(R"({"memory-type": "MEMORY_POOL"})"), HasSubstr("to --remote-memory"));
  EXPECT_THAT(refused("HYBRID_DLRM 4\n8\n"), HasSubstr("to --workload"));
  EXPECT_THAT(refused("\x02\x08\x01", "w.0.et"), HasSubstr("this is a Chakra trace"));
}

}  // namespace
}  // namespace astra::testing
