#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

// Finding where a profile's JSON can be cut into pieces that a parser takes one at a time.

namespace astra::workloads::kineto {

constexpr std::size_t kNowhere = std::string_view::npos;

/// The bracket that opens the list of events, or `kNowhere` if the text does not reach it.
[[nodiscard]] std::size_t find_events(std::string_view head);

/// The last comma that looks as if it parted two events, or `kNowhere`. The guess is right if the
/// list parses when it is closed there.
[[nodiscard]] std::size_t guess_last_comma(std::string_view list);

/// The commas between the elements of the list or the object that `text` starts with, and the
/// bracket that closes it if the text reaches that.
///
/// The profiler prints its JSON unchecked, so this also mends what it is known to get wrong:
/// `inf`, `nan` and `N/A`, a missing value, and quotes, backslashes and control characters in
/// strings. Nothing moves, and no number is made up for a time or a size.
[[nodiscard]] std::vector<std::size_t> scan_and_mend(std::span<char> text);

}  // namespace astra::workloads::kineto
