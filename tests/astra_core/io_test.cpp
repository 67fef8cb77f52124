#include <array>
#include <csignal>
#include <filesystem>
#include <string>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <unistd.h>
#include <zlib.h>

#include "astra_core/io/csv.hpp"
#include "astra_core/io/document.hpp"
#include "astra_core/io/file.hpp"
#include "astra_core/io/text_input.hpp"
#include "astra_core/io/word_lines.hpp"
#include "astra_core/limits.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/scratch.hpp"

namespace astra {
namespace {

using namespace std::string_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::refusal;
using testing::Scratch;

void append_gzip(const std::string& path, const std::string& content) {
  gzFile file = gzopen(path.c_str(), "ab");
  gzwrite(file, content.data(), static_cast<unsigned>(content.size()));
  gzclose(file);
}

std::string text_refusal(const std::string& path) {
  return refusal([&] { return read_text(path); });
}

TEST(ReadFile, GivesUntidyTextAsCleanText) {
  const Scratch scratch;
  EXPECT_EQ(read_text(scratch.write("a", "\xef\xbb\xbfone\r\n\u00b5s\rthree\n")),
            "one\n\u00b5s\nthree\n");
  EXPECT_EQ(read_text(scratch.write("empty", "")), "");
}

TEST(TextInput, HasNoNoBreakSpacesAndIsNeverEmpty) {
  const Scratch scratch;
  EXPECT_EQ(read_text_input(scratch.write("a", "npu:\u00a0b200"), "a cluster"), "npu: b200");
  EXPECT_THAT(refusal([&] { return read_text_input(scratch.write("a", " \n"), "a cluster"); }),
              AllOf(HasSubstr("is empty"), HasSubstr("give a cluster")));
}

TEST(WordLines, SkipsBlankLinesAndCommentsAndKeepsCount) {
  WordLines lines{"# title\n\n a;b\t conv#1 # note\n;;\nlast", "f"};
  ASSERT_TRUE(lines.next());
  EXPECT_THAT(lines.words(), ElementsAre("a", "b", "conv#1"));
  EXPECT_EQ(lines.where().line, 3);
  ASSERT_TRUE(lines.next());
  EXPECT_EQ(lines.where().line, 5);
  EXPECT_FALSE(lines.next());
}

TEST(Limits, ALineWithoutEndIsRefusedBeforeItIsSplit) {
  const std::array<std::string_view, 1> columns{"a"};
  EXPECT_THAT(refusal([&] { return CsvTable{"a\n" + std::string(20'000, ','), "f", columns}; }),
              AllOf(HasSubstr("f:2"), HasSubstr("16,384 cells")));
  std::string words(2 * (kMaxLineWords + 1), ' ');
  for (std::size_t at = 0; at < words.size(); at += 2) words[at] = '1';
  EXPECT_THAT(refusal([&] { return WordLines{words, "f"}.next(); }), HasSubstr("4,194,304 words"));
  EXPECT_THAT(refusal([&] { return parse_json(std::string(kMaxDocumentValues + 1, ','), "f"); }),
              HasSubstr("8,388,608 values"));
}

TEST(ReadFile, ReplacesWhatTheBufferHeld) {
  const Scratch scratch;
  std::string bytes = "something longer";
  read_bytes(scratch.write("a", "\0\r\n"s), bytes);
  EXPECT_EQ(bytes, "\0\r\n"s);
}

TEST(ReadFile, DecompressesEveryMemberOfAGzipFile) {
  const Scratch scratch;
  append_gzip(scratch.path("a"), std::string(100'000, 'x'));
  append_gzip(scratch.path("a"), "end");
  EXPECT_EQ(read_text(scratch.path("a")), std::string(100'000, 'x') + "end");
}

TEST(ReadFile, RefusesGzipThatIsCutShortOrExpandsTooFar) {
  const Scratch scratch;
  const std::string path = scratch.path("a");
  append_gzip(path, std::string(kGzipAllowance + 1, 'x'));
  EXPECT_THAT(text_refusal(path), HasSubstr("expands more than the limit"));
  std::filesystem::resize_file(path, 100);
  EXPECT_THAT(text_refusal(path), HasSubstr("byte 100: the gzip data is cut short"));
}

TEST(ReadFile, NamesAFileOfTheWrongKind) {
  const Scratch scratch;
  const auto refusal_for = [&](const std::string& content) {
    return text_refusal(scratch.write("a", content));
  };
  EXPECT_THAT(refusal_for("version https://git-lfs.github.com/spec/v1\n"),
              HasSubstr("git lfs pull"));
  EXPECT_THAT(refusal_for("PK\3\4"), HasSubstr("zip archive"));
  EXPECT_THAT(refusal_for(std::string(257, 'x') + "ustar\0"s), HasSubstr("tar archive"));
  EXPECT_THAT(refusal_for("\xff\xfex\0"s), HasSubstr("is UTF-16"));
  EXPECT_THAT(refusal_for("one\n2 \xb5s\n"), HasSubstr("a:2: is not UTF-8"));
  EXPECT_THAT(text_refusal(scratch.folder()), HasSubstr("is a folder"));
  EXPECT_THAT(text_refusal(scratch.path("absent")), HasSubstr("absent: no such file"));
}

TEST(ReadFile, RefusesAnOversizedFileWithoutReadingIt) {
  const Scratch scratch;
  std::filesystem::resize_file(scratch.write("a", ""), kMaxFileBytes + 1);
  EXPECT_THAT(text_refusal(scratch.path("a")), HasSubstr("limit of 2 GiB"));
}

TEST(WriteFile, WritesThroughASymbolicLinkAndKeepsPermissions) {
  namespace fs = std::filesystem;
  const Scratch scratch;
  fs::create_symlink("target", scratch.path("link"));
  write_file(scratch.path("link"), "the first");
  fs::permissions(scratch.path("target"), fs::perms::owner_all);
  write_file(scratch.path("link"), "second");
  EXPECT_TRUE(fs::is_symlink(scratch.path("link")));
  EXPECT_EQ(read_text(scratch.path("target")), "second");
  EXPECT_EQ(fs::status(scratch.path("target")).permissions(), fs::perms::owner_all);
}

TEST(WriteFile, WritesToAPipeThatReadFileCanRead) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  write_file(fmt::format("/dev/fd/{}", ends[1]), "through");
  close(ends[1]);
  EXPECT_EQ(read_text(fmt::format("/dev/fd/{}", ends[0])), "through");
  close(ends[0]);
}

TEST(WriteFile, LeavesTheOldFileAndNothingElseWhenSpaceRunsOut) {
  const Scratch scratch;
  const std::string path = scratch.write("a", "old");
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tight{10, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const std::string said = refusal([&] { write_file(path, std::string(100, 'x')); });
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);

  EXPECT_THAT(said, HasSubstr("free some space"));
  EXPECT_EQ(read_text(path), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator{scratch.folder()}, {}), 1);
}

TEST(WriteFile, SaysWhatIsWrongWithThePath) {
  const Scratch scratch;
  EXPECT_THAT(refusal([&] { write_file(scratch.path("no/a"), ""); }),
              HasSubstr("create its folder"));
  EXPECT_THAT(refusal([&] { write_file(scratch.folder(), ""); }), HasSubstr("inside that folder"));
}

std::string yaml_refusal(const std::string& text) {
  return refusal([&] { return parse_yaml(text, "f"); });
}
std::string json_refusal(const std::string& text) {
  return refusal([&] { return parse_json(text, "f"); });
}

TEST(Document, KeepsTextOrderAndLinesInBothFormats) {
  const std::string text = "{\n\"b\": 1.50,\n\"Link-Count\": [\n7\n,\n\"x\"],\n\"a\": null\n}";
  for (const auto parse : {parse_yaml, parse_json}) {
    const Value root = parse(text, "f");
    ASSERT_EQ(root.entries().size(), 3);
    EXPECT_EQ(root.entries()[0].field().text, "1.50");
    EXPECT_EQ(root.entries()[0].items().size(), 1);
    const std::vector<const Value*> counts = root.find("link_count")->items();
    ASSERT_EQ(counts.size(), 2);
    EXPECT_EQ(counts[0]->field().name, "Link-Count");
    EXPECT_EQ(to_string(counts[0]->where()), "f:4");
    EXPECT_EQ(to_string(counts[1]->where()), "f:6");
    EXPECT_TRUE(root.find("a")->items().empty());
    EXPECT_EQ(root.find("c"), nullptr);
    EXPECT_THAT(refusal([&] { return root.find("a")->field(); }),
                HasSubstr("f:7: \"a\" has no value"));
    EXPECT_THAT(refusal([&] { return root.find("b")->entries(); }),
                HasSubstr("f:2: \"b\" is just"));
  }
}

TEST(Document, RefusesRepeatedKeysAndDeepNestingInBothFormats) {
  for (const auto refusal_for : {yaml_refusal, json_refusal}) {
    EXPECT_THAT(refusal_for("{\"a\": 1,\n\"a\": 2}"), AllOf(HasSubstr("f:2"), HasSubstr("line 1")));
    EXPECT_THAT(refusal_for(std::string(500, '[') + std::string(500, ']')),
                HasSubstr("nested deeper"));
  }
  EXPECT_THAT(refusal([] { return parse_yaml("a-b: 1\nA_b: 2", "f").find("ab"); }),
              HasSubstr("repeats"));
}

TEST(Document, GivesTheLineOfASyntaxError) {
  EXPECT_THAT(json_refusal("{\n\"a\": 1,\n}"), HasSubstr("f:3: is not valid JSON: unexpected '}'"));
  EXPECT_THAT(json_refusal("[1e999]"), HasSubstr("not valid JSON: number overflow"));
  EXPECT_THAT(json_refusal(" \n"), HasSubstr("is empty"));
  EXPECT_THAT(yaml_refusal("a: 1\nb: c: d\n"), HasSubstr("f:2: is not valid YAML"));
  EXPECT_THAT(yaml_refusal("[a]: 1"), HasSubstr("not plain text"));
}

TEST(Document, IsOneYamlDocumentWhichMayBeEmpty) {
  EXPECT_TRUE(parse_yaml("# nothing\n", "f").entries().empty());
  EXPECT_EQ(parse_yaml("---\na: 1\n---\n", "f").entries().size(), 1);
  EXPECT_THAT(yaml_refusal("a: 1\n---\nb: 2\n"), HasSubstr("f:3: has more text"));
  EXPECT_THAT(yaml_refusal(","), HasSubstr("has more text"));
}

TEST(Document, ExpandsAliasesAndMergeKeys) {
  const Value root = parse_yaml("a: &link {x: 1, y: 2}\nb: *link\nc: {<<: *link, y: 3}", "f");
  EXPECT_EQ(root.find("b")->find("y")->text, "2");
  EXPECT_EQ(root.find("c")->find("x")->text, "1");
  EXPECT_EQ(root.find("c")->find("y")->text, "3");
}

TEST(Document, RefusesAliasesThatMultiplyOrContainThemselves) {
  std::string text = "k0: &a0 [x, x]\n";
  for (int level = 1; level < 40; ++level) {
    text += fmt::format("k{0}: &a{0} [*a{1}, *a{1}]\n", level, level - 1);
  }
  EXPECT_THAT(yaml_refusal(text), HasSubstr("aliases expand past the limit"));
  EXPECT_THAT(yaml_refusal("&a [*a]"), HasSubstr("inside the value"));
}

CsvTable pairs_table(std::string_view text) {
  constexpr std::array<std::string_view, 2> kRequired{"src", "dst"};
  return {text, "f", kRequired};
}

std::vector<std::string> pairs_in(std::string_view text) {
  const CsvTable table = pairs_table(text);
  std::vector<std::string> pairs;
  pairs.reserve(table.row_count());
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    pairs.push_back(fmt::format("{}>{}", table.field(row, table.column("src")).text,
                                table.field(row, table.column("dst")).text));
  }
  return pairs;
}

TEST(Csv, GivesAnUntidyTableTheCleanOnesContent) {
  for (const char* text :
       {"src,dst\n0,1\n2,\u00e9\n", "My \"flows\", v2\n\nDST; Src\n1;0\n;\n\u00e9 ; 2",
        "note\tsrc\tdst\r\n\t0\t1\r\n\r\nx\t2\t\u00e9\t\r\n",
        "\"open title\n\"src\", \"dst\",\n\"0\",1,,\n2,\"\u00e9\"\n"}) {
    EXPECT_THAT(pairs_in(text), ElementsAre("0>1", "2>\u00e9")) << text;
  }
}

TEST(Csv, ReadsQuotedCellsAndCountsTheirLines) {
  const std::string_view text = "src,dst\n\"a,\n\"\"b\"\"\",c\"d\nshort\n";
  EXPECT_THAT(pairs_in(text), ElementsAre("a,\n\"b\">c\"d", "short>"));
  EXPECT_EQ(to_string(pairs_table(text).field(1, 0).where), "f:4");
  EXPECT_FALSE(pairs_table(text).find_column("bytes"));
}

TEST(Csv, RefusesATableThatCannotBeTrusted) {
  const auto refusal_for = [](std::string_view text) {
    return refusal([&] { return pairs_in(text); });
  };
  EXPECT_THAT(refusal_for("title\nsrc,dest\n"), HasSubstr("f:2: the header has no column \"dst\""));
  EXPECT_THAT(refusal_for("0,1\n"), AllOf(HasSubstr("no header"), HasSubstr("src,dst")));
  EXPECT_THAT(refusal_for(""), HasSubstr("no header"));
  EXPECT_THAT(refusal_for("src,dst\n1,000,2\n"), HasSubstr("f:2: the row has 3 cells"));
  EXPECT_THAT(refusal_for("src,dst\n\n\"0,1\n"), HasSubstr("f:3: a quote is not closed"));
  EXPECT_THAT(refusal_for("src,dst,SRC\n0,1,2\n"), HasSubstr("two columns"));
}

TEST(Csv, RefusesASlipInAnOptionalColumnAndAllowsRemarks) {
  const auto refusal_for = [](std::string_view text) {
    constexpr std::array<std::string_view, 1> kRequired{"rate"};
    constexpr std::array<std::string_view, 2> kOptional{"latency", "rates"};
    return refusal([&] { return CsvTable{text, "f", kRequired, kOptional}; });
  };
  EXPECT_THAT(refusal_for("title\nrate,latancy\n"),
              AllOf(HasSubstr("f:2: the column \"latancy\""), HasSubstr("mean \"latency\"?")));
  for (const char* text : {"rate\n", "Rate,,Latency,colour\n", "rate,latency,latency2\n"}) {
    EXPECT_EQ(refusal_for(text), "accepted") << text;
  }
}

TEST(Csv, WritesTextThatStaysText) {
  EXPECT_EQ(csv_cell("plain"), "plain");
  EXPECT_EQ(csv_cell("a,\"b\""), "\"a,\"\"b\"\"\"");
  EXPECT_EQ(csv_cell("=1+1"), "'=1+1");
  EXPECT_EQ(csv_cell("-1+1"), "'-1+1");
  EXPECT_EQ(csv_cell("-1.5"), "-1.5");
}

}  // namespace
}  // namespace astra
