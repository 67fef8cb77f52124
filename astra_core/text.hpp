#pragma once

#include <string>
#include <string_view>

namespace astra {

/// The text without the ASCII space around it.
[[nodiscard]] constexpr std::string_view trim_space(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

/// Lower case, for ASCII letters only, whatever the locale.
[[nodiscard]] constexpr char fold_case(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}
[[nodiscard]] std::string fold_case(std::string_view text);

/// A user's text for a message: in quotes, with control characters escaped, and cut if long.
[[nodiscard]] std::string excerpt(std::string_view text);

}  // namespace astra
