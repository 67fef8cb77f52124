#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Text laid out for a terminal.

namespace astra::tools {

/// "label      text", with the text starting at `column` and wrapped to stay there.
[[nodiscard]] std::string wrapped(std::string_view label, std::string_view text,
                                  std::size_t column);

/// "  term      text". The text starts on the next line if the term reaches its column.
[[nodiscard]] std::string format_entry(std::string_view term, std::string_view text,
                                       std::size_t column);

}  // namespace astra::tools
