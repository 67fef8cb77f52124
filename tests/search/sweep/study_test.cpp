#include "search/sweep/study.hpp"

#include <filesystem>

#include <gmock/gmock.h>

#include "search/sweep/build_id.hpp"
#include "search/sweep/inputs.hpp"
#include "search/sweep/points.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/scratch.hpp"

namespace astra::search::sweep {

using namespace simulation;

namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<std::string> varied_values(const std::string& list) {
  const Values values = parse_vary("x=" + list).variables.front().values;
  std::vector<std::string> all(values.size());
  for (std::size_t at = 0; at < all.size(); ++at) all[at] = values[at];
  return all;
}

std::string givens_text(const std::vector<Given>& givens) {
  std::string text;
  for (const Given& given : givens) text += given.name + '=' + given.text + ';';
  return text;
}

TEST(SweepValues, RangesAddOrMultiplyUpToTheirEnd) {
  EXPECT_THAT(varied_values("1..3,8"), ElementsAre("1", "2", "3", "8"));
  EXPECT_THAT(varied_values("64..600:x2"), ElementsAre("64", "128", "256", "512"));
  EXPECT_THAT(varied_values("1..1000:x10"), ElementsAre("1", "10", "100", "1000"));
  EXPECT_THAT(varied_values("0.1..0.3:0.1"), ElementsAre("0.1", "0.2", "0.3"));
  EXPECT_THAT(varied_values("0%..10%:5%"), ElementsAre("0%", "5%", "10%"));
}

TEST(SweepValues, TheEndsOfARangeMayHaveDifferentUnits) {
  EXPECT_THAT(varied_values("512B..2KiB"), ElementsAre("512B", "1KiB", "2KiB"));
  EXPECT_THAT(varied_values("500ns..1.5us:0.5us"), ElementsAre("500ns", "1000ns", "1500ns"));
  EXPECT_THAT(varied_values("400 Gb/s..100GB/s:x2"), ElementsAre("400Gb/s", "800Gb/s"));
}

TEST(SweepValues, PathsListsAndQuotedTextAreSingleValues) {
  EXPECT_THAT(varied_values(R"(../a.yml, 2024/../b,[ring, direct],"1..2,3")"),
              ElementsAre("../a.yml", "2024/../b", "[ring, direct]", "1..2,3"));
}

TEST(SweepValues, RefusesARangeThatIsUnclearOrEndless) {
  for (const auto& [list, problem] : {std::pair{"1us..5us", "has no step"},
                                      {"0.5..2", "has no step"},
                                      {"8..1", "goes down"},
                                      {"0..8:x2", "never reaches"},
                                      {"1..8:0", "never reaches"},
                                      {"1..8:x1", "never reaches"},
                                      {"100..800Gb/s:x2", "mixes units"},
                                      {"1...8", "is not a range"},
                                      {"1..many", "is not a range"},
                                      {"1..1e300", "limit"},
                                      {"a,,b", "empty value"},
                                      {"[a,b", "open"}}) {
    const std::string text = list;
    EXPECT_THAT(testing::refusal([&] { return varied_values(text); }), HasSubstr(problem)) << list;
  }
}

TEST(SweepStudy, TheLastAxisChangesFastest) {
  const Study study{.axes = {parse_vary("a=1..3"), parse_vary("b=x,y")}};
  EXPECT_EQ(study.points(), 6);
  EXPECT_THAT(study.values_at(1), ElementsAre("1", "y"));
  EXPECT_THAT(study.values_at(4), ElementsAre("3", "x"));
}

TEST(SweepStudy, RefusesTooManyPoints) {
  const Study study{.axes = {parse_vary("a=1..100000"), parse_vary("b=1..100000")}};
  EXPECT_THAT(testing::refusal([&] { return study.points(); }), HasSubstr("with b, the study"));
}

TEST(SweepStudyFile, HasListsRangesCasesAndValuesThatVaryTogether) {
  const testing::Scratch scratch;
  scratch.write("own.yml", "npu: h100-sxm\n");
  scratch.write("ring", "a file that merely has an algorithm's name");
  const Study study = read_study(scratch.write("study.yml", R"(
command: collective all-reduce
set: {algorithm: ring, cluster.network: [{size: 4, name: "a: b"}]}
vary:
  fabric:
    own: {cluster: own.yml}
    preset: {cluster: dgx-h100, npus: 16}
  together: {chunks: 1..4:x2, size: [1MB, 2MB..3MB:1MB]}
)"));
  EXPECT_THAT(study.command, ElementsAre("collective", "all-reduce"));
  EXPECT_THAT(study.columns(), ElementsAre("fabric", "chunks", "size"));
  EXPECT_EQ(study.points(), 6);
  EXPECT_THAT(study.values_at(5), ElementsAre("preset", "4", "3MB"));
  EXPECT_EQ(givens_text(study.givens_at(1)),
            R"(algorithm=ring;cluster.network=[{size: 4, name: "a: b"}];cluster=)" +
                scratch.path("own.yml") + ";chunks=2;size=2MB;");
}

TEST(SweepStudyFile, NamesTheLineOfAMistake) {
  const testing::Scratch scratch;
  for (const auto& [text, message] :
       {std::pair{"set: {}\nvarry: {}", R"(:2: key "varry" is not known)"},
        {"vary:\n  together:\n    tp: [1, 2]\n    pp: [1]", ":4: pp has 1 values, and tp has 2"},
        {"vary:\n  plan:\n    tp: [1, 2]", "plan.tp"},
        {"vary:\n  npus: 8, 16", "put brackets"},
        {"vary:\n  npus: []", R"(:2: "npus" has no values)"},
        {"version: 2", "it reads version 1"},
        {"- 1", "not a study"}}) {
    const std::string path = scratch.write("study.yml", text);
    EXPECT_THAT(testing::refusal([&] { return read_study(path); }), HasSubstr(message));
  }
}

TEST(SweepFingerprint, FollowsFilesThatOtherFilesName) {
  const testing::Scratch scratch;
  std::filesystem::create_directory(scratch.path("sub"));
  const Study study{
      .fixed = {{"scenario", scratch.write("s.yml", "cluster: sub/c.yml\nworkload: w\n")}},
      .axes = {parse_vary("seed=1,2")}};
  scratch.write("sub/c.yml", "network: [{file: links.csv}]\nname: ../s.yml\n");
  const std::vector topics{Topic::simulation};
  const Subject subject{{.topics = topics, .settings_flags = flags_on(topics)}, study};
  const auto now = [&] {
    Warnings warnings;
    return fingerprint(study, PointRunner{subject, 1, warnings}.inputs(), "1", 2);
  };
  for (const char* name : {"sub/links.csv", "w.0.et", "w.1.et"}) {
    const std::string absent = now();
    scratch.write(name, "one");
    const std::string present = now();
    EXPECT_NE(present, absent) << name;
    scratch.write(name, "two");
    EXPECT_NE(now(), present) << name;
    scratch.write(name, "one");
    EXPECT_EQ(now(), present) << name;
  }
  const std::string before = now();
  scratch.write("notes.txt", "no input");
  EXPECT_EQ(now(), before);
}

TEST(SweepFingerprint, CoversTheBuild) {
  EXPECT_GE(build_id().size(), 8);
  const std::string ours = fingerprint({}, {}, build_id(), 1);
  EXPECT_TRUE(is_whole_fingerprint(ours));
  EXPECT_NE(build_of(ours), build_of(fingerprint({}, {}, "another", 1)));
}

TEST(SweepFingerprint, IgnoresTheOrderOfFlagsUnlessOneIsRepeated) {
  const auto of = [](std::vector<Given> fixed) {
    return fingerprint({.fixed = std::move(fixed)}, {}, "1", 1);
  };
  EXPECT_EQ(of({{"a", "1"}, {"b", "2"}}), of({{"b", "2"}, {"a", "1"}}));
  EXPECT_NE(of({{"a", "1"}, {"b", "2"}}), of({{"a", "2"}, {"b", "1"}}));
  EXPECT_NE(of({{"a", "1"}, {"b", "2"}, {"a", "3"}}), of({{"a", "1"}, {"a", "3"}, {"b", "2"}}));
}

}  // namespace
}  // namespace astra::search::sweep
