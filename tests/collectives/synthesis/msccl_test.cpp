#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "collectives/msccl/algo.hpp"
#include "collectives/msccl/export.hpp"
#include "tests/collectives/synthesis/graphs.hpp"
#include "tests/support/refusal.hpp"

namespace astra::collectives::msccl {
namespace {

using synthesis::testing::Bench;
using synthesis::testing::one_way_ring;
using synthesis::testing::random_graph;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

std::string step(int number, std::string_view type, std::string_view source,
                 std::string_view destination, int waits_for_block = -1, bool awaited = false) {
  return fmt::format(R"(<step s="{}" type="{}" srcbuf="{}" srcoff="{}" dstbuf="{}" dstoff="{}" )"
                     R"(cnt="1" depid="{}" deps="{}" hasdep="{:d}"/>{})",
                     number, type, source[0], source[1], destination[0], destination[1],
                     waits_for_block, waits_for_block < 0 ? -1 : 0, awaited, '\n');
}

std::string block(int id, int send, int receive, const std::string& steps) {
  return fmt::format(R"(<tb id="{}" send="{}" recv="{}" chan="0">{}</tb>)", id, send, receive,
                     steps);
}

/// An all-reduce of one chunk in place, with the thread blocks that `blocks_of` gives each GPU.
std::string all_reduce_xml(int gpus, const auto& blocks_of) {
  std::string text = fmt::format(
      R"(<algo name="test" nchunksperloop="1" ngpus="{}" coll="allreduce" inplace="1">)", gpus);
  for (int gpu = 0; gpu < gpus; ++gpu) {
    text += fmt::format(R"(<gpu id="{}" i_chunks="1" o_chunks="0" s_chunks="1">{}</gpu>)", gpu,
                        blocks_of(gpu));
  }
  return text + "</algo>";
}

std::string verdict(const std::string& xml) {
  return astra::testing::refusal([&] { return verify(read_algo(xml, "a.xml")); });
}

/// Two GPUs swap their chunks through scratch.
std::string swap_xml() {
  return all_reduce_xml(2, [](int gpu) {
    return block(0, 1 - gpu, 1 - gpu,
                 step(0, "s", "i0", "s0") + step(1, "r", "i0", "s0") + step(2, "re", "s0", "i0"));
  });
}

std::string changed(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

TEST(MscclImport, RunsFusedStepsRoundARing) {
  // 0 starts the sum, 1 adds and passes it on, 2 completes it, and 0 hands it on to 1.
  EXPECT_EQ(verdict(all_reduce_xml(3,
                                   [](int gpu) {
                                     const std::array steps{
                                         step(0, "s", "i0", "i0") + step(1, "rcs", "i0", "i0"),
                                         step(0, "rrs", "i0", "i0") + step(1, "r", "i0", "i0"),
                                         step(0, "rrcs", "i0", "i0")};
                                     return block(0, (gpu + 1) % 3, (gpu + 2) % 3, steps[gpu]);
                                   })),
            "accepted");
  EXPECT_EQ(verdict(swap_xml()), "accepted");
}

TEST(MscclImport, NamesTheStepsOfADeadlock) {
  EXPECT_THAT(
      verdict(all_reduce_xml(2,
                             [](int gpu) {
                               return block(0, 1 - gpu, 1 - gpu,
                                            step(0, "rrc", "i0", "i0") + step(1, "s", "i0", "i0"));
                             })),
      AllOf(HasSubstr("deadlocks"), HasSubstr("gpu 1 tb 0 step 0 waits for gpu 0 tb 0 step 1")));
}

TEST(MscclImport, FindsAWrongResult) {
  EXPECT_THAT(verdict(changed(swap_xml(), R"(type="re")", R"(type="cpy")")),
              HasSubstr("member 0 ends with the wrong data in block 0: it is made of 1 inputs"));
}

TEST(MscclImport, FindsARaceUnlessADependencyOrAMessageSettlesIt) {
  const auto exchange = [](int waits_for) {
    return all_reduce_xml(2, [=](int gpu) {
      return block(0, 1 - gpu, -1, step(0, "s", "i0", "i0", -1, true)) +
             block(1, -1, 1 - gpu, step(0, "rrc", "i0", "i0", waits_for));
    });
  };
  EXPECT_THAT(verdict(exchange(-1)), HasSubstr("races with"));
  EXPECT_EQ(verdict(exchange(0)), "accepted");
  // GPU 0 has no dependency, but the sum cannot come back before its term has left.
  EXPECT_EQ(verdict(all_reduce_xml(2,
                                   [](int gpu) {
                                     return gpu == 1
                                                ? block(0, 0, 0, step(0, "rrcs", "i0", "i0"))
                                                : block(0, 1, -1, step(0, "s", "i0", "i0")) +
                                                      block(1, -1, 1, step(0, "r", "i0", "i0"));
                                   })),
            "accepted");
}

TEST(MscclImport, RefusesWhatARuntimeWouldNotLoadOrWouldHangOn) {
  for (const auto& [from, to, message] :
       {std::tuple{"</algo>", "", "not valid XML"},
        {"ngpus=\"2\"", "ngpus=\"3\"", "there are 2 <gpu>"},
        {"allreduce", "allreduc", "allreduce"},
        {" cnt=\"1\"", "", "a.xml:1: <step> has no cnt"},
        {"s=\"1\" type", "s=\"7\" type", "a.xml:2: s \"7\""},
        {"srcoff=\"0\"", "srcoff=\"1\"", "goes past the 1 chunks"},
        {"send=\"1\"", "send=\"0\"", "own rank"},
        {"send=\"1\"", "send=\"-1\"", "needs a peer"},
        {"chan=\"0\"", "chan=\"1\"", "do not pair up"},
        {R"(depid="-1" deps="-1")", R"(depid="0" deps="9")", "not there"},
        {R"(depid="-1" deps="-1")", R"(depid="0" deps="1")", "hasdep"}}) {
    EXPECT_THAT(verdict(changed(swap_xml(), from, to)), HasSubstr(message));
  }
}

TEST(MscclExport, EveryKindOnRandomGraphsReadsBackAsItself) {
  for (std::uint64_t seed = 0; seed < 15; ++seed) {
    Random random{seed};
    const std::uint32_t npus = 2 + random.below(5);
    const CollectiveKind kind = synthesis::kKinds[seed % synthesis::kKinds.size()].value;
    const std::uint32_t root = has_root(kind) ? random.below(npus) : 0;
    const synthesis::testing::Bench bench{synthesis::testing::random_graph(random, npus, npus)};
    Warnings warnings;
    const std::string xml = export_xml(bench.make(kind, 2, {Effort::fast}, root).solution.timetable,
                                       1_MiB, Runtime::rccl, "a.xml", warnings);
    const synthesis::ExplicitCollective read = verify(read_algo(xml, "a.xml"));
    EXPECT_EQ(read.kind, kind);
    EXPECT_EQ(read.root, root);
    EXPECT_THAT(xml, Not(::testing::AnyOf(HasSubstr("\t"), HasSubstr(" />"), HasSubstr("<?"))));
  }
}

TEST(MscclExport, SpreadsALongLinkOverChannelsOf64Steps) {
  Warnings warnings;
  const auto made = synthesis::testing::Bench{synthesis::testing::one_way_ring(3)}.make(
      CollectiveKind::all_reduce, 40);
  const Algo algo = read_algo(
      export_xml(made.solution.timetable, 1_MiB, Runtime::rccl, "a.xml", warnings), "a.xml");
  // 160 sends and as many receives, in three thread blocks each.
  ASSERT_EQ(algo.gpus[0].blocks.size(), 6);
  for (const ThreadBlock& thread_block : algo.gpus[0].blocks)
    EXPECT_LE(thread_block.steps.size(), 64);
  EXPECT_TRUE(warnings.list().empty());
}

TEST(MscclExport, RefusesWhatNoRuntimeHasRoomFor) {
  Warnings warnings;
  const auto made = synthesis::testing::Bench{synthesis::testing::one_way_ring(2)}.make(
      CollectiveKind::all_gather, 2100);
  EXPECT_THAT(astra::testing::refusal([&] {
                return export_xml(made.solution.timetable, 1_MiB, Runtime::rccl, "a.xml", warnings);
              }),
              HasSubstr("more than 4,096 elements"));
}

}  // namespace
}  // namespace astra::collectives::msccl
