#pragma once

#include <string>
#include <string_view>

// The first look that a reader takes at a file, whatever its format.

namespace astra {

/// Whether the bytes start as text does, in any encoding, and not with control bytes.
[[nodiscard]] bool looks_like_text(std::string_view bytes);

/// Whether the text opens with a brace, or with a comment that only JSON has.
[[nodiscard]] bool looks_like_json(std::string_view text);

/// `read_text` for a file that people write. It makes plain spaces of the no-break ones that text
/// copied from a web page has. It refuses an empty file, and asks for `wanted`: "a network file".
[[nodiscard]] std::string read_text_input(const std::string& path, std::string_view wanted);

}  // namespace astra
