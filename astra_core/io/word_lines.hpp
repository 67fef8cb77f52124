#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "astra_core/quantity.hpp"

namespace astra {

/// Walks through the lines of a text that have words. A word that begins with `#` begins a comment.
class WordLines {
 public:
  WordLines(std::string_view text, std::string path) : rest_{text}, where_{std::move(path)} {}

  /// Moves to the next such line. At the end of the text, returns false and leaves no words.
  bool next(std::string_view separators = " \t;");

  [[nodiscard]] const std::vector<std::string_view>& words() const { return words_; }
  [[nodiscard]] std::size_t size() const { return words_.size(); }
  [[nodiscard]] const Location& where() const { return where_; }
  [[nodiscard]] Field field(std::size_t word, std::string_view name) const {
    return {words_[word], name, where_};
  }
  [[nodiscard]] std::uint32_t number(std::size_t word, std::string_view name, std::uint32_t least,
                                     std::uint32_t most) const {
    return static_cast<std::uint32_t>(parse_integer(field(word, name), least, most));
  }

 private:
  std::string_view rest_;
  Location where_;
  std::vector<std::string_view> words_;
};

}  // namespace astra
