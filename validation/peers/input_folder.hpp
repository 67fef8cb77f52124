#pragma once

#include <string>
#include <string_view>

namespace astra::validation {

/// A temporary folder for a case's input files, which goes with this object. The cases are given to
/// astra as files because the readers of those files set a peer's conventions, and are under test.
class InputFolder {
 public:
  InputFolder();
  InputFolder(const InputFolder&) = delete;
  InputFolder& operator=(const InputFolder&) = delete;
  ~InputFolder();

  [[nodiscard]] std::string path(std::string_view name) const;
  /// Writes a file, and returns its path.
  [[nodiscard]] std::string write(std::string_view name, std::string_view text) const;

 private:
  std::string folder_;
};

}  // namespace astra::validation
