#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "astra_core/units.hpp"

// Text laid out for a terminal.

namespace astra {

using TableRow = std::vector<std::string>;

/// Columns two spaces apart. `alignment` has a '<' or a '>' for each; the last of them repeats.
[[nodiscard]] std::string format_table(const std::vector<TableRow>& rows,
                                       std::string_view alignment);

/// "  term      text", with the text starting at `column` and wrapped to stay there.
[[nodiscard]] std::string format_entry(std::string_view term, std::string_view text,
                                       std::size_t column);

/// A line of a summary: "Step time      1.2 s".
[[nodiscard]] std::string labelled(std::string_view label, std::string_view text);
/// The same, wrapped.
[[nodiscard]] std::string labelled_paragraph(std::string_view label, std::string_view text);

/// "12.5%"
[[nodiscard]] std::string format_share(double share);
/// "+12.5%"
[[nodiscard]] std::string format_signed_share(double share);
/// "12.5%", or "-" of nothing.
[[nodiscard]] std::string percent_of(Time part, Time whole);

/// "1 rank", "1,024 ranks".
[[nodiscard]] std::string counted(std::int64_t count, std::string_view noun);

}  // namespace astra
