// The commands that the documentation and the help show must work as they are written.

#include <fstream>

#include "tests/tools/run_astra.hpp"

namespace astra::testing {
namespace {

/// The arguments on each line that runs the program, between a line `opening` and a line "```".
std::vector<std::string> commands_after(std::istream&& text, std::string_view opening) {
  std::vector<std::string> commands;
  bool inside = false;
  for (std::string line; std::getline(text, line);) {
    if (line == opening || line == "```") inside = line == opening;
    for (std::string more; inside && line.ends_with('\\') && std::getline(text, more);) {
      line.pop_back();
      line += more;
    }
    line.erase(0, line.find_first_not_of(' '));
    for (const std::string_view program : {"astra ", "tools/run ", "build/astra "}) {
      if (inside && line.starts_with(program)) {
        commands.push_back(line.substr(0, line.find(" #")).substr(program.size()));
      }
    }
  }
  return commands;
}

class Manual : public BesideExamples {
 protected:
  /// Of the shell's syntax, it knows a last "> FILE".
  void expect_success(const std::string& command) const {
    const auto arrow = command.find(" > ");
    const Finished run = astra(command.substr(0, arrow));
    EXPECT_EQ(run.status, 0) << command << '\n' << run.err;
    EXPECT_NE(run.out, "") << command;
    if (arrow != std::string::npos) scratch_.write(command.substr(arrow + 3), run.out);
  }
};

TEST_F(Manual, EveryCommandInAShellBlockSucceeds) {
  const std::filesystem::path root{source_path("")};
  std::vector pages{root / "README.md"};
  for (const auto& page : std::filesystem::directory_iterator{root / "docs"}) pages.push_back(page);
  int count = 0;
  for (const std::filesystem::path& page : pages) {
    SCOPED_TRACE(page);
    for (const std::string& command : commands_after(std::ifstream{page}, "```sh")) {
      expect_success(command);
      ++count;
    }
  }
  EXPECT_GT(count, 10);
}

TEST_F(Manual, EveryHelpPageHasAnExampleThatSucceeds) {
  std::vector<std::string> pages{"help", "--help", "help settings", "help astra-sim"};
  const std::string overview = astra("help").out;
  std::istringstream listed{overview.substr(overview.find("Commands:\n") + 10)};
  for (std::string line; std::getline(listed, line) && !line.empty();) {
    if (line[2] != ' ') pages.push_back(line.substr(2, line.find("  ", 2) - 2) + " --help");
  }
  EXPECT_GE(pages.size(), 8);
  for (const std::string& page : pages) {
    const auto examples = commands_after(std::istringstream{astra(page).out}, "Example:");
    ASSERT_EQ(examples.size(), 1) << page;
    expect_success(examples.front());
  }
}

}  // namespace
}  // namespace astra::testing
