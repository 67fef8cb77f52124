#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace astra::search::overlay {

/// A key and its value, which is a word, a string or a block. The views are into the file's text.
struct GmlEntry {
  std::string_view key;
  std::string_view text;  ///< Without quotes; empty for a block.
  std::int64_t line = 0;
  bool is_block = false;
  std::vector<GmlEntry> children;
};

/// An entry's text with its entities replaced: GML writes "Zürich" as "Z&#252;rich".
[[nodiscard]] std::string gml_string(std::string_view text);

/// Whether the text opens a block named "graph" anywhere.
[[nodiscard]] bool looks_like_gml(std::string_view text);

/// Parses a whole file into one block.
[[nodiscard]] GmlEntry parse_gml(std::string_view text, const std::string& file);

}  // namespace astra::search::overlay
