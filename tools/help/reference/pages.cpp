#include "tools/help/reference/pages.hpp"

#include <array>
#include <filesystem>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "astra_core/error.hpp"
#include "astra_core/io/file.hpp"

namespace astra::tools {
namespace {

constexpr std::string_view kGeneratedNotice =
    "<!-- Generated from the program's tables. To renew it, run: tools/run help markdown "
    "docs/reference -->\n";

constexpr auto kReferencePages = std::to_array<std::pair<std::string_view, std::string (*)()>>({
    {"commands.md", commands_page},
    {"settings.md", settings_page},
    {"results.md", results_page},
    {"presets.md", presets_page},
    {"warnings.md", warnings_page},
});

}  // namespace

std::string write_reference(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw InputError{{folder}, error.message(), "name a folder that can be written"};
  // The names are common ones, so the folder may have a page that someone wrote.
  for (const auto& [name, page] : kReferencePages) {
    const std::filesystem::path path = std::filesystem::path{folder} / name;
    if (std::filesystem::exists(path, error) && !read_text(path).starts_with("<!-- Generated")) {
      throw InputError{{path}, "this page is not one that astra wrote", "name another folder"};
    }
  }
  std::string written;
  for (const auto& [name, page] : kReferencePages) {
    const std::string path = std::filesystem::path{folder} / name;
    write_file(path, std::string{kGeneratedNotice} + page());
    written += fmt::format("Wrote {}\n", path);
  }
  return written;
}

}  // namespace astra::tools
