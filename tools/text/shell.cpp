#include "tools/text/shell.hpp"

namespace astra {

std::string shell_word(std::string_view word) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string_view::npos)
    return std::string{word};
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

std::string shell_line(std::span<const std::string> words) {
  std::string line;
  for (const std::string& word : words)
    line.append(line.empty() ? "" : " ").append(shell_word(word));
  return line;
}

std::vector<std::string> words_to_repeat(std::span<const Option> options) {
  std::vector<std::string> words;
  for (const auto& [flag, text] : options) {
    if (flag == "threads") continue;
    words.push_back("--" + flag);
    if (text.starts_with('-')) {
      words.back() += "=" + text;
    } else if (!text.empty()) {
      words.push_back(text);
    }
  }
  return words;
}

}  // namespace astra
