#pragma once

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <istream>
#include <optional>
#include <set>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "astra_core/text.hpp"
#include "tests/support/source_tree.hpp"

// Reads the pages of the manual for its tests: their blocks of code, their links and their anchors.

namespace astra::testing {

/// A fenced block. `language` is all that follows its opening fence, such as "sh slow".
struct CodeBlock {
  std::string language;
  int line = 0;  ///< Of the opening fence, counted from 1.
  std::vector<std::string> lines;
};

struct ManualPage {
  std::vector<CodeBlock> blocks;
  std::vector<std::string> prose;  ///< The lines outside the blocks.
};

inline ManualPage read_page(std::istream&& text) {
  ManualPage page;
  bool in_code = false;
  int number = 0;
  for (std::string line; std::getline(text, line);) {
    ++number;
    if (const std::string_view trimmed = trim_space(line); trimmed.starts_with("```")) {
      in_code = !in_code;
      if (in_code) page.blocks.push_back({std::string{trimmed.substr(3)}, number});
    } else {
      (in_code ? page.blocks.back().lines : page.prose).push_back(line);
    }
  }
  return page;
}

/// Every page, by its path from the project's root.
inline std::vector<std::string> manual_pages() {
  const std::filesystem::path root{source_path("")};
  std::vector<std::string> pages{"CHANGELOG.md", "README.md", "examples/README.md",
                                 "validation/README.md"};
  for (const auto& file : std::filesystem::recursive_directory_iterator{root / "docs"}) {
    if (file.path().extension() == ".md") pages.push_back(file.path().lexically_relative(root));
  }
  std::ranges::sort(pages);
  return pages;
}

/// The commands of a shell block, each on one line and without its comment.
inline std::vector<std::string> commands_of(const CodeBlock& block) {
  std::vector<std::string> commands;
  bool continues = false;
  for (const std::string& line : block.lines) {
    std::string_view text = trim_space(std::string_view{line}.substr(0, line.find(" # ")));
    if (text.empty() || text.starts_with('#')) continue;
    if (!continues) commands.emplace_back();
    continues = text.ends_with('\\');
    if (continues) text.remove_suffix(1);
    commands.back() += text;
  }
  return commands;
}

inline std::string with_single_spaces(const std::string& line) {
  std::string text;
  std::istringstream words{line};
  for (std::string word; words >> word;) text.append(text.empty() ? "" : " ").append(word);
  return text;
}

/// Whether the line has the quote, and not as a part of a longer number.
inline bool has_quote(std::string_view line, std::string_view quote) {
  const auto is_digit = [&](std::size_t at) {
    return at < line.size() && std::isdigit(static_cast<unsigned char>(line[at])) != 0;
  };
  // Whether the digit at `inside` goes on at `next`, or at `after` beyond a point or a comma.
  const auto goes_on = [&](std::size_t inside, std::size_t next, std::size_t after) {
    return is_digit(inside) &&
           (is_digit(next) || (is_digit(after) && (line[next] == '.' || line[next] == ',')));
  };
  for (auto at = line.find(quote); at != std::string_view::npos; at = line.find(quote, at + 1)) {
    const std::size_t last = at + quote.size() - 1;
    if (!goes_on(at, at - 1, at - 2) && !goes_on(last, last + 1, last + 2)) return true;
  }
  return false;
}

/// The first of the `quoted` lines that is not within a line of `printed`, below the one that had
/// the quote before it. Runs of spaces count as one, and a line of "..." marks an omission.
inline std::optional<std::string> first_misquote(const std::vector<std::string>& quoted,
                                                 const std::string& printed) {
  std::istringstream lines{printed};
  for (const std::string& written : quoted) {
    std::string quote = with_single_spaces(written);
    bool is_found = quote.empty() || quote == "...";
    for (std::string line; !is_found && std::getline(lines, line);) {
      is_found = has_quote(with_single_spaces(line), quote);
    }
    if (!is_found) return quote;
  }
  return std::nullopt;
}

/// The anchors of its headings, as GitHub makes them. A repeated one ends in "-1", "-2" and so on.
inline std::set<std::string> anchors_of(const ManualPage& page) {
  std::set<std::string> anchors;
  for (const std::string& line : page.prose) {
    if (!line.starts_with('#')) continue;
    std::string anchor;
    for (const char letter : line.substr(line.find(' ') + 1)) {
      if (letter == ' ' || letter == '-') anchor += '-';
      if (std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_') {
        anchor += fold_case(letter);
      }
    }
    std::string unique = anchor;
    for (int copy = 1; !anchors.insert(unique).second; ++copy) {
      unique = anchor + '-' + std::to_string(copy);
    }
  }
  return anchors;
}

/// The targets of its links and pictures, except those on the web.
inline std::vector<std::string> links_of(const ManualPage& page) {
  std::vector<std::string> links;
  for (const std::string& line : page.prose) {
    for (auto at = line.find("]("); at != std::string::npos; at = line.find("](", at + 2)) {
      const std::string link = line.substr(at + 2, line.find(')', at) - at - 2);
      if (!link.starts_with("http")) links.push_back(link);
    }
  }
  return links;
}

}  // namespace astra::testing
