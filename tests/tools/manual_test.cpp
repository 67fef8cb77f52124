// The manual must work as it is written: its commands, the output that it quotes, and its links.
//
// Each page runs in a folder of its own, which has a copy of the examples. A block is fenced as:
//   sh       Its commands run, in order. Each starts astra, and may end in "> FILE".
//   sh slow  The same, but they run only in the disabled test below, which CI asks for.
//   output   Lines that the last command of the block before it prints; see `first_misquote`.
// No other block runs. Under the sanitizers, only the flags of each command are checked.

#include "tests/tools/manual.hpp"

#include <fstream>
#include <map>

#include <boost/program_options/parsers.hpp>
#include <gmock/gmock.h>

#include "tests/support/sanitizers.hpp"
#include "tests/tools/run_astra.hpp"
#include "tools/command.hpp"

namespace astra::testing {
namespace {

ManualPage manual_page(const std::filesystem::path& path) {
  return read_page(std::ifstream{source_path(path.string())});
}

/// A line of a shell block that starts the program.
struct ShownCommand {
  std::vector<std::string> words;  ///< After the program's name.
  std::string file;                ///< That gets its standard output, if any.
};

std::optional<ShownCommand> parse_shown(const std::string& line) {
  std::vector<std::string> words = boost::program_options::split_unix(line);
  if (words[0] != "astra" && words[0] != "tools/run" && words[0] != "build/astra") return {};
  ShownCommand command{.words = {words.begin() + 1, words.end()}};
  if (words.size() > 2 && words[words.size() - 2] == ">") {
    command.file = words.back();
    command.words.resize(command.words.size() - 2);
  }
  return command;
}

/// Reads the words as the program would, and does no work.
void expect_known_flags(std::span<const std::string> words) {
  if (words.front() == "help" || words.front() == "--version") return;
  try {
    const tools::Command command =
        words.front().starts_with('-') ? tools::stand_in_command() : tools::take_command(words);
    static_cast<void>(tools::parse_arguments(command, words));
  } catch (const InputError& error) {
    ADD_FAILURE() << error.what();
  }
}

class ManualPages : public BesideExamples, public ::testing::WithParamInterface<std::string> {
 protected:
  void check_blocks(bool runs_quick, bool runs_slow) const {
    bool follows_command = false;
    std::optional<std::string> printed;
    for (const CodeBlock& block : manual_page(GetParam()).blocks) {
      SCOPED_TRACE(GetParam() + ':' + std::to_string(block.line));
      if (block.language == "sh" || block.language == "sh slow") {
        printed = check_commands(block, block.language == "sh" ? runs_quick : runs_slow);
        follows_command = true;
      } else if (block.language == "output") {
        EXPECT_TRUE(follows_command) << "an output block must follow an sh block";
        if (const auto quote = printed ? first_misquote(block.lines, *printed) : std::nullopt) {
          ADD_FAILURE() << "the page quotes\n  " << *quote << "\nbut astra prints\n" << *printed;
        }
      } else {
        follows_command = false;
      }
    }
  }

 private:
  /// Returns the warnings and the output of the last command, if it ran.
  [[nodiscard]] std::optional<std::string> check_commands(const CodeBlock& block, bool runs) const {
    std::optional<std::string> printed;
    for (const std::string& line : commands_of(block)) {
      SCOPED_TRACE(line);
      if (line == "tools/test") continue;  // It runs this test.
      const std::optional<ShownCommand> command = parse_shown(line);
      if (!command || std::ranges::count(command->words, "--slurm") > 0) {
        ADD_FAILURE() << "the test cannot run this, so fence its block as shell";
      } else if (runs) {
        const Finished run = astra_with(command->words);
        EXPECT_EQ(run.status, 0) << run.err;
        EXPECT_NE(run.out, "");
        if (!command->file.empty()) scratch_.write(command->file, run.out);
        printed = run.err + run.out;
      } else {
        expect_known_flags(command->words);
      }
    }
    return printed;
  }
};

TEST_P(ManualPages, HaveCommandsThatSucceedAndPrintWhatIsQuoted) {
  check_blocks(!kIsSanitized, false);
}

TEST_P(ManualPages, DISABLED_HaveSlowCommandsThatDoSoToo) {
  if (std::ranges::count(manual_page(GetParam()).blocks, "sh slow", &CodeBlock::language) > 0) {
    check_blocks(true, true);
  }
}

std::vector<std::string> pages_with_commands() {
  std::vector<std::string> pages = manual_pages();
  std::erase_if(pages, [](const std::string& page) {
    return std::ranges::none_of(manual_page(page).blocks, [](const CodeBlock& block) {
      return block.language == "sh" || block.language == "sh slow" || block.language == "output";
    });
  });
  return pages;
}

std::string test_name_of(const ::testing::TestParamInfo<std::string>& page) {
  std::string name = page.param;
  std::ranges::replace_if(name, [](unsigned char one) { return std::isalnum(one) == 0; }, '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Manual, ManualPages, ::testing::ValuesIn(pages_with_commands()),
                         test_name_of);

TEST(Manual, EveryLinkLeadsToAFileAndItsHeading) {
  std::map<std::filesystem::path, std::set<std::string>> anchors;
  std::string broken;
  int count = 0;
  for (const std::string& page : manual_pages()) anchors[page] = anchors_of(manual_page(page));
  for (const std::filesystem::path page : manual_pages()) {
    for (const std::string& link : links_of(manual_page(page))) {
      const auto hash = link.find('#');
      const std::filesystem::path file =
          hash == 0 ? page : (page.parent_path() / link.substr(0, hash)).lexically_normal();
      if (!std::filesystem::exists(source_path(file.string())) ||
          (hash != std::string::npos && !anchors[file].contains(link.substr(hash + 1)))) {
        broken += page.string() + ": " + link + '\n';
      }
      ++count;
    }
  }
  EXPECT_TRUE(broken.empty()) << broken;
  EXPECT_GT(count, 100);
}

TEST(Manual, ItsIndexLinksToEveryPageAndSomePageShowsEveryPicture) {
  std::set<std::filesystem::path> from_index;
  std::set<std::filesystem::path> from_any;
  for (const std::filesystem::path page : manual_pages()) {
    for (const std::string& link : links_of(manual_page(page))) {
      const auto file = (page.parent_path() / link.substr(0, link.find('#'))).lexically_normal();
      from_any.insert(file);
      if (page == "docs/README.md") from_index.insert(file);
    }
  }
  for (const auto& entry : std::filesystem::recursive_directory_iterator{source_path("docs")}) {
    const std::filesystem::path file = entry.path().lexically_relative(source_path(""));
    if (entry.is_directory() || file == "docs/README.md") continue;
    EXPECT_TRUE((file.extension() == ".md" ? from_index : from_any).contains(file)) << file;
  }
}

TEST(Manual, AQuoteMustBePrintedInOrderAndWithWholeNumbers) {
  const std::string printed = "Step time      14.34 s   (lower bound 14 s)\nRanks  1,024\n";
  EXPECT_EQ(first_misquote({"Step time 14.34 s", "", "...", "  1,024"}, printed), std::nullopt);
  EXPECT_EQ(first_misquote({"14 s"}, printed), std::nullopt);
  EXPECT_EQ(first_misquote({"Ranks", "Step time"}, printed), "Step time");
  EXPECT_EQ(first_misquote({"Step time", "lower bound"}, printed), "lower bound");
  for (const std::string quote : {"14.35", "14.3", "4.34 s", "34 s", "time 14", "Ranks 1"}) {
    EXPECT_EQ(first_misquote({quote}, printed), quote);
  }
}

TEST(Manual, APageIsReadAsBlocksLinksAndAnchors) {
  const ManualPage page = read_page(std::istringstream{
      "# `a.b` c\n[x](y.md#z) [web](https://example.org)\n```sh slow\n# [no](link)\n"
      "astra one \\\n  --two  # three\nastra four\n```\n## a.b C\n"});
  ASSERT_EQ(page.blocks.size(), 1);
  EXPECT_EQ(page.blocks[0].language, "sh slow");
  EXPECT_THAT(commands_of(page.blocks[0]), ::testing::ElementsAre("astra one --two", "astra four"));
  EXPECT_THAT(links_of(page), ::testing::ElementsAre("y.md#z"));
  EXPECT_THAT(anchors_of(page), ::testing::ElementsAre("ab-c", "ab-c-1"));
}

}  // namespace
}  // namespace astra::testing
