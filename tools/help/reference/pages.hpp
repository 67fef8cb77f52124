#pragma once

#include <string>
#include <string_view>

// The generated pages of docs/reference/, in Markdown. They come from the tables behind the help.

namespace astra::tools {

[[nodiscard]] std::string commands_page();
[[nodiscard]] std::string settings_page();
[[nodiscard]] std::string results_page();
[[nodiscard]] std::string presets_page();
[[nodiscard]] std::string warnings_page();

/// Writes all five into the folder, and returns a line that names each.
[[nodiscard]] std::string write_reference(const std::string& folder);

}  // namespace astra::tools
