#pragma once

#include <span>
#include <string>
#include <string_view>

// Text that a POSIX shell takes as it is.

namespace astra {

/// The word, in quotes if it needs them.
[[nodiscard]] std::string shell_word(std::string_view word);
[[nodiscard]] std::string shell_line(std::span<const std::string> words);

}  // namespace astra
