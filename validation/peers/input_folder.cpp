#include "validation/peers/input_folder.hpp"

#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "astra_core/error.hpp"
#include "astra_core/io/file.hpp"

namespace astra::validation {

InputFolder::InputFolder() {
  std::error_code error;
  folder_ = std::filesystem::temp_directory_path(error) / "astra-XXXXXX";
  if (error || mkdtemp(folder_.data()) == nullptr) {
    throw InputError{{},
                     "no temporary folder can be made for the inputs of the suite \"peers\"",
                     "set TMPDIR to a folder that you can write to"};
  }
}

InputFolder::~InputFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string InputFolder::path(std::string_view name) const {
  return std::filesystem::path{folder_} / name;
}

std::string InputFolder::write(std::string_view name, std::string_view text) const {
  write_file(path(name), text);
  return path(name);
}

}  // namespace astra::validation
