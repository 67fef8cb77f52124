#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "simulation/settings/resolve.hpp"

// Text that a POSIX shell takes as it is.

namespace astra {

/// In quotes if it needs them.
[[nodiscard]] std::string shell_word(std::string_view word);
[[nodiscard]] std::string shell_line(std::span<const std::string> words);

/// The words that give these flags again. --threads is left out, since it changes no result.
[[nodiscard]] std::vector<std::string> words_to_repeat(std::span<const Option> options);

}  // namespace astra
