#include "search/sweep/table.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include <gmock/gmock.h>

#include "astra_core/io/file.hpp"
#include "astra_core/io/shared_inputs.hpp"
#include "search/sweep/merge.hpp"
#include "search/sweep/run.hpp"
#include "search/sweep/slices.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/sanitizers.hpp"
#include "tests/support/scratch.hpp"

namespace astra::search::sweep {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr std::string_view kWholeTable =
    "a,b,status,time_ns,cost_dollars,late,reason,warnings,point,points,study\n"
    "1,x,failed,,,,\"no, \"\"never\"\"; hint: try another\",,1,4,s0123456789abcdef\n"
    "1,'=y,ok,11,30,,,,2,4,s0123456789abcdef\n"
    "2,x,ok,12,20,,,,3,4,s0123456789abcdef\n"
    "2,'=y,ok,13,25,two lines,,,4,4,s0123456789abcdef\n";

class SweepTable : public ::testing::Test {
 protected:
  /// The first point fails, and only the last has the column "late".
  Results results_at(std::uint64_t point) {
    ++runs_;
    if (point == 0) throw InputError{{}, R"(no, "never")", "try another"};
    Results results{{"time_ns", std::to_string(10 + point)},
                    {"cost_dollars", point == 1 ? "30" : std::to_string(10 + (5 * point))}};
    if (point == 3) results["late"] = "two\nlines";
    return results;
  }

  std::string sweep(const std::string& path, Part part = {}, unsigned threads = 1,
                    bool force = false) {
    Table table{path, heading_, force};
    run_points(
        study_, part, table, [&](std::uint64_t point) { return results_at(point); }, threads,
        no_progress);
    table.finish();
    return bytes_of(path);
  }

  static std::string bytes_of(const std::string& path) {
    std::string bytes;
    read_bytes(path, bytes);
    return bytes;
  }

  testing::Scratch scratch_;
  std::string path_ = scratch_.path("t.csv");
  Study study_{.axes = {parse_vary("a=1,2"), parse_vary("b=x,=y")}};
  Heading heading_{{"a", "b"}, 4, "s0123456789abcdef"};
  std::atomic<int> runs_ = 0;
};

TEST_F(SweepTable, HasARowForEachPointOnAnyThreads) {
  EXPECT_EQ(sweep(path_), kWholeTable);
  EXPECT_EQ(sweep(scratch_.path("u.csv"), {}, 4), kWholeTable);
}

TEST_F(SweepTable, ReadsItsOwnColumnsWhateverTheirNames) {
  for (const char* name : {"+rails", "'=x", "-a,\"b\"", "@two\nlines", " padded; "}) {
    heading_.varied.front() = name;
    const std::string path = scratch_.path("names.csv");
    sweep(path, {0, 2}, 1, true);
    runs_ = 0;
    sweep(path);
    EXPECT_EQ(runs_, 2) << name;
  }
  heading_.varied.front() = "+rails";
  sweep(path_);
  EXPECT_EQ(common_heading(std::array{path_}).varied.front(), "+rails");
}

TEST_F(SweepTable, NeverMixesTheRowsOfTwoBuildsButMergesThoseOfAnyOne) {
  const std::string first_release = scratch_.path("old.csv");
  sweep(first_release, {0, 2});
  const std::string before = bytes_of(first_release);
  heading_.study = "m0123456789abcdef-00000001";
  EXPECT_THAT(testing::refusal([&] { return sweep(first_release); }), HasSubstr("another build"));
  EXPECT_EQ(bytes_of(first_release), before);
  EXPECT_EQ(common_heading(std::array{first_release}).study, "s0123456789abcdef");

  const std::string whole = sweep(path_);
  EXPECT_THAT(testing::refusal([&] { return common_heading(std::array{path_, first_release}); }),
              HasSubstr("another build"));
  // Cut to the length of the first release's fingerprint, the last row is still a torn one.
  scratch_.write("t.csv", whole.substr(0, whole.size() - 10));
  EXPECT_EQ(sweep(path_), whole);
  heading_.study = "m0123456789abcdef-00000002";
  EXPECT_THAT(testing::refusal([&] { return sweep(path_); }), HasSubstr("another build"));
}

TEST_F(SweepTable, CutAtAnyByteItRunsOnlyWhatIsMissing) {
  for (std::size_t size = 0; size <= kWholeTable.size(); ++size) {
    // Under the sanitizers: the cuts on either side of a line's end, and a few others.
    const bool is_at_line_end = kWholeTable.substr(size - (size > 0 ? 1 : 0), 2).find('\n') < 2;
    if (!is_at_line_end && size % 37 != 0 && testing::kIsSanitized) continue;
    scratch_.write("t.csv", kWholeTable.substr(0, size));
    runs_ = 0;
    ASSERT_EQ(sweep(path_), kWholeTable) << size;
    // A row that lacks only its line end is whole.
    const auto lines = std::ranges::count(kWholeTable.substr(0, size + 1), '\n');
    ASSERT_EQ(runs_, 4 - std::max<std::ptrdiff_t>(lines - 1, 0)) << size;
  }
}

TEST_F(SweepTable, TakesUpATableThatWasSortedAndSavedElsewhere) {
  scratch_.write("t.csv",
                 "\xef\xbb\xbf"
                 "a;b;Status;time_ns;cost_dollars;late;reason;warnings;point;points;study\r\n"
                 "2;x;ok;12;20;;;;3;4;s0123456789abcdef\r\n\r\n"
                 "1;'=y;\"ok\";11;30;;;;2;4;s0123456789abcdef\r\n");
  EXPECT_EQ(sweep(path_), kWholeTable);
  EXPECT_EQ(runs_, 2);
}

TEST_F(SweepTable, LeavesAnyOtherFileAloneUnlessForced) {
  std::string other{kWholeTable};
  for (auto at = other.find("s0123"); at != std::string::npos; at = other.find("s0123"))
    other[at + 1] = '9';
  std::string damaged{kWholeTable};
  damaged.erase(damaged.find("ok,11"), 6);
  std::string reformatted{kWholeTable};
  reformatted.replace(reformatted.find("ok,12"), 5, "ok,\"1,2\"");
  std::string mixed{kWholeTable};
  mixed[mixed.size() - 2] = '0';
  for (const auto& [content, message] :
       {std::pair<std::string, std::string>{other, "another study"},
        {damaged, "t.csv:3: this row is damaged"},
        {reformatted, "t.csv:4: this row is damaged"},
        {mixed, "t.csv:5: this row is of another study"},
        {"notes", "not the table"},
        {"a,b,status,time_ns\n1,x,ok,5\n", "not the table"}}) {
    scratch_.write("t.csv", content);
    EXPECT_THAT(testing::refusal([&] { return sweep(path_); }), HasSubstr(message));
    EXPECT_EQ(bytes_of(path_), content);
    EXPECT_EQ(sweep(path_, {}, 1, true), kWholeTable);
  }
}

TEST_F(SweepTable, HasOneWriterAtATime) {
  const Table first{path_, heading_, false};
  EXPECT_THAT(testing::refusal([&] { return sweep(path_); }), HasSubstr("another sweep"));
}

TEST_F(SweepTable, TriesAgainAPointThatRanOutOfMemory) {
  Table table{path_, heading_, false};
  run_points(
      study_, {}, table,
      [&](std::uint64_t point) { return point == 2 ? throw std::bad_alloc{} : results_at(point); },
      1, no_progress);
  table.finish();
  EXPECT_THAT(bytes_of(path_), HasSubstr("2,x,out-of-memory,"));
  EXPECT_EQ(sweep(path_), kWholeTable);
  EXPECT_EQ(runs_, 4);
}

TEST_F(SweepTable, PartsWithDifferentColumnsMergeIntoTheWhole) {
  for (const std::uint64_t count : {2, 3, 4, 6}) {
    std::vector<std::string> parts;
    for (std::uint64_t index = count; index-- > 0;) {
      parts.push_back(scratch_.path(std::to_string((10 * count) + index)));
      sweep(parts.back(), {index, count});
    }
    const std::string path = scratch_.path(std::to_string(count));
    Table table{path, common_heading(parts), false};
    EXPECT_EQ(missing_points(table), "1-4");
    for (const std::string& part : parts) merge_into(table, part);
    EXPECT_EQ(missing_points(table), "");
    table.finish();
    EXPECT_EQ(bytes_of(path), kWholeTable);
  }
}

TEST_F(SweepTable, RefusesToMergeOtherStudiesOrOtherResults) {
  std::string edited{kWholeTable};
  edited.replace(edited.find("ok,12"), 5, "ok,99");
  const std::vector parts{scratch_.write("one", kWholeTable), scratch_.path("two")};
  Table table{path_, heading_, false};
  merge_into(table, parts[0]);
  EXPECT_THAT(testing::refusal([&] { merge_into(table, scratch_.write("edited", edited)); }),
              HasSubstr("point 3 has other results"));
  heading_.study.back() = '0';
  sweep(parts[1]);
  EXPECT_THAT(testing::refusal([&] { return common_heading(parts); }), HasSubstr("another study"));
}

TEST_F(SweepTable, TheDigestRanksPointsAndFindsTheFront) {
  scratch_.write("t.csv", kWholeTable);
  const Digest digest = digest_table(path_, {});
  const auto at = [](std::uint64_t point) { return ::testing::Field(&Row::point, point); };
  EXPECT_THAT(digest.best, ElementsAre(at(1), at(2), at(3)));
  EXPECT_THAT(digest_table(path_, {"cost_dollars", true}).best, ElementsAre(at(1), at(3), at(2)));
  // The last point is both slower and dearer than the one before it.
  EXPECT_THAT(digest.front, ElementsAre(::testing::Field(&Design::point, 2),
                                        ::testing::Field(&Design::point, 1)));
  const Slices slices = slice_table(path_, digest);
  EXPECT_THAT(slices.factors.at(0).best, ElementsAre(11, 12));
  EXPECT_THAT(slices.crossings.at(0).best,
              ElementsAre(ElementsAre(std::nullopt, 11), ElementsAre(12, 13)));
}

TEST_F(SweepTable, RowsInAnyOrderEndUpSortedAndChartsStayBounded) {
  constexpr std::uint64_t kPoints = 1201;
  Table table{path_, {{"seed"}, kPoints, heading_.study}, false};
  for (std::uint64_t step = 0; step < kPoints; ++step) {
    const std::uint64_t point = step * 700 % kPoints;
    table.add({point, {std::to_string(point)}, "ok", {{"time_ns", "1"}}});
  }
  table.finish();
  RowReader reader{path_};
  std::uint64_t next = 0;
  while (const auto row = reader.next()) ASSERT_EQ(row->point, next++);
  EXPECT_EQ(next, kPoints);
  EXPECT_EQ(slice_table(path_, {}).factors.at(0).levels.size(), 200);
}

TEST(SweepParts, CoverEveryPointOnceAndDifferByOneAtMost) {
  for (std::uint64_t points = 1; points <= 40; ++points) {
    for (std::uint64_t count = 1; count <= 12; ++count) {
      std::vector<int> visits(points);
      for (Part part{0, count}; part.index < count; ++part.index) {
        ASSERT_LE(part.size(points) - (points / count), 1);
        for (std::uint64_t nth = 0; nth < part.size(points); ++nth) ++visits.at(part.point(nth));
      }
      ASSERT_EQ(std::ranges::count(visits, 1), points);
    }
  }
}

TEST(SweepParts, ShareTheValuesOfTheLastName) {
  int odd = 0;
  for (std::uint64_t nth = 0; nth < 1000; ++nth) odd += static_cast<int>(Part{0, 2}.point(nth) % 2);
  EXPECT_NEAR(odd, 500, 60);
}

TEST(SweepSharedInputs, AreReadOnceWithTheirWarningsAndErrors) {
  SharedInputs shared{1};
  std::atomic<int> reads = 0;
  const auto read = [&](const std::string& key, Warnings& warnings) {
    return *read_once(&shared, key, 2, warnings, [&](Warnings& own) {
      ++reads;
      own.add("odd");
      return key == "bad" ? throw InputError{{key}, "is bad", "mend it"} : key;
    });
  };
  parallel_for(64, 4, [&](std::size_t) {
    Warnings warnings;
    EXPECT_EQ(read("good", warnings), "good");
    EXPECT_THAT(warnings.list(), ElementsAre("odd"));
    EXPECT_THAT(testing::refusal([&] { return read("bad", warnings); }), HasSubstr("is bad"));
  });
  EXPECT_EQ(reads, 2);
  Warnings warnings;
  for (const char* key : {"second", "third", "good"}) read(key, warnings);
  EXPECT_EQ(reads, 5) << "only two are kept";
}

}  // namespace
}  // namespace astra::search::sweep
