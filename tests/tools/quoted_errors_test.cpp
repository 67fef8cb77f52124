// The manual's test checks the output blocks of docs/validation.md against the program. This ties
// the README's headline errors to those blocks.

#include <sstream>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "astra_core/io/file.hpp"
#include "tests/support/source_tree.hpp"

namespace astra::testing {
namespace {

/// "7.1%" and the like, without a sign.
std::vector<std::string> percentages_in(const std::string& text) {
  std::vector<std::string> found;
  for (auto end = text.find('%', 1); end != std::string::npos; end = text.find('%', end + 1)) {
    const std::size_t begin = text.find_last_not_of("0123456789.", end - 1) + 1;
    if (begin < end) found.push_back(text.substr(begin, end + 1 - begin));
  }
  return found;
}

/// The lines of the page's checked output that sum up a suite.
std::string checked_totals() {
  std::istringstream page{read_text(source_path("docs/validation.md"))};
  std::string totals;
  bool is_output = false;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("```")) is_output = line == "```output";
    for (const char* total : {"Mean of the sources", "quiet systems", "holds"}) {
      if (is_output && line.find(total) != std::string::npos) totals += line + '\n';
    }
  }
  return totals;
}

TEST(Readme, QuotesOnlyErrorsThatTheProgramPrints) {
  const std::vector<std::string> printed = percentages_in(checked_totals());
  std::istringstream readme{read_text(source_path("README.md"))};
  int quoted = 0;
  for (std::string line; std::getline(readme, line);) {
    if (line.find("docs/validation.md") == std::string::npos) continue;
    for (const std::string& figure : percentages_in(line)) {
      EXPECT_THAT(printed, ::testing::Contains(figure)) << line;
      ++quoted;
    }
  }
  EXPECT_GE(quoted, 4) << "each headline error belongs on a line that links to its evidence";
}

}  // namespace
}  // namespace astra::testing
