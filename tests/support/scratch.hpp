#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace astra::testing {

/// A temporary folder, which is deleted when the test ends.
class Scratch {
 public:
  Scratch() : folder_{(std::filesystem::temp_directory_path() / "astra-XXXXXX").string()} {
    if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error{"no temporary folder"};
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] std::string path(std::string_view name) const {
    return folder_ + "/" + std::string{name};
  }
  /// Writes a file, and returns its path.
  std::string write(std::string_view name, std::string_view content) const {
    std::ofstream{path(name), std::ios::binary} << content;
    return path(name);
  }

 private:
  std::string folder_;
};

}  // namespace astra::testing
