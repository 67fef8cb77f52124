#include "workloads/chakra/replace_trace.hpp"

#include <csignal>
#include <filesystem>
#include <map>

#include <gmock/gmock.h>
#include <sys/resource.h>

#include "astra_core/io/file.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/scratch.hpp"

namespace astra::testing {

using namespace workloads;

namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;

class ReplaceTrace : public ::testing::Test {
 protected:
  /// Each rank is a header that gives the version 0.0.4, and rank 0 then has so many nodes.
  std::string write(std::uint32_t ranks, int nodes = 0) {
    return refusal([&] {
      replace_trace(scratch_.path("w"), R"({"1": [0, 1]})", ranks, [&](Rank rank) {
        std::string bytes =
            "\x07\x0a\x05"
            "0.0.4";
        for (int node = 0; rank == 0 && node < nodes; ++node) bytes += "\x02\x08\x01";
        return bytes;
      });
    });
  }

  [[nodiscard]] std::map<std::string, std::string> files() const {
    std::map<std::string, std::string> found;
    for (const auto& entry : std::filesystem::directory_iterator{scratch_.folder()}) {
      read_bytes(entry.path(), found[entry.path().filename()]);
    }
    return found;
  }

  Scratch scratch_;
};

TEST_F(ReplaceTrace, LeavesOnlyTheNewRanksEvenPastAGap) {
  ASSERT_EQ(write(6), "accepted");
  std::filesystem::remove(scratch_.path("w.3.et"));
  ASSERT_EQ(write(2), "accepted");
  EXPECT_THAT(files(), ElementsAre(Key("w.0.et"), Key("w.1.et"), Key("w.json")));
}

TEST_F(ReplaceTrace, TouchesNothingIfAFileOfItsNamesIsSomethingElse) {
  const std::map<std::string, std::string> foreign{{"w.json", R"({"sizes": [1, 2]})"},
                                                   {"w.1.et", "notes"},
                                                   {"w.7.et", "\x01\x02\x03\x04"},
                                                   {"w.2.et.gz", "kept"}};
  for (const auto& [name, content] : foreign) {
    scratch_.write(name, content);
    EXPECT_THAT(write(2), HasSubstr(name));
    EXPECT_THAT(files(), ElementsAre(std::pair{name, content}));
    std::filesystem::remove(scratch_.path(name));
  }
}

TEST_F(ReplaceTrace, LeavesTheOldTraceWholeIfTheLastFileDoesNotFit) {
  ASSERT_EQ(write(5, 1), "accepted");
  const auto before = files();
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{100, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string said = write(3, 1000);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  EXPECT_THAT(said, HasSubstr("free some space"));
  EXPECT_EQ(files(), before);
}

}  // namespace
}  // namespace astra::testing
