#pragma once

#include <string>
#include <string_view>

// Telling kinds of file apart by their content.

namespace astra {

/// Whether the file starts as text does, in any encoding. A trace has control bytes from the start.
[[nodiscard]] bool looks_like_text(std::string_view bytes);

/// If the text is JSON, which no workload is, throws an InputError that says what it is instead.
void refuse_json_workload(std::string_view text, const std::string& file);

}  // namespace astra
