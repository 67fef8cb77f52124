// The help, and the reference pages that are generated from the same tables.

#include "tools/help/help.hpp"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include <gmock/gmock.h>

#include "astra_core/io/file.hpp"
#include "tests/support/sanitizers.hpp"
#include "tests/tools/run_astra.hpp"
#include "tools/help/reference/markdown.hpp"
#include "tools/help/reference/pages.hpp"
#include "tools/help/result_keys.hpp"

namespace astra::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

/// Empty if they are equal.
std::string first_difference(const std::string& stored, const std::string& fresh) {
  const auto [old_end, new_end] = std::ranges::mismatch(stored, fresh);
  if (old_end == stored.end() && new_end == fresh.end()) return {};
  const auto at = static_cast<std::size_t>(old_end - stored.begin());
  const std::size_t start = at == 0 ? 0 : stored.rfind('\n', at - 1) + 1;
  const auto line = [&](const std::string& text) {
    return text.substr(start, text.find('\n', start) - start);
  };
  return "it has\n  " + line(stored) + "\nwhere astra gives\n  " + line(fresh);
}

TEST(Reference, ThePagesAreThoseThatTheProgramWrites) {
  if (kIsSanitized) GTEST_SKIP() << "it plays each command, as other tests do";
  const Scratch scratch;
  const Finished run = astra_with({"help", "markdown", scratch.path("new")});
  ASSERT_EQ(run.status, 0) << run.err;
  int count = 0;
  for (const auto& page : std::filesystem::directory_iterator{scratch.path("new")}) {
    const std::string name = "docs/reference/" + page.path().filename().string();
    const std::string difference =
        first_difference(read_text(source_path(name)), read_text(page.path()));
    EXPECT_TRUE(difference.empty()) << name << " is stale: " << difference
                                    << "\nTo renew it, run: tools/run help markdown docs/reference";
    ++count;
  }
  EXPECT_EQ(count, 5);
}

TEST(Reference, NeverReplacesAPageThatSomeoneWrote) {
  const Scratch scratch;
  scratch.write("results.md", "# My results\n");
  EXPECT_THAT(astra_with({"help", "markdown", scratch.folder()}).err, HasSubstr("results.md"));
  EXPECT_EQ(read_text(scratch.path("results.md")), "# My results\n");
  EXPECT_FALSE(std::filesystem::exists(scratch.path("commands.md")));
  EXPECT_EQ(astra("help markdown").status, 2);
}

TEST(Reference, ListsEachSettingAndEachSharedFlagOnce) {
  const auto occurrences = [](const std::string& page, const std::string& text) {
    int count = 0;
    for (auto at = page.find(text); at != std::string::npos; at = page.find(text, at + 1)) ++count;
    return count;
  };
  const std::string settings = tools::settings_page();
  const std::string own_page = settings.substr(0, settings.find("## Storage scenarios"));
  const std::string commands = tools::commands_page();
  const std::string shared = commands.substr(commands.find("## Shared flags"));
  for (const auto& [key, default_value] : simulation::describe_settings()) {
    if (!key.name.empty()) {
      EXPECT_EQ(occurrences(own_page, "\n| `" + key.name + "` |"), 1) << key.name;
    }
    if (key.flag.name.empty()) continue;
    const std::string usage = tools::flag_usage(key.flag);
    const bool is_whole = usage.find('|') == std::string::npos;
    const std::string row = "\n| `" + usage.substr(0, usage.find('|')) + (is_whole ? "`" : "\\|");
    EXPECT_EQ(occurrences(shared, row), 1) << usage;
  }
  EXPECT_EQ(occurrences(commands, "\n| `--json` |"), 1);
}

// The manual's test runs the examples, as those of the reference pages.
TEST(Help, EndsInTheExampleThatTheReferenceShows) {
  const std::string reference = tools::commands_page() + tools::settings_page();
  std::vector<std::string> pages{"help", "--help", "help settings", "help astra-sim"};
  for (const tools::Command& command : tools::all_commands()) {
    pages.push_back(std::string{command.name} + " --help");
  }
  for (const std::string& page : pages) {
    const std::string help = astra(page).out;
    const std::string example = help.substr(help.rfind("\n  astra ") + 3);
    EXPECT_THAT(help, EndsWith("\nExample:\n  " + example)) << page;
    EXPECT_THAT(reference, HasSubstr("```sh\n" + example + "```\n")) << page;
  }
}

TEST(Help, GivesDefaultsAsPeopleWriteThem) {
  const auto size = [](const char* text) { return tools::readable_default({{}, text}); };
  EXPECT_EQ(size("134217728 B"), "128 MiB");
  EXPECT_EQ(size("134217729 B"), "134217729 B");
  EXPECT_EQ(size("50 GB/s"), "50 GB/s");
  EXPECT_THAT(astra("help settings").out, ContainsRegex("model.gated [^(]*\\(default:[ \n]+true"));
}

TEST(Help, ListsTheKeysOfACommandFromAnyFolder) {
  EXPECT_THAT(astra("help facts traffic").out,
              AllOf(ContainsRegex("dimensions\\[\\].busiest_link_ns .ns. +The time that"),
                    HasSubstr("packets.interference[].culprit"), Not(HasSubstr("`"))));
  EXPECT_THAT(astra("help facts sweep").out,
              AllOf(HasSubstr("best_points"), Not(HasSubstr("best_points[]")), HasSubstr("slurm")));
  EXPECT_THAT(astra("help facts collective barrier --cluster dgx-h100 --npus 2").out,
              AllOf(ContainsRegex("hardware.power_watts .W. +The power"), Not(HasSubstr("marks"))));
}

TEST(Help, MergesTheKeysOfRunsInTheirOrderAndKeepsGroupsWhole) {
  std::vector<tools::ResultKey> keys{{"a"}, {"a.x"}, {"c"}};
  tools::merge_keys(keys, {{"a"}, {"b"}, {"b[].y"}, {"c"}, {"c.z"}});
  EXPECT_THAT(each(keys, [](const tools::ResultKey& key) { return key.path; }),
              ::testing::ElementsAre("a", "a.x", "b", "b[].y", "c", "c.z"));
  EXPECT_EQ(tools::path_within("b[].y", "b"), "y");
  EXPECT_EQ(tools::path_within("bb.y", "b"), "");
}

TEST(Markdown, TextStaysText) {
  EXPECT_EQ(tools::markdown_text("As --npus, or (a_b). <img> *x* [y](z)\n`q`"),
            "As `--npus`, or (`a_b`). `<img>` `*x*` `[y](z`) `` `q` ``");
  EXPECT_EQ(tools::markdown_table({{"A", "Unused", "B"}, {"`x|y`", "", ""}, {"", "", "z"}}),
            "\n| A | B |\n|---|---|\n| `x\\|y` | |\n| | z |\n");
}

}  // namespace
}  // namespace astra::testing
