#include "astra_core/warnings.hpp"
#include "tools/help/reference/markdown.hpp"
#include "tools/help/reference/pages.hpp"

namespace astra::tools {
namespace {

std::string_view meaning_of_code(WarningCode code) {
  switch (code) {
    case WarningCode::assumed:
      return "The input leaves something open, and astra chose a value or a reading";
    case WarningCode::ignored:
      return "A part of the input has no effect";
    case WarningCode::simplified:
      return "Something is simulated more simply than it happens";
    case WarningCode::suspect:
      return "The input is taken as it is, but looks like a mistake";
    case WarningCode::incomplete:
      return "A part of the answer is omitted";
    case WarningCode::infeasible:
      return "What was simulated or written would not run, or not everywhere";
    case WarningCode::poor_fit:
      return "A fit is far from its measurements";
    case WarningCode::other:
      break;
  }
  return "Anything else, such as a warning that a sweep read from its table";
}

}  // namespace

std::string warnings_page() {
  MarkdownRows rows{{"Code", "Meaning"}};
  for (int number = 0; number <= static_cast<int>(WarningCode::other); ++number) {
    const auto code = static_cast<WarningCode>(number);
    rows.push_back({markdown_code(to_string(code)), markdown_text(meaning_of_code(code))});
  }
  return "# Warning codes\n\nA warning says what astra dropped or assumed on the way to a result. "
         "It goes to standard error and onto the page of `--report`, and does not change the exit "
         "status. The JSON has the sentences in `warnings`, and a code for each in "
         "`warning_codes`. In [Python](python.md), each is an `astra.AstraWarning` with a `code`. "
         "A program should test the code, since the words may change between releases.\n" +
         markdown_table(rows);
}

}  // namespace astra::tools
