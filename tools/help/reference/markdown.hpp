#pragma once

#include <string>
#include <string_view>
#include <vector>

// The pieces of a page in GitHub's Markdown.

namespace astra::tools {

/// Plain text as Markdown that shows just that text. Flags, and words with a character that could
/// be taken for markup, are set as code.
[[nodiscard]] std::string markdown_text(std::string_view text);

/// The text as a span of code, whatever it holds; empty if the text is.
[[nodiscard]] std::string markdown_code(std::string_view text);

/// A link to a heading of the same page.
[[nodiscard]] std::string markdown_link(std::string_view text, std::string_view heading);

/// The first row is the header. Cells are Markdown, and a column that has only a header is omitted.
using MarkdownRows = std::vector<std::vector<std::string>>;
[[nodiscard]] std::string markdown_table(const MarkdownRows& rows);

}  // namespace astra::tools
